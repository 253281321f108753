if(NOT TARGET opencl_host)
  add_subdirectory(${PROJECT_SOURCE_DIR}/examples/opencl_host opencl_host)
endif()
add_dependencies(test_offline kernelwright_runtime opencl_host)
target_compile_definitions(test_offline PRIVATE
  KW_SANITIZER_FLAGS="$<$<BOOL:${KW_SANITIZE}>:-fsanitize=${KW_SANITIZE}>")

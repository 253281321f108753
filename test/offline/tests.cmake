add_dependencies(test_offline kernelwright_runtime opencl_host)
target_compile_definitions(test_offline PRIVATE
  KW_SANITIZER_FLAGS="$<$<BOOL:${KW_SANITIZE}>:-fsanitize=${KW_SANITIZE}>")

kw_add_test(offline_classifier classifier)
set_tests_properties(offline_classifier PROPERTIES PASS_REGULAR_EXPRESSION "^2 ")
kw_add_test(offline_models ${CMAKE_CURRENT_LIST_DIR}/models.sh $<TARGET_FILE:kwc> ${PROJECT_SOURCE_DIR})

# The library: `kernelwright_core` is static and shows every function, for kwc and the tests;
# `kernelwright` is shared and exports only the public ones.

set(kw_generated ${PROJECT_BINARY_DIR}/generated)
cmake_path(GET KW_ONNX_PROTO PARENT_PATH kw_onnx_proto_dir)
file(MAKE_DIRECTORY ${kw_generated})
add_custom_command(
  OUTPUT ${kw_generated}/onnx.pb-c.c ${kw_generated}/onnx.pb-c.h
  COMMAND ${KW_PROTOC_C} --c_out=${kw_generated} -I${kw_onnx_proto_dir} ${KW_ONNX_PROTO}
  DEPENDS ${KW_ONNX_PROTO})

add_library(kernelwright_headers INTERFACE)
target_include_directories(kernelwright_headers INTERFACE include lib targets jit)
target_include_directories(kernelwright_headers SYSTEM INTERFACE ${KW_LLVM_INCLUDE_DIR} ${kw_generated})
target_compile_definitions(kernelwright_headers INTERFACE _GNU_SOURCE)

set(kw_verify_steps $<CONFIG:Debug>)
if(KW_SANITIZE)
  set(kw_verify_steps 1)
endif()

file(GLOB_RECURSE kw_sources CONFIGURE_DEPENDS lib/*.c targets/*.c jit/*.c)
add_library(kernelwright_objects OBJECT ${kw_sources} ${kw_generated}/onnx.pb-c.c)
target_link_libraries(kernelwright_objects PRIVATE kernelwright_headers OpenMP::OpenMP_C)
target_compile_definitions(kernelwright_objects PRIVATE
  KW_VERSION="${PROJECT_VERSION}"
  KW_TOOLCHAIN_DIR="${KW_TOOLCHAIN}"
  KW_TRANSLATOR="${KW_TRANSLATOR}"
  KW_VERIFY_STEPS=${kw_verify_steps})

set(kw_libraries ${KW_LLVM_LIBRARY} ${KW_PROTOBUF_C_LIBRARY} ${KW_CJSON_LIBRARY}
  ${OpenMP_C_FLAGS} Threads::Threads ${CMAKE_DL_LIBS} m)

add_library(kernelwright_core STATIC $<TARGET_OBJECTS:kernelwright_objects>)
target_link_libraries(kernelwright_core PUBLIC kernelwright_headers ${kw_libraries})

add_library(kernelwright SHARED $<TARGET_OBJECTS:kernelwright_objects>)
add_library(Kernelwright::kernelwright ALIAS kernelwright)
target_link_libraries(kernelwright PRIVATE ${kw_libraries})
target_include_directories(kernelwright PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
set_target_properties(kernelwright PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

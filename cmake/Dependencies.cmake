# Finds what Kernelwright builds with. scripts/run installs all of it.

if(DEFINED ENV{KW_TOOLCHAIN})
  set(kw_default_toolchain $ENV{KW_TOOLCHAIN})
elseif(DEFINED ENV{XDG_CACHE_HOME})
  set(kw_default_toolchain $ENV{XDG_CACHE_HOME}/kernelwright/toolchain)
else()
  set(kw_default_toolchain $ENV{HOME}/.cache/kernelwright/toolchain)
endif()
set(KW_TOOLCHAIN ${kw_default_toolchain} CACHE PATH "A prefix with LLVM 19, its SPIR-V translator and PoCL")

find_library(KW_LLVM_LIBRARY NAMES LLVM-19 HINTS ${KW_TOOLCHAIN}/lib /usr/lib/llvm-19/lib REQUIRED)
cmake_path(GET KW_LLVM_LIBRARY PARENT_PATH kw_llvm_lib_dir)
find_path(KW_LLVM_INCLUDE_DIR llvm-c/LLJIT.h HINTS ${kw_llvm_lib_dir}/../include /usr/lib/llvm-19/include REQUIRED)
# By its versioned name: a translator for another LLVM crashes on this one's bitcode.
find_program(KW_TRANSLATOR llvm-spirv-19 HINTS ${KW_TOOLCHAIN}/bin)

find_package(OpenMP REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)
find_library(KW_PROTOBUF_C_LIBRARY protobuf-c REQUIRED)
find_library(KW_CJSON_LIBRARY cjson REQUIRED)
find_program(KW_PROTOC_C protoc-c REQUIRED)
find_file(KW_ONNX_PROTO onnx/onnx.proto REQUIRED)

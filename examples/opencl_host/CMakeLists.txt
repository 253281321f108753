if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  cmake_minimum_required(VERSION 3.22)
  project(OpenclHost C)
endif()

# The loader in Kernelwright's toolchain knows the driver that scripts/run installs.
find_library(OPENCL_LOADER NAMES OpenCL HINTS ${KW_TOOLCHAIN}/lib REQUIRED)
add_executable(opencl_host opencl_host.c)
target_link_libraries(opencl_host PRIVATE ${OPENCL_LOADER} cjson)

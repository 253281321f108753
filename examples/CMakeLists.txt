# The examples use only what is installed: the public headers and the shared library.

foreach(name digits own_kernel run_model)
  add_executable(example_${name} ${name}.c)
  target_link_libraries(example_${name} PRIVATE Kernelwright::kernelwright m)
endforeach()
target_compile_definitions(example_digits PRIVATE
  DIGITS_MODEL="${CMAKE_CURRENT_SOURCE_DIR}/digits.onnx")

file(GLOB kw_example_lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list IN LISTS kw_example_lists)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()

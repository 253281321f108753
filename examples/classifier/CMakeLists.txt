# On its own, this folder builds against an installed Kernelwright.
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  cmake_minimum_required(VERSION 3.22)
  project(Classifier C)
  find_package(Kernelwright REQUIRED)
endif()

add_executable(classifier classifier.c)
kernelwright_add_model(classifier ../digits.onnx OPTIONS --dim batch=1)

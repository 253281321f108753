foreach(target reference cpu opencl)
  kw_add_test(tflite_models_${target} ${CMAKE_CURRENT_LIST_DIR}/../onnx/cases.sh $<TARGET_FILE:kwc>
    ${target} ${PROJECT_SOURCE_DIR}/../shared/cases/tflite 21)
endforeach()

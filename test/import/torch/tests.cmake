# OpenCL compiles slowly, so it runs the operators that have stages of their own.
set(torch_cases ${CMAKE_CURRENT_LIST_DIR}/cases)
file(GLOB torch_files ${torch_cases}/*.mlir)
kw_add_test(torch_core_operators ${CMAKE_CURRENT_LIST_DIR}/core.sh $<TARGET_FILE:kwc>)
kw_add_test(torch_reference ${CMAKE_CURRENT_LIST_DIR}/inferred.sh $<TARGET_FILE:kwc> ${torch_files})
kw_add_test(torch_cpu $<TARGET_FILE:kwc> test --target cpu --threads 1 ${torch_cases}
  ${CMAKE_CURRENT_LIST_DIR}/program.mlir)
kw_add_test(torch_opencl $<TARGET_FILE:kwc> test --target opencl ${torch_cases}/whole.mlir)
foreach(target cpu reference opencl)
  kw_add_test(torch_shared_cases_${target} ${CMAKE_CURRENT_LIST_DIR}/../onnx/cases.sh
    $<TARGET_FILE:kwc> ${target} ${PROJECT_SOURCE_DIR}/../shared/cases/torch 13)
endforeach()

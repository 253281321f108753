# A spelling makes no difference below the importer, so OpenCL runs only the current one.
set(tosa_cases ${CMAKE_CURRENT_LIST_DIR}/cases)
kw_add_test(tosa_reference $<TARGET_FILE:kwc> test --target reference ${tosa_cases})
kw_add_test(tosa_cpu $<TARGET_FILE:kwc> test --target cpu --threads 1 ${tosa_cases})
kw_add_test(tosa_opencl $<TARGET_FILE:kwc> test --target opencl ${tosa_cases}/current)

# kwc supplies the workspace, and finds out how much one takes whose size depends on values.
foreach(target cpu opencl)
  kw_add_test(runtime_kwc_workspace_${target} kwc run ${CMAKE_CURRENT_LIST_DIR}/late.mlir -i i32=3
    --externalize-transients --no-fuse --target ${target})
  set_tests_properties(runtime_kwc_workspace_${target} PROPERTIES PASS_REGULAR_EXPRESSION "= \\[6\\]")
endforeach()

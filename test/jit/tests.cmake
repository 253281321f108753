add_dependencies(test_jit kwc)

add_dependencies(test_gpu kwc)

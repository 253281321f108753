add_dependencies(test_cli kwc)

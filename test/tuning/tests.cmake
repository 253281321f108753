target_sources(test_tuning PRIVATE cli/user.c)
add_dependencies(test_tuning kwc)

target_sources(test_quantized PRIVATE cli/user.c)
add_dependencies(test_quantized kwc)

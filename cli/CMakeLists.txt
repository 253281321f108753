file(GLOB kwc_sources CONFIGURE_DEPENDS *.c)
add_executable(kwc ${kwc_sources})
target_link_libraries(kwc PRIVATE kernelwright_core)

if(KW_SANITIZE STREQUAL thread)
  target_link_options(test_threads PRIVATE
    LINKER:--wrap=GOMP_parallel,--wrap=GOMP_critical_start,--wrap=GOMP_critical_end)
endif()

kw_add_test(compatibility ${CMAKE_CURRENT_LIST_DIR}/check.sh ${PROJECT_BINARY_DIR} ${KW_SANITIZE})

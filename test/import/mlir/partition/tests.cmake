file(GLOB kw_llvm_folders /usr/lib/llvm-*/bin)
find_program(KW_FILECHECK FileCheck HINTS ${KW_TOOLCHAIN}/libexec/llvm ${KW_TOOLCHAIN}/bin ${kw_llvm_folders})
find_program(KW_MLIR_OPT_22 mlir-opt-22)

set(check ${CMAKE_CURRENT_LIST_DIR}/check.sh)
kw_add_test(partition_check_lines ${check} lines $<TARGET_FILE:kwc> ${KW_FILECHECK})
kw_add_test(partition_accepted_by_mlir ${check} accepted $<TARGET_FILE:kwc> ${KW_MLIR_OPT_22})
kw_add_test(partition_same_results ${check} results $<TARGET_FILE:kwc>)

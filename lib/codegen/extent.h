/* Extents as LLVM values, for code around the kernels. */
#ifndef KW_CODEGEN_EXTENT_H
#define KW_CODEGEN_EXTENT_H

#include "codegen/target.h"

/* Computes an expression over symbols where the module's builder stands. `symbols` has, by number,
 * the address of each symbol's i64, which must be in its range. An index is an i64, and a boolean
 * an i1. */
LLVMValueRef kw_emit_extent(const kw_module *module, kw_arena *arena, kw_expr e,
                            const LLVMValueRef *symbols, kw_diag *diag);

#endif

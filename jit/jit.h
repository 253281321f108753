/* Compiling kernels for this process, and linking them through ORC. */
#ifndef KW_JIT_JIT_H
#define KW_JIT_JIT_H

#include "codegen/target.h"

/* Returns each kernel's address. The code lasts as long as `keep`; `work` holds the rest. With
 * `cached`, objects are looked up in, and added to, the cache on disk. */
void **kw_jit_compile(kw_arena *keep, kw_arena *work, const kw_target *target,
                      const kw_loops *const *kernels, int count, bool cached, kw_diag *diag);

#endif

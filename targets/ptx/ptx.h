/* The PTX target: the GPU schedule through LLVM's NVPTX back end. */
#ifndef KW_TARGETS_PTX_H
#define KW_TARGETS_PTX_H

#include "codegen/target.h"

/* Its kernels take the same arguments as SPIR-V's. kw_module_compile gives the text as assembly.
 * PTX has no math library, so a function without an inline form is unsupported. */
kw_target *kw_ptx_target(kw_arena *arena);

#endif

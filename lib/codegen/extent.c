#include "codegen/extent.h"

#include "codegen/emitter.h"

LLVMValueRef kw_emit_extent(const kw_module *module, kw_arena *arena, kw_expr e,
                            const LLVMValueRef *symbols, kw_diag *diag)
{
    kw_loops loops = {.pool = e->pool};
    kw_emitter emitter = {.arena = arena,
                          .module = module,
                          .target = module->target,
                          .context = module->context,
                          .builder = module->builder,
                          .loops = &loops,
                          .diag = diag,
                          .values.arena = arena};
    kw_walk walk = {.arena = arena, .contents = KW_HAS_SYMBOL};
    kw_walk_add(&walk, e);
    emitter.entry.symbols = KW_ARRAY(arena, LLVMValueRef, walk.nodes.count);
    KW_EACH (node, walk.nodes) {
        if ((*node)->op != KW_X_SYMBOL)
            continue;
        int number = (int)(*node)->value.i;
        emitter.entry.symbols[kw_ints_add(arena, &loops.launch.symbols, number)] = LLVMBuildLoad2(
            module->builder, LLVMInt64TypeInContext(module->context), symbols[number], "");
    }
    return kw_emit_as(&emitter, e, KW_I64, 1);
}

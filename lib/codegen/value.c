/* Expressions to LLVM values: types, leaves, indices, and where each value is computed. */
#include "codegen/emitter.h"

typedef struct cached {
    LLVMValueRef value;
    int depth, serial, memory_time, register_time;
} cached;

LLVMTypeRef kw_llvm_vector(LLVMTypeRef element, int lanes)
{
    return lanes > 1 ? LLVMVectorType(element, (unsigned)lanes) : element;
}

int kw_llvm_lanes(LLVMValueRef value)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? (int)LLVMGetVectorSize(type) : 1;
}

LLVMTypeRef kw_llvm_type(const kw_emitter *emitter, kw_dtype type, int lanes)
{
    LLVMContextRef context = emitter->context;
    if (type == KW_F64 && !emitter->target->machine.has_f64)
        kw_fail(emitter->diag, KW_UNSUPPORTED, NULL,
                "the device has no f64 arithmetic; convert the model to f32 or use the cpu target");
    if (type == KW_F32 || type == KW_F64)
        return kw_llvm_vector(type == KW_F32 ? LLVMFloatTypeInContext(context)
                                             : LLVMDoubleTypeInContext(context),
                              lanes);
    return kw_llvm_vector(
        LLVMIntTypeInContext(context, type == KW_BOOL ? 1 : 8 * (unsigned)kw_dtype_size(type)),
        lanes);
}

LLVMValueRef kw_llvm_int(const kw_emitter *emitter, unsigned bits, int64_t value)
{
    return LLVMConstInt(LLVMIntTypeInContext(emitter->context, bits),
                        (uint64_t)value & UINT64_MAX >> (64 - bits), false);
}

LLVMValueRef kw_llvm_lane(const kw_emitter *emitter, LLVMValueRef value, int lane)
{
    return kw_llvm_lanes(value) == 1 ? value
                                     : LLVMBuildExtractElement(emitter->builder, value,
                                                               kw_llvm_int(emitter, 32, lane), "");
}

LLVMValueRef kw_llvm_set_lane(const kw_emitter *emitter, LLVMValueRef vector, int lane,
                              LLVMValueRef value)
{
    return kw_llvm_lanes(vector) == 1 ? value
                                      : LLVMBuildInsertElement(emitter->builder, vector, value,
                                                               kw_llvm_int(emitter, 32, lane), "");
}

LLVMValueRef kw_llvm_shuffle(const kw_emitter *emitter, LLVMValueRef a, LLVMValueRef b,
                             const int64_t *picks, int lanes)
{
    int width = kw_llvm_lanes(a);
    if (lanes == 1)
        return kw_llvm_lane(emitter, picks[0] < width ? a : b, (int)picks[0] % width);
    LLVMValueRef mask[KW_MAX_LANES];
    for (int lane = 0; lane < lanes; lane++)
        mask[lane] = kw_llvm_int(emitter, 32, picks[lane]);
    return LLVMBuildShuffleVector(emitter->builder, a, b, LLVMConstVector(mask, (unsigned)lanes),
                                  "");
}

static LLVMValueRef splat(const kw_emitter *emitter, LLVMValueRef value, int lanes)
{
    static const int64_t first[KW_MAX_LANES] = {0};
    if (kw_llvm_lanes(value) == lanes)
        return value;
    LLVMValueRef empty = LLVMGetUndef(kw_llvm_vector(LLVMTypeOf(value), lanes));
    return kw_llvm_shuffle(emitter, kw_llvm_set_lane(emitter, empty, 0, value), empty, first,
                           lanes);
}

kw_dtype kw_held_type(const kw_emitter *emitter, kw_expr e)
{
    if (e->type != KW_INDEX)
        return e->type;
    bool narrow = e->low > INT32_MIN && e->high < INT32_MAX &&
                  (e->lanes > 1 || emitter->target->narrows_indices);
    return narrow && e->op != KW_X_ACC ? KW_I32 : KW_I64;
}

static LLVMValueRef emit_constant(const kw_emitter *emitter, kw_dtype type, kw_scalar value)
{
    if (type == KW_F32 || type == KW_F64)
        return LLVMConstReal(kw_llvm_type(emitter, type, 1), value.f);
    int64_t bits = 0;
    kw_scalar_store(type, &bits, 0, value);
    return kw_llvm_int(emitter, LLVMGetIntTypeWidth(kw_llvm_type(emitter, type, 1)), bits);
}

LLVMValueRef kw_emit_as(kw_emitter *emitter, kw_expr e, kw_dtype type, int lanes)
{
    LLVMValueRef value = kw_emit_expr(emitter, e);
    if (e->type == KW_INDEX)
        value = LLVMBuildIntCast2(emitter->builder, value,
                                  kw_llvm_type(emitter, type, kw_llvm_lanes(value)), true, "");
    return splat(emitter, value, lanes);
}

/* The depth of the outermost scope in which an expression can be computed. */
static int depth_of(const kw_emitter *emitter, kw_expr e)
{
    if (e->contents & (KW_HAS_LOAD | KW_HAS_ACC))
        return emitter->depth;
    int depth = 0;
    for (uint64_t vars = e->vars; vars; vars &= vars - 1)
        depth = (int)kw_max64(depth, emitter->variable_depths[__builtin_ctzll(vars)]);
    return depth;
}

void kw_split_lanes(kw_expr index, kw_expr *out_varying, kw_expr *out_uniform)
{
    *out_varying = index->lanes > 1 && index->op != KW_X_SUM ? index : kw_like(index, 0);
    for (int i = 0; index->op == KW_X_SUM && i < index->count; i++) {
        if (index->args[i]->lanes > 1)
            *out_varying = kw_add(*out_varying, kw_muli(index->args[i], index->factors[i]));
    }
    *out_uniform = kw_sub(index, *out_varying);
    if ((*out_uniform)->lanes > 1) {
        *out_varying = index;
        *out_uniform = kw_like(index, 0);
    }
}

/* Adds a sum's terms from the outermost loop inwards, so that each partial sum is computed where
 * it changes; the constant and the vectors come last. */
static LLVMValueRef emit_sum(kw_emitter *emitter, kw_expr e)
{
    kw_dtype type = kw_held_type(emitter, e);
    int last = 0, last_rank = -1;
    for (int i = 0; i < e->count; i++) {
        int rank = depth_of(emitter, e->args[i]) + (e->args[i]->lanes > 1 ? KW_MAX_SCOPES : 0);
        if (rank >= last_rank) {
            last = i;
            last_rank = rank;
        }
    }
    kw_expr part = e->value.i && e->lanes == 1 ? kw_index(e->pool, e->value.i)
                                               : kw_muli(e->args[last], e->factors[last]);
    kw_expr rest = kw_sub(e, part);
    if (part != e && rest->op != KW_X_SUB && part->op != KW_X_MUL)
        return LLVMBuildAdd(emitter->builder, kw_emit_as(emitter, rest, type, e->lanes),
                            kw_emit_as(emitter, part, type, e->lanes), "");
    LLVMValueRef sum = kw_emit_as(emitter, kw_index(e->pool, e->value.i), type, e->lanes);
    for (int i = 0; i < e->count; i++) {
        LLVMValueRef term = kw_emit_as(emitter, e->args[i], type, e->lanes);
        term =
            LLVMBuildMul(emitter->builder, term,
                         kw_emit_as(emitter, kw_index(e->pool, e->factors[i]), type, e->lanes), "");
        sum = i || e->value.i ? LLVMBuildAdd(emitter->builder, sum, term, "") : term;
    }
    return sum;
}

static LLVMValueRef emit_product(kw_emitter *emitter, kw_expr e)
{
    kw_dtype type = kw_held_type(emitter, e);
    int last = 0;
    for (int i = 1; i < e->count; i++)
        last = depth_of(emitter, e->args[i]) >= depth_of(emitter, e->args[last]) ? i : last;
    kw_expr rest = kw_like(e, 1);
    for (int i = 0; i < e->count; i++)
        rest = i == last ? rest : kw_mul(rest, e->args[i]);
    return LLVMBuildMul(emitter->builder, kw_emit_as(emitter, rest, type, e->lanes),
                        kw_emit_as(emitter, e->args[last], type, e->lanes), "");
}

static LLVMValueRef emit_lane_numbers(const kw_emitter *emitter, int lanes)
{
    LLVMValueRef numbers[KW_MAX_LANES];
    for (int lane = 0; lane < lanes; lane++)
        numbers[lane] = kw_llvm_int(emitter, 32, lane);
    return LLVMConstVector(numbers, (unsigned)lanes);
}

static LLVMValueRef emit_node(kw_emitter *emitter, kw_expr e)
{
    kw_dtype type = kw_held_type(emitter, e);
    int number = (int)e->value.i,
        width = e->count == 2 ? (int)kw_max64(e->args[0]->lanes, e->args[1]->lanes) : 1;
    LLVMTypeRef held = kw_llvm_type(emitter, type, e->lanes);
    switch (e->op) {
    case KW_X_CONST:
        return emit_constant(emitter, type, e->value);
    case KW_X_SYMBOL:
        return LLVMBuildIntCast2(
            emitter->builder,
            emitter->entry.symbols[kw_ints_find(&emitter->loops->launch.symbols, number)], held,
            true, "");
    case KW_X_VAR:
        return LLVMBuildIntCast2(emitter->builder, emitter->variables[number], held, true, "");
    case KW_X_LANE:
        return emit_lane_numbers(emitter, e->lanes);
    case KW_X_ACC:
        return LLVMBuildLoad2(emitter->builder, held, emitter->registers[number], "");
    case KW_X_LOAD:
        return kw_emit_load(emitter, e);
    case KW_X_SUM:
        return emit_sum(emitter, e);
    case KW_X_PRODUCT:
        return emit_product(emitter, e);
    case KW_X_SHUFFLE:
        return kw_llvm_shuffle(emitter, kw_emit_as(emitter, e->args[0], type, width),
                               kw_emit_as(emitter, e->args[1], type, width), e->factors, e->lanes);
    default:
        return kw_emit_operation(emitter, e);
    }
}

static bool is_current(const kw_emitter *emitter, kw_expr e, const cached *c)
{
    return c->depth <= emitter->depth && emitter->scopes[c->depth].serial == c->serial &&
           (!(e->contents & KW_HAS_LOAD) || c->memory_time == emitter->memory_time) &&
           (!(e->contents & KW_HAS_ACC) || c->register_time == emitter->register_time);
}

static void move_to(kw_emitter *emitter, int depth, LLVMBasicBlockRef innermost)
{
    if (depth == emitter->depth)
        LLVMPositionBuilderAtEnd(emitter->builder, innermost);
    else
        LLVMPositionBuilderBefore(
            emitter->builder, LLVMGetBasicBlockTerminator(emitter->scopes[depth + 1].entered_from));
    emitter->position = depth;
}

LLVMValueRef kw_emit_expr(kw_emitter *emitter, kw_expr e)
{
    cached *c = kw_map_get(&emitter->values, e);
    if (c && is_current(emitter, e, c))
        return c->value;
    int depth = depth_of(emitter, e), position = emitter->position;
    LLVMBasicBlockRef block = LLVMGetInsertBlock(emitter->builder);
    if (depth < position)
        move_to(emitter, depth, NULL);
    LLVMValueRef value = emit_node(emitter, e);
    if (depth < position)
        move_to(emitter, position, block);
    if (!c) {
        c = KW_NEW(emitter->arena, cached);
        kw_map_put(&emitter->values, e, c);
    }
    depth = depth < position ? depth : position;
    *c = (cached){value, depth, emitter->scopes[depth].serial, emitter->memory_time,
                  emitter->register_time};
    return value;
}

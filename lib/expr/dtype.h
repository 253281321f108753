/* Element types, and single values of them. */
#ifndef KW_EXPR_DTYPE_H
#define KW_EXPR_DTYPE_H

#include "support/base.h"

typedef enum kw_number_kind {
    KW_LOGICAL,
    KW_SIGNED,
    KW_UNSIGNED,
    KW_FLOATING
} kw_number_kind;

/* An index is an integer that never overflows, so its arithmetic may be rearranged freely.
 * Extents and subscripts have that type; tensors do not. */
/*    id     name     bytes  kind */
#define KW_DTYPES(X)                                                                               \
    X(BOOL, "bool", 1, KW_LOGICAL)                                                                 \
    X(I8, "i8", 1, KW_SIGNED)                                                                      \
    X(I16, "i16", 2, KW_SIGNED)                                                                    \
    X(I32, "i32", 4, KW_SIGNED)                                                                    \
    X(I64, "i64", 8, KW_SIGNED)                                                                    \
    X(U8, "u8", 1, KW_UNSIGNED)                                                                    \
    X(U16, "u16", 2, KW_UNSIGNED)                                                                  \
    X(U32, "u32", 4, KW_UNSIGNED)                                                                  \
    X(U64, "u64", 8, KW_UNSIGNED)                                                                  \
    X(F16, "f16", 2, KW_FLOATING)                                                                  \
    X(BF16, "bf16", 2, KW_FLOATING)                                                                \
    X(F32, "f32", 4, KW_FLOATING)                                                                  \
    X(F64, "f64", 8, KW_FLOATING)                                                                  \
    X(INDEX, "index", 8, KW_SIGNED)

typedef enum kw_dtype {
#define X(id, name, bytes, kind) KW_##id,
    KW_DTYPES(X)
#undef X
    KW_DTYPE_COUNT
} kw_dtype;

/* A cast to an index saturates at this magnitude. */
#define KW_INDEX_LIMIT (INT64_C(1) << 48)

/* `f` for floating types, already rounded to the type; else `i`, extended by the type's sign. */
typedef union kw_scalar {
    int64_t i;
    double f;
} kw_scalar;

const char *kw_dtype_name(kw_dtype type);
int kw_dtype_size(kw_dtype type);
kw_number_kind kw_dtype_kind(kw_dtype type);

static inline bool kw_is_float(kw_dtype type)
{
    return kw_dtype_kind(type) == KW_FLOATING;
}

static inline bool kw_is_signed(kw_dtype type)
{
    return kw_dtype_kind(type) == KW_SIGNED;
}

/* f16 and bf16 are only stored: each operation on them is done in f32 and rounded. */
static inline bool kw_is_half(kw_dtype type)
{
    return type == KW_F16 || type == KW_BF16;
}

/* The type in which sums of `type` are kept. */
static inline kw_dtype kw_compute_type(kw_dtype type)
{
    return kw_is_half(type) ? KW_F32 : type;
}

/* The integer type of `bytes` bytes. */
kw_dtype kw_integer_type(int bytes, bool is_signed);

/* The least and greatest values; infinite for floating types. */
kw_scalar kw_dtype_lowest(kw_dtype type);
kw_scalar kw_dtype_highest(kw_dtype type);

/* Wraps an integer, or rounds a float, to the type. */
kw_scalar kw_scalar_fit(kw_dtype type, kw_scalar value);

/* Floats become integers by truncation, saturating, with NaN as 0. Integers wrap. */
kw_scalar kw_scalar_cast(kw_dtype to, kw_dtype from, kw_scalar value);

/* Element `index` of an array, which need not be aligned. */
kw_scalar kw_scalar_load(kw_dtype type, const void *data, int64_t index);
void kw_scalar_store(kw_dtype type, void *data, int64_t index, kw_scalar value);

static inline double kw_scalar_to_double(kw_dtype type, kw_scalar value)
{
    return kw_scalar_cast(KW_F64, type, value).f;
}

#endif

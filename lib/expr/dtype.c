#include "expr/dtype.h"

#include <math.h>

static const struct {
    const char *name;
    int size;
    kw_number_kind kind;
} dtypes[] = {
#define X(id, name, bytes, kind) {name, bytes, kind},
    KW_DTYPES(X)
#undef X
};

const char *kw_dtype_name(kw_dtype type)
{
    return dtypes[type].name;
}

int kw_dtype_size(kw_dtype type)
{
    return dtypes[type].size;
}

kw_number_kind kw_dtype_kind(kw_dtype type)
{
    return dtypes[type].kind;
}

kw_dtype kw_integer_type(int bytes, bool is_signed)
{
    return (kw_dtype)((is_signed ? KW_I8 : KW_U8) + __builtin_ctz((unsigned)bytes));
}

kw_scalar kw_dtype_highest(kw_dtype type)
{
    if (kw_is_float(type))
        return (kw_scalar){.f = INFINITY};
    if (type == KW_BOOL || type == KW_INDEX)
        return (kw_scalar){.i = type == KW_BOOL ? 1 : KW_INDEX_LIMIT};
    int unused = 64 - 8 * kw_dtype_size(type) + kw_is_signed(type);
    return (kw_scalar){.i = (int64_t)(UINT64_MAX >> unused)};
}

kw_scalar kw_dtype_lowest(kw_dtype type)
{
    if (kw_is_float(type))
        return (kw_scalar){.f = -INFINITY};
    if (type == KW_INDEX)
        return (kw_scalar){.i = -KW_INDEX_LIMIT};
    return (kw_scalar){.i = kw_is_signed(type) ? -kw_dtype_highest(type).i - 1 : 0};
}

static double from_half(kw_dtype type, uint16_t bits)
{
    int digits = type == KW_F16 ? 10 : 7;
    int bias = type == KW_F16 ? 15 : 127;
    int exponent = (bits & 0x7fff) >> digits;
    int fraction = bits & ((1 << digits) - 1);
    double magnitude;
    if (exponent == 2 * bias + 1)
        magnitude = fraction ? NAN : INFINITY;
    else if (exponent == 0)
        magnitude = ldexp(fraction, 1 - bias - digits);
    else
        magnitude = ldexp(fraction + (1 << digits), exponent - bias - digits);
    return bits >> 15 ? -magnitude : magnitude;
}

/* Rounds to nearest, ties to even. */
static uint16_t to_half(kw_dtype type, float value)
{
    int digits = type == KW_F16 ? 10 : 7;
    int bias = type == KW_F16 ? 15 : 127;
    int infinity = (2 * bias + 1) << digits;
    int bits = isnan(value) ? infinity | 1 << (digits - 1) : infinity;
    if (isfinite(value)) {
        int exponent = (int)kw_max64(value != 0 ? ilogbf(value) : -bias, 1 - bias);
        int rounded = (int)nearbyint(ldexp(fabsf(value), digits - exponent));
        bits = (int)kw_min64(((exponent + bias - 1) << digits) + rounded, infinity);
    }
    return (uint16_t)(signbit(value) ? bits | 0x8000 : bits);
}

kw_scalar kw_scalar_fit(kw_dtype type, kw_scalar value)
{
    if (kw_is_half(type))
        return (kw_scalar){.f = from_half(type, to_half(type, (float)value.f))};
    if (type == KW_F32)
        return (kw_scalar){.f = (float)value.f};
    if (type == KW_BOOL)
        return (kw_scalar){.i = value.i != 0};
    int unused = 64 - 8 * kw_dtype_size(type);
    uint64_t top = (uint64_t)value.i << unused;
    return (kw_scalar){.i = kw_is_signed(type) ? (int64_t)top >> unused : (int64_t)(top >> unused)};
}

static kw_scalar float_to_integer(kw_dtype to, double value)
{
    if (to == KW_BOOL)
        return (kw_scalar){.i = value != 0};
    if (isnan(value))
        return (kw_scalar){0};
    if (value <= kw_scalar_to_double(to, kw_dtype_lowest(to)))
        return kw_dtype_lowest(to);
    if (value >= kw_scalar_to_double(to, kw_dtype_highest(to)))
        return kw_dtype_highest(to);
    return (kw_scalar){.i = to == KW_U64 ? (int64_t)(uint64_t)value : (int64_t)value};
}

kw_scalar kw_scalar_cast(kw_dtype to, kw_dtype from, kw_scalar value)
{
    if (kw_is_float(from))
        return kw_is_float(to) ? kw_scalar_fit(to, value) : float_to_integer(to, value.f);
    bool huge = from == KW_U64 && value.i < 0;
    if (to == KW_F64)
        return (kw_scalar){.f = huge ? (double)(uint64_t)value.i : (double)value.i};
    if (kw_is_float(to))
        return kw_scalar_fit(to,
                             (kw_scalar){.f = huge ? (float)(uint64_t)value.i : (float)value.i});
    if (to == KW_INDEX && from != KW_INDEX)
        value.i =
            huge ? KW_INDEX_LIMIT : kw_max64(kw_min64(value.i, KW_INDEX_LIMIT), -KW_INDEX_LIMIT);
    return kw_scalar_fit(to, value);
}

kw_scalar kw_scalar_load(kw_dtype type, const void *data, int64_t index)
{
    union {
        kw_scalar wide;
        float single;
        uint16_t half;
    } raw = {{0}};
    int size = kw_dtype_size(type);
    memcpy(&raw, (const char *)data + index * size, (size_t)size);
    if (kw_is_half(type))
        return (kw_scalar){.f = from_half(type, raw.half)};
    return type == KW_F32 ? (kw_scalar){.f = raw.single} : kw_scalar_fit(type, raw.wide);
}

void kw_scalar_store(kw_dtype type, void *data, int64_t index, kw_scalar value)
{
    union {
        kw_scalar wide;
        float single;
        uint16_t half;
    } raw = {value};
    if (kw_is_half(type))
        raw.half = to_half(type, (float)value.f);
    else if (type == KW_F32)
        raw.single = (float)value.f;
    int size = kw_dtype_size(type);
    memcpy((char *)data + index * size, &raw, (size_t)size);
}

/* Making, converting and printing tensors. */
#include "tensor.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

kw_dtype kwc_element_type(const DLTensor *tensor)
{
    kw_dtype type = KW_U8;
    kw_dtype_from_dl(tensor->dtype, &type);
    return type;
}

const char *kwc_type_text(kw_arena *arena, const DLTensor *tensor)
{
    char text[KW_TYPE_TEXT_SIZE];
    return kw_strdup(arena, kw_describe_tensor(text, tensor));
}

bool kwc_describe(kwc_call *call, const char *source, kw_dtype type, const int64_t *shape, int rank,
                  DLTensor *out_tensor)
{
    int64_t *sizes = KW_CLONE(call->arena, shape, rank);
    *out_tensor = (DLTensor){.data = sizes,
                             .device = {kDLCPU, 0},
                             .ndim = rank,
                             .dtype = kw_dl_type(type),
                             .shape = sizes};
    bool ok = kw_check_tensor(out_tensor, source, call->diag);
    out_tensor->data = NULL;
    return ok;
}

size_t kwc_byte_size(const DLTensor *tensor)
{
    return (size_t)kw_tensor_count(tensor) * (tensor->dtype.bits / 8);
}

void kwc_allocate(kwc_call *call, DLTensor *tensor)
{
    tensor->data = kw_alloc(call->arena, kwc_byte_size(tensor), 1);
    tensor->byte_offset = 0;
}

DLTensor kwc_convert(kwc_call *call, const DLTensor *tensor, kw_dtype type)
{
    kw_dtype from = kwc_element_type(tensor);
    DLTensor result = *tensor;
    result.dtype = kw_dl_type(type);
    kwc_allocate(call, &result);
    for (int64_t i = 0, count = kw_tensor_count(tensor); i < count; i++)
        kw_scalar_store(
            type, result.data, i,
            kw_scalar_cast(type, from, kw_scalar_load(from, kw_tensor_data(tensor), i)));
    return result;
}

void kwc_restore_bf16(kwc_call *call, DLTensor *tensor)
{
    if (kwc_element_type(tensor) == KW_U16)
        tensor->dtype = kw_dl_type(KW_BF16);
    if (kwc_element_type(tensor) != KW_F32)
        return;
    DLTensor narrow = kwc_convert(call, tensor, KW_BF16), wide = kwc_convert(call, &narrow, KW_F32);
    if (!kwc_compare(call->arena, &wide, tensor, (kw_tolerances){0, 0}))
        *tensor = narrow;
}

/* SplitMix64. */
static uint64_t next_random(uint64_t *state)
{
    uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

void kwc_fill_random(DLTensor *tensor, uint64_t seed)
{
    kw_dtype type = kwc_element_type(tensor);
    bool spans_range = type != KW_BOOL && kw_dtype_size(type) <= 2;
    for (int64_t i = 0, count = kw_tensor_count(tensor); i < count; i++) {
        int64_t bits = (int64_t)(next_random(&seed) >> 40);
        kw_scalar value = {.i = spans_range ? bits : bits & 1};
        if (kw_is_float(type))
            value.f = ldexp((double)bits, -23) - 1;
        kw_scalar_store(type, tensor->data, i, value);
    }
}

const char *kwc_element_text(kw_arena *arena, const DLTensor *tensor, int64_t index)
{
    kw_dtype type = kwc_element_type(tensor);
    kw_scalar value = kw_scalar_load(type, kw_tensor_data(tensor), index);
    if (type == KW_BOOL)
        return value.i ? "true" : "false";
    if (!kw_is_float(type))
        return type == KW_U64 ? kw_format(arena, "%" PRIu64, (uint64_t)value.i)
                              : kw_format(arena, "%" PRId64, value.i);
    if (isnan(value.f))
        return "nan";
    char text[32];
    for (int digits = 6; digits <= 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value.f);
        if (kw_scalar_fit(type, (kw_scalar){.f = strtod(text, NULL)}).f == value.f)
            break;
    }
    return kw_strdup(arena, text);
}

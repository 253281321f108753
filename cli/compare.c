/* Comparing a result with the expected one. */
#include "tensor.h"

#include <math.h>

bool kwc_given_tolerance(kwc_call *call, kwc_tolerance *out_tolerance)
{
    *out_tolerance = (kwc_tolerance){-1, -1};
    return kwc_number(call, "rtol", 0, 1e30, &out_tolerance->relative) &&
           kwc_number(call, "atol", 0, 1e30, &out_tolerance->absolute);
}

static kwc_tolerance with_defaults(kwc_tolerance given, kw_dtype type)
{
    if (!kw_is_float(type))
        return (kwc_tolerance){0, type == KW_BOOL ? 0 : fmax(given.absolute, 0)};
    kwc_tolerance usual = type == KW_F16    ? (kwc_tolerance){2e-3, 2e-3}
                          : type == KW_BF16 ? (kwc_tolerance){2e-2, 2e-2}
                                            : (kwc_tolerance){1e-3, 1e-4};
    return (kwc_tolerance){given.relative < 0 ? usual.relative : given.relative,
                           given.absolute < 0 ? usual.absolute : given.absolute};
}

/* By how much two elements are further apart than they may be. */
static double excess(kw_dtype type, kw_scalar actual, kw_scalar expected, kwc_tolerance tolerance)
{
    if (!kw_is_float(type)) {
        uint64_t a = (uint64_t)actual.i, b = (uint64_t)expected.i;
        bool is_less = type == KW_U64 ? a < b : actual.i < expected.i;
        return (double)(is_less ? b - a : a - b) - tolerance.absolute;
    }
    if (actual.f == expected.f || (isnan(actual.f) && isnan(expected.f)))
        return 0;
    if (!isfinite(actual.f) || !isfinite(expected.f))
        return INFINITY;
    return fabs(actual.f - expected.f) - tolerance.absolute - tolerance.relative * fabs(expected.f);
}

static const char *subscripts_text(kw_arena *arena, const DLTensor *tensor, int64_t offset)
{
    const char *text = "]";
    for (int d = tensor->ndim - 1; d >= 0; offset /= tensor->shape[d--])
        text = kw_format(arena, "%s%" PRId64 "%s", d ? ", " : "", offset % tensor->shape[d], text);
    return kw_format(arena, "[%s", text);
}

const char *kwc_compare(kw_arena *arena, const DLTensor *actual, const DLTensor *expected,
                        kwc_tolerance tolerance)
{
    const char *has = kwc_type_text(arena, actual), *wanted = kwc_type_text(arena, expected);
    if (strcmp(has, wanted))
        return kw_format(arena, "the type is %s, expected %s", has, wanted);
    kw_dtype type = kwc_element_type(actual);
    tolerance = with_defaults(tolerance, type);
    int64_t count = kw_tensor_count(actual), wrong = 0, worst = 0;
    double most = 0;
    for (int64_t i = 0; i < count; i++) {
        double by = excess(type, kw_scalar_load(type, kw_tensor_data(actual), i),
                           kw_scalar_load(type, kw_tensor_data(expected), i), tolerance);
        wrong += by > 0;
        worst = by > most ? i : worst;
        most = fmax(most, by);
    }
    if (!wrong)
        return NULL;
    return kw_format(
        arena,
        "%" PRId64 " of %" PRId64
        " values differ; the worst, at %s, is %s, expected %s (rtol %g, atol %g)",
        wrong, count, subscripts_text(arena, actual, worst), kwc_element_text(arena, actual, worst),
        kwc_element_text(arena, expected, worst), tolerance.relative, tolerance.absolute);
}

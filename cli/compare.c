/* Comparing a result with the expected one. */
#include "tensor.h"

bool kwc_given_tolerance(kwc_call *call, kw_tolerances *out_tolerance)
{
    *out_tolerance = (kw_tolerances){-1, -1};
    return kwc_number(call, "rtol", 0, 1e30, &out_tolerance->relative) &&
           kwc_number(call, "atol", 0, 1e30, &out_tolerance->absolute);
}

static const char *subscripts_text(kw_arena *arena, const DLTensor *tensor, int64_t offset)
{
    const char *text = "]";
    for (int d = tensor->ndim - 1; d >= 0; offset /= tensor->shape[d--])
        text = kw_format(arena, "%s%" PRId64 "%s", d ? ", " : "", offset % tensor->shape[d], text);
    return kw_format(arena, "[%s", text);
}

const char *kwc_compare(kw_arena *arena, const DLTensor *actual, const DLTensor *expected,
                        kw_tolerances tolerance)
{
    const char *has = kwc_type_text(arena, actual), *wanted = kwc_type_text(arena, expected);
    if (strcmp(has, wanted))
        return kw_format(arena, "the type is %s, expected %s", has, wanted);
    kw_dtype type = kwc_element_type(actual);
    tolerance = kw_tolerances_for(type == KW_BOOL ? (kw_tolerances){0, 0} : tolerance, type);
    kw_mismatch m = kw_compare_elements(type, kw_tensor_data(actual), kw_tensor_data(expected),
                                        kw_tensor_count(actual), tolerance, NULL);
    if (!m.count)
        return NULL;
    return kw_format(arena,
                     "%" PRId64 " of %" PRId64
                     " values differ; the worst, at %s, is %s, expected %s (rtol %g, atol %g)",
                     m.count, m.total, subscripts_text(arena, actual, m.worst),
                     kwc_element_text(arena, actual, m.worst),
                     kwc_element_text(arena, expected, m.worst), tolerance.relative,
                     tolerance.absolute);
}

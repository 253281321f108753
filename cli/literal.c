/* Tensors written on the command line, as in `2x2xf32=1,2,3,4`. One value fills a whole tensor. */
#include "tensor.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

#define SEPARATORS ", \t\n[]"

static const char *skip_sizes(const char *text)
{
    size_t digits;
    while ((digits = strspn(text, "0123456789")) && text[digits] == 'x')
        text += digits + 1;
    return text;
}

/* Reads the type's name that ends at an equals sign. MLIR's spellings are taken too. */
static bool parse_element_type(const char *text, kw_dtype *out_type)
{
    static const char *const mlir_names[KW_INDEX] = {
        [KW_BOOL] = "i1",  [KW_U8] = "ui8",   [KW_U16] = "ui16",
        [KW_U32] = "ui32", [KW_U64] = "ui64", [KW_I8] = "si8",
        [KW_I16] = "si16", [KW_I32] = "si32", [KW_I64] = "si64"};
    size_t length = strcspn(text, "=");
    for (*out_type = 0; text[length] && *out_type < KW_INDEX; ++*out_type) {
        const char *names[] = {kw_dtype_name(*out_type), mlir_names[*out_type]};
        for (int i = 0; i < KW_COUNT(names); i++) {
            if (names[i] && strlen(names[i]) == length && !strncmp(names[i], text, length))
                return true;
        }
    }
    return false;
}

bool kwc_is_literal(const char *text)
{
    kw_dtype type;
    const char *name = skip_sizes(text);
    return name != text ? strchr(name, '=') != NULL : parse_element_type(name, &type);
}

static bool parse_element(kw_dtype type, const char *word, kw_scalar *out_value)
{
    char *end;
    errno = 0;
    if (type == KW_BOOL) {
        out_value->i = !strcmp(word, "true") || !strcmp(word, "1");
        return out_value->i || !strcmp(word, "false") || !strcmp(word, "0");
    }
    if (kw_is_float(type)) {
        out_value->f = type == KW_F32 ? strtof(word, &end) : strtod(word, &end);
        bool says_infinity = isinf(out_value->f) && !errno;
        return !*end && (says_infinity || !isinf(kw_scalar_fit(type, *out_value).f));
    }
    out_value->i = type == KW_U64 ? (int64_t)strtoull(word, &end, 10) : strtoll(word, &end, 10);
    return !*end && !errno && (type != KW_U64 || *word != '-') &&
           kw_scalar_fit(type, *out_value).i == out_value->i;
}

bool kwc_parse_literal(kwc_call *call, const char *text, DLTensor *out_tensor)
{
    const char *source = strlen(text) > 40 ? kw_format(call->arena, "%.40s...", text) : text;
    const char *at = text, *name = skip_sizes(text);
    KW_VEC(int64_t) shape = {0};
    KW_VEC(kw_scalar) values = {0};
    kw_dtype type;
    for (; at < name; at = strchr(at, 'x') + 1)
        KW_PUSH(call->arena, shape, strtoll(at, NULL, 10));
    if (!parse_element_type(name, &type))
        return kw_fail(call->diag, KW_INVALID_ARGUMENT, source,
                       "unknown element type; the types are bool, i8 to i64, u8 to u64, f16, "
                       "bf16, f32 and f64");
    if (!kwc_describe(call, source, type, shape.items, shape.count, out_tensor))
        return false;
    for (at = strchr(name, '=') + 1; *(at += strspn(at, SEPARATORS));
         at += strcspn(at, SEPARATORS)) {
        const char *word = kw_strndup(call->arena, at, strcspn(at, SEPARATORS));
        kw_scalar value;
        if (!parse_element(type, word, &value))
            return kw_fail(call->diag, KW_INVALID_ARGUMENT, source,
                           "'%s' is not a value of type %s", word, kw_dtype_name(type));
        KW_PUSH(call->arena, values, value);
    }
    int64_t count = kw_tensor_count(out_tensor);
    if (values.count != count && values.count != 1)
        return kw_fail(call->diag, KW_INVALID_ARGUMENT, source,
                       "%d values are given; give %" PRId64 ", or one for all", values.count,
                       count);
    kwc_allocate(call, out_tensor);
    for (int64_t i = 0; i < count; i++)
        kw_scalar_store(type, out_tensor->data, i, values.items[values.count == 1 ? 0 : i]);
    return true;
}

#include "import/mlir/syntax/scan.h"

#include <stdio.h>
#include <stdlib.h>

const char *kw_mlir_scan_line(const char *at, const char *end)
{
    while (at < end && *at != '\n' && *at != '\r')
        at++;
    return at;
}

const char *kw_mlir_scan_blank(const char *at, const char *end)
{
    while (at < end) {
        if (kw_mlir_is_space(*at))
            at++;
        else if (kw_mlir_starts(at, end, "//"))
            at = kw_mlir_scan_line(at, end);
        else
            break;
    }
    return at;
}

const char *kw_mlir_scan_word(const char *at, const char *end)
{
    if (at < end && kw_mlir_is_letter(*at)) {
        while (at < end && kw_mlir_is_word_part(*at))
            at++;
    }
    return at;
}

const char *kw_mlir_scan_name(const char *at, const char *end)
{
    if (at == end)
        return at;
    const char *next = at + 1;
    if (next < end && kw_mlir_is_digit(*next)) {
        while (next < end && kw_mlir_is_digit(*next))
            next++;
        return next;
    }
    while (next < end &&
           (kw_mlir_is_word_part(*next) || (*next == '-' && !kw_mlir_starts(next, end, "->"))))
        next++;
    return next == at + 1 ? at : next;
}

const char *kw_mlir_scan_string(const char *at, const char *end)
{
    /* Most strings have no escape, and those that hold weights are long. */
    const char *quote = memchr(at + 1, '"', (size_t)(end - at - 1));
    if (quote && quote[-1] != '\\' && !memchr(at, '\n', (size_t)(quote - at)))
        return quote + 1;
    for (at++; at < end && *at != '\n'; at++) {
        if (*at == '"')
            return at + 1;
        if (*at == '\\' && at + 1 < end)
            at++;
    }
    return NULL;
}

const char *kw_mlir_scan_group(const char *at, const char *end)
{
    char closers[KW_MLIR_MAX_BRACKETS];
    int depth = 0;
    while (at && at < end) {
        char c = *at;
        if (c == '"') {
            at = kw_mlir_scan_string(at, end);
            continue;
        }
        if (c == '/' && kw_mlir_starts(at, end, "//")) {
            at = kw_mlir_scan_line(at, end);
            continue;
        }
        at++;
        if (c == '-' && at < end && *at == '>') {
            at++;
        } else if (c == '(' || c == '[' || c == '{' || (c == '<' && (at == end || *at != '='))) {
            if (depth == KW_COUNT(closers))
                return NULL;
            closers[depth++] = (char)(c == '(' ? ')' : c + 2);
        } else if (depth && c == closers[depth - 1]) {
            if (--depth == 0)
                return at;
        } else if (c == ')' || c == ']' || c == '}') {
            return NULL;
        }
    }
    return NULL;
}

bool kw_mlir_opens_dictionary(const char *at, const char *end)
{
    at = kw_mlir_scan_blank(at + 1, end);
    kw_mlir_span key = {at, kw_mlir_starts(at, end, "\"") ? kw_mlir_scan_string(at, end)
                                                          : kw_mlir_scan_word(at, end)};
    if (!key.end)
        return false;
    const char *next = kw_mlir_scan_blank(key.end, end);
    if (kw_mlir_starts(next, end, "}")) /* a unit attribute, unless it is a terminator */
        return !kw_mlir_span_ends(key, "yield") && !kw_mlir_span_ends(key, "return");
    return key.end > at && (kw_mlir_starts(next, end, "=") || kw_mlir_starts(next, end, ","));
}

static const char *scan_digits(const char *at, const char *end)
{
    while (at < end && kw_mlir_is_digit(*at))
        at++;
    return at;
}

/* The fraction and exponent that follow a float's first digits. */
static const char *scan_fraction(const char *at, const char *end)
{
    if (at < end && *at == '.')
        at = scan_digits(at + 1, end);
    if (at < end && (*at | 32) == 'e') {
        const char *digits = at + 1 + (at + 1 < end && (at[1] == '-' || at[1] == '+'));
        if (digits < end && kw_mlir_is_digit(*digits))
            return scan_digits(digits, end);
    }
    return at;
}

bool kw_mlir_scan_number(const char *at, const char *end, kw_mlir_number *out_number)
{
    kw_mlir_number *n = out_number;
    *n = (kw_mlir_number){.span = {at, kw_mlir_scan_word(at, end)}};
    if (n->span.end > at) {
        n->magnitude = kw_mlir_span_is(n->span, "true");
        return n->is_boolean = n->magnitude || kw_mlir_span_is(n->span, "false");
    }
    n->is_negative = at < end && *at == '-';
    if (n->is_negative)
        at = kw_mlir_scan_blank(at + 1, end);
    if (at == end || !kw_mlir_is_digit(*at))
        return false;
    n->is_hex = end - at > 2 && at[0] == '0' && at[1] == 'x' && kw_mlir_hex_digit(at[2]) >= 0;
    int base = n->is_hex ? 16 : 10;
    for (at += 2 * n->is_hex; at < end; at++) {
        int digit = kw_mlir_hex_digit(*at);
        if (digit < 0 || digit >= base)
            break;
        n->overflows |= __builtin_mul_overflow(n->magnitude, (uint64_t)base, &n->magnitude);
        n->overflows |= __builtin_add_overflow(n->magnitude, (uint64_t)digit, &n->magnitude);
    }
    n->span.end = n->is_hex ? at : scan_fraction(at, end);
    n->is_float = n->span.end > at;
    return true;
}

double kw_mlir_number_real(const kw_mlir_number *number)
{
    /* strtod gets digits and an exponent but no decimal point, which depends on the locale. No
     * double needs more than 768 digits to be rounded. */
    enum {
        MOST_DIGITS = 800
    };
    char text[MOST_DIGITS + 32];
    const char *at = number->span.start, *end = number->span.end;
    if (number->is_negative)
        at = kw_mlir_scan_blank(at + 1, end);
    int count = 0;
    int64_t exponent = 0, written = 0;
    uint64_t digits = 0;
    for (bool in_fraction = false; at < end && (*at | 32) != 'e'; at++) {
        if (*at == '.') {
            in_fraction = true;
            continue;
        }
        exponent += (count == MOST_DIGITS) - in_fraction;
        if (count < MOST_DIGITS && (count || *at != '0')) {
            text[count++] = *at;
            digits = digits * 10 + (uint64_t)(*at - '0');
        }
    }
    bool is_small = end - at > 1 && at[1] == '-';
    for (; at < end; at++) {
        if (kw_mlir_is_digit(*at))
            written = kw_min64(written * 10 + (*at - '0'), INT64_C(1) << 50);
    }
    exponent += is_small ? -written : written;

    static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                    1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    double value = 0;
    if (count <= 15 && llabs(exponent) < KW_COUNT(powers)) {
        /* Both operands are exact, so the one rounding is the right one. */
        value =
            exponent < 0 ? (double)digits / powers[-exponent] : (double)digits * powers[exponent];
    } else if (count) {
        snprintf(text + count, 32, "e%" PRId64, exponent);
        value = strtod(text, NULL);
    }
    return number->is_negative ? -value : value;
}

kw_dtype kw_mlir_storage(const kw_mlir_type *type)
{
    switch (type->kind) {
    case KW_MLIR_TYPE_INTEGER:
    case KW_MLIR_TYPE_INDEX:
        if (type->bits < 1 || type->bits > 64)
            return KW_DTYPE_COUNT;
        return kw_integer_type((int)kw_ceil_power((type->bits + 7) / 8), !type->is_unsigned);
    case KW_MLIR_TYPE_FLOAT:
        return type->bits == 64     ? KW_F64
               : type->bits == 32   ? KW_F32
               : type->bits != 16   ? KW_DTYPE_COUNT
               : *type->name == 'b' ? KW_BF16
                                    : KW_F16;
    case KW_MLIR_TYPE_DIALECT:
        return type->element ? kw_mlir_storage(type->element) : KW_DTYPE_COUNT;
    default:
        return KW_DTYPE_COUNT;
    }
}

int64_t kw_mlir_extend(const kw_mlir_type *type, uint64_t bits)
{
    if (type->bits >= 64 || type->bits < 1)
        return (int64_t)bits;
    uint64_t sign = KW_BIT(type->bits - 1);
    bits &= 2 * sign - 1;
    return (int64_t)(type->is_unsigned || type->bits == 1 ? bits : (bits ^ sign) - sign);
}

static const char *store_float(const kw_mlir_number *number, kw_dtype storage, void *out)
{
    int size = kw_dtype_size(storage);
    if (number->is_boolean)
        return "expected a float";
    if (number->is_hex &&
        (number->is_negative || number->overflows || (size < 8 && number->magnitude >> (8 * size))))
        return "the hexadecimal bit pattern does not fit the floating-point type";
    if (out && number->is_hex)
        memcpy(out, &number->magnitude, (size_t)size);
    else if (out)
        kw_scalar_store(storage, out, 0,
                        kw_scalar_fit(storage, (kw_scalar){.f = kw_mlir_number_real(number)}));
    return NULL;
}

const char *kw_mlir_store_number(const kw_mlir_number *number, const kw_mlir_type *type, void *out)
{
    kw_dtype storage = kw_mlir_storage(type);
    if (type->kind == KW_MLIR_TYPE_FLOAT)
        return store_float(number, storage, out);
    if (type->kind == KW_MLIR_TYPE_DIALECT)
        type = type->element;
    if (number->is_float || (number->is_boolean && type->bits != 1))
        return "expected an integer";
    uint64_t sign = KW_BIT(type->bits - 1);
    uint64_t limit = number->is_negative ? (type->is_unsigned ? 0 : sign)
                     : type->is_signed   ? sign - 1
                                         : sign - 1 + sign;
    if (number->overflows || number->magnitude > limit)
        return "the integer is out of its type's range";
    int64_t value =
        kw_mlir_extend(type, number->is_negative ? 0 - number->magnitude : number->magnitude);
    if (out)
        memcpy(out, &value, (size_t)kw_dtype_size(storage));
    return NULL;
}

/* Tokens of MLIR text. Each function looks at [at, end), keeps no state and reports no error. */
#ifndef KW_IMPORT_MLIR_SYNTAX_SCAN_H
#define KW_IMPORT_MLIR_SYNTAX_SCAN_H

#include "expr/dtype.h"
#include "import/mlir/syntax/syntax.h"

enum {
    KW_MLIR_MAX_BRACKETS = 256,
    KW_MLIR_MAX_REGIONS = 32
};

static inline bool kw_mlir_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool kw_mlir_is_letter(char c)
{
    return ((c | 32) >= 'a' && (c | 32) <= 'z') || c == '_';
}

static inline bool kw_mlir_is_word_part(char c)
{
    return kw_mlir_is_letter(c) || kw_mlir_is_digit(c) || c == '.' || c == '$';
}

static inline bool kw_mlir_is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

/* -1 for a character that is no hexadecimal digit. */
static inline int kw_mlir_hex_digit(char c)
{
    return kw_mlir_is_digit(c) ? c - '0' : (c | 32) >= 'a' && (c | 32) <= 'f' ? (c | 32) - 87 : -1;
}

static inline bool kw_mlir_starts(const char *at, const char *end, const char *text)
{
    size_t size = strlen(text);
    return (size_t)(end - at) >= size && memcmp(at, text, size) == 0;
}

static inline bool kw_mlir_span_is(kw_mlir_span span, const char *text)
{
    return (size_t)(span.end - span.start) == strlen(text) &&
           kw_mlir_starts(span.start, span.end, text);
}

static inline bool kw_mlir_span_ends(kw_mlir_span span, const char *text)
{
    size_t size = strlen(text);
    return (size_t)(span.end - span.start) >= size && !memcmp(span.end - size, text, size);
}

/* These return the end of what starts at `at`, which is `at` if it is not there. */
const char *kw_mlir_scan_line(const char *at, const char *end);  /* up to the line break */
const char *kw_mlir_scan_blank(const char *at, const char *end); /* white space and comments */
const char *kw_mlir_scan_word(const char *at, const char *end);
const char *kw_mlir_scan_name(const char *at, const char *end); /* with its %, ^, # or ! */

/* The end of a quoted string, or NULL if it is not closed on its line. */
const char *kw_mlir_scan_string(const char *at, const char *end);

/* The end of the bracket that closes the one at `at`, or NULL. */
const char *kw_mlir_scan_group(const char *at, const char *end);

/* Whether the brace at `at` opens a dictionary rather than a region. */
bool kw_mlir_opens_dictionary(const char *at, const char *end);

typedef struct kw_mlir_number {
    kw_mlir_span span;
    bool is_negative, is_float, is_hex, is_boolean, overflows;
    uint64_t magnitude; /* of an integer */
} kw_mlir_number;

/* An integer, a float, true or false. */
bool kw_mlir_scan_number(const char *at, const char *end, kw_mlir_number *out_number);

/* The type in which a number is kept, or KW_DTYPE_COUNT if there is none. */
kw_dtype kw_mlir_storage(const kw_mlir_type *type);

/* An integer's low bits, extended as its type says. */
int64_t kw_mlir_extend(const kw_mlir_type *type, uint64_t bits);

/* Returns why the number cannot have the type, or NULL after storing it at `out`, if that is not
 * NULL, as kw_mlir_storage(type). */
const char *kw_mlir_store_number(const kw_mlir_number *number, const kw_mlir_type *type, void *out);

/* The value of a decimal number. */
double kw_mlir_number_real(const kw_mlir_number *number);

#endif

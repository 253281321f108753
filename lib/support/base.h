/* Macros and integer helpers that every folder uses. */
#ifndef KW_SUPPORT_BASE_H
#define KW_SUPPORT_BASE_H

#include <assert.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define KW_COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define KW_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define KW_BIT(index) (UINT64_C(1) << (index))

enum {
    KW_MAX_RANK = 8,
    KW_ALIGNMENT = 64 /* of every tensor that the library allocates */
};

static inline int64_t kw_min64(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t kw_max64(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* For a >= 0 and b > 0. */
static inline int64_t kw_ceil_div(int64_t a, int64_t b)
{
    return a / b + (a % b != 0);
}

static inline int64_t kw_round_up(int64_t a, int64_t multiple)
{
    return kw_ceil_div(a, multiple) * multiple;
}

/* The number of the highest bit that is set, for bits != 0. */
static inline int kw_highest_bit(uint64_t bits)
{
    return 63 - __builtin_clzll(bits);
}

/* The largest power of two that is at most `a`, or 1. */
static inline int64_t kw_floor_power(int64_t a)
{
    return a <= 1 ? 1 : INT64_C(1) << kw_highest_bit((uint64_t)a);
}

/* The smallest power of two that is at least `a`, for a <= 2^62. */
static inline int64_t kw_ceil_power(int64_t a)
{
    return a <= 1 ? 1 : 2 * kw_floor_power(a - 1);
}

static inline uint64_t kw_hash_mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ (hash >> 29);
}

#endif

/* What the tests of contexts share. */
#ifndef KW_TEST_RUNTIME_SUPPORT_H
#define KW_TEST_RUNTIME_SUPPORT_H

#include "harness/runner.h"

#define EXPECT_FLOATS(data, ...)                                                                   \
    cr_expect_arr_eq(data, ((float[]){__VA_ARGS__}), sizeof((float[]){__VA_ARGS__}))

#define EXPECT_ERROR(call, status, text)                                                           \
    cr_expect((call) == (status) && strstr(kw_last_error(), text), "%s", kw_last_error())

/* 0, 1, 2, ... */
static inline DLTensor ramp(kw_arena *arena, int64_t count)
{
    DLTensor tensor = kw_guarded_tensor(arena, KW_F32, &count, 1);
    for (int64_t i = 0; i < count; i++)
        ((float *)tensor.data)[i] = (float)i;
    return tensor;
}

#endif

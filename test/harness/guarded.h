#ifndef KW_TEST_GUARDED_H
#define KW_TEST_GUARDED_H

#include "support/arena.h"

/* Memory that ends where a page that cannot be touched begins, filled with the bytes of a NaN. */
void *kw_guarded_memory(kw_arena *arena, size_t size);

#endif

/* Text or bytes that grow in an arena. */
#ifndef KW_SUPPORT_TEXT_H
#define KW_SUPPORT_TEXT_H

#include "support/arena.h"

/* `(kw_text){.arena = arena}` is empty. */
typedef struct kw_text {
    kw_arena *arena;
    char *data;
    size_t size, capacity;
} kw_text;

void kw_text_append(kw_text *text, const void *bytes, size_t size);
void kw_print(kw_text *text, const char *format, ...) KW_PRINTF(2);

/* The text so far, terminated. */
const char *kw_text_string(const kw_text *text);

#endif

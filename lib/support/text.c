#include "support/text.h"

#include <stdio.h>

static char *reserve(kw_text *text, size_t size)
{
    if (text->size + size >= text->capacity) {
        size_t capacity = 2 * text->capacity + size + 64;
        char *data = kw_alloc(text->arena, capacity, 1);
        text->data = text->size ? memcpy(data, text->data, text->size) : data;
        text->capacity = capacity;
    }
    return text->data + text->size;
}

void kw_text_append(kw_text *text, const void *bytes, size_t size)
{
    char *end = reserve(text, size);
    if (size)
        memcpy(end, bytes, size);
    end[size] = '\0';
    text->size += size;
}

void kw_print(kw_text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)kw_max64(vsnprintf(NULL, 0, format, arguments), 0);
    va_end(arguments);
    char *end = reserve(text, size);
    va_start(arguments, format);
    vsnprintf(end, size + 1, format, arguments);
    va_end(arguments);
    text->size += size;
}

const char *kw_text_string(const kw_text *text)
{
    return text->data ? text->data : "";
}

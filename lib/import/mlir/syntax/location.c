/* Lines and columns, which are counted only when they are asked for. */
#include "import/mlir/syntax/reader.h"

#include <stdio.h>

enum {
    STRIDE = 512, /* bytes between two places whose line is kept */
    CONTEXT = 60  /* bytes shown on each side of the caret */
};

typedef struct place {
    size_t line, line_start; /* both from 0 */
} place;

struct kw_mlir_lines {
    KW_VEC(place) places;
};

struct kw_mlir_lines *kw_mlir_create_lines(kw_arena *arena)
{
    return KW_NEW(arena, struct kw_mlir_lines);
}

static place advance(const kw_mlir_file *file, place known, size_t from, size_t to)
{
    for (size_t i = from; i < to; i++) {
        char c = file->text[i];
        if (c == '\n' || (c == '\r' && (i + 1 == file->size || file->text[i + 1] != '\n')))
            known = (place){known.line + 1, i + 1};
    }
    return known;
}

static size_t offset_of(const kw_mlir_file *file, const char *at)
{
    size_t offset = (uintptr_t)at - (uintptr_t)file->text;
    return offset <= file->size ? offset : 0;
}

static place find_place(const kw_mlir_file *file, size_t offset)
{
    struct kw_mlir_lines *lines = file->lines;
    while ((size_t)lines->places.count <= offset / STRIDE) {
        size_t end = (size_t)lines->places.count * STRIDE;
        place next = end ? advance(file, KW_LAST(lines->places), end - STRIDE, end) : (place){0, 0};
        KW_PUSH(file->arena, lines->places, next);
    }
    return advance(file, lines->places.items[offset / STRIDE], offset / STRIDE * STRIDE, offset);
}

const char *kw_mlir_where(const kw_mlir_file *file, const char *at)
{
    size_t offset = offset_of(file, at);
    place found = find_place(file, offset);
    return kw_format(file->arena, "%s:%zu:%zu", file->name ? file->name : "<memory>",
                     found.line + 1, offset - found.line_start + 1);
}

static bool is_continuation(char c)
{
    return ((unsigned char)c & 0xC0) == 0x80;
}

/* The text around `offset` on one line, and a caret under it on another. */
static const char *excerpt(const kw_mlir_file *file, size_t offset)
{
    const char *at = file->text + offset, *end = file->text + file->size;
    const char *line = file->text + find_place(file, offset).line_start;
    const char *first = at - line > CONTEXT ? at - CONTEXT : line;
    const char *last = kw_mlir_scan_line(at, end - at > CONTEXT ? at + CONTEXT : end);
    while (first < at && is_continuation(*first))
        first++;
    while (last > at && last < end && is_continuation(*last))
        last--;
    kw_text text = {.arena = file->arena};
    int column = first > line ? 3 : 0;
    kw_print(&text, "  %s", first > line ? "..." : "");
    for (const char *c = first; c < last; c++) {
        bool is_control = (unsigned char)*c < ' ' || *c == 127;
        kw_text_append(&text, *c == '\t' ? " " : is_control ? "?" : c, 1);
        column += c < at && !is_continuation(*c);
    }
    bool is_cut = last < end && *last != '\n' && *last != '\r';
    kw_print(&text, "%s\n  %*s^", is_cut ? "..." : "", column, "");
    return kw_text_string(&text);
}

void kw_mlir_vfail(const kw_mlir_file *file, const char *at, kw_diag *diag, kw_status status,
                   const char *format, va_list arguments)
{
    char cause[2048];
    vsnprintf(cause, sizeof cause, format, arguments);
    size_t offset = offset_of(file, at);
    /* The end of the file is shown after its last text, not on an empty line. */
    if (offset == file->size) {
        while (offset && kw_mlir_is_space(file->text[offset - 1]))
            offset--;
    }
    kw_fail(diag, status, kw_mlir_where(file, file->text + offset), "%s\n%s", cause,
            excerpt(file, offset));
}

bool kw_mlir_fail(const kw_mlir_file *file, const char *at, kw_diag *diag, kw_status status,
                  const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    kw_mlir_vfail(file, at, diag, status, format, arguments);
    va_end(arguments);
    return false;
}

/* Reading a file: its parts, and in each the operations, aliases and resources. */
#include "import/mlir/syntax/reader.h"

#include <stdlib.h>

static const char *skip_byte_order_mark(const char *at, const char *end)
{
    return kw_mlir_starts(at, end, "\xEF\xBB\xBF") ? at + 3 : at;
}

bool kw_mlir_is_text(kw_bytes content)
{
    if (!content.size)
        return false;
    const char *start = content.data, *end = start + content.size;
    start = skip_byte_order_mark(start, end);
    const char *at = kw_mlir_scan_blank(start, end);
    for (const char *next = at; next < end && next - at < 256; next++) {
        if ((unsigned char)*next < ' ' && !kw_mlir_is_space(*next))
            return false;
    }
    if (at == end)
        return memchr(start, '/', (size_t)(end - start)) != NULL;
    kw_mlir_span word = {at, kw_mlir_scan_word(at, end)};
    if (word.start < word.end)
        return memchr(at, '.', (size_t)(word.end - at)) || kw_mlir_span_is(word, "module") ||
               kw_mlir_span_is(word, "func");
    if (*at == '#' || *at == '!' || *at == '%')
        return kw_mlir_scan_name(at, end) > at;
    return *at == '"' || kw_mlir_starts(at, end, "{-#");
}

static kw_mlir_op *wrap_in_module(kw_mlir_parser *p, kw_mlir_block *block, const char *start)
{
    if (block->first == block->last && kw_mlir_is(block->first, "builtin.module") &&
        kw_mlir_body(block->first, 0))
        return block->first;
    kw_mlir_draft *draft = kw_mlir_start_operation(p);
    draft->name = "builtin.module";
    draft->at = start;
    KW_PUSH(p->scratch, draft->regions, (kw_mlir_region){block});
    kw_mlir_op *module = kw_mlir_finish_operation(p);
    module->is_implicit = true;
    return module;
}

static void parse_part(kw_mlir_parser *p)
{
    kw_mlir_block *block = kw_mlir_allocate(p, sizeof *block);
    kw_mlir_span part = {p->at, p->at};
    while (p->at < p->end && (p->at == part.start || p->at != p->after_split)) {
        if (*p->at == '#' || *p->at == '!')
            kw_mlir_parse_alias(p);
        else if (kw_mlir_peek(p, "{-#"))
            kw_mlir_parse_resources(p);
        else
            kw_mlir_parse_operation(p, block);
        kw_mlir_next(p);
    }
    part.end = p->at;
    kw_mlir_leave_scope(p);
    kw_mlir_op *module = wrap_in_module(p, block, part.start);
    KW_PUSH(p->file->arena, p->file->modules, module);
    KW_PUSH(p->file->arena, p->file->parts, part);
}

static bool parse_file(kw_mlir_parser *p)
{
    jmp_buf escape;
    if (setjmp(escape))
        return false;
    p->escape = &escape;
    kw_mlir_start_scope(p);
    p->i1 = kw_mlir_make_type(p, "i1");
    p->i32 = kw_mlir_make_type(p, "i32");
    p->i64 = kw_mlir_make_type(p, "i64");
    p->f64 = kw_mlir_make_type(p, "f64");
    p->unit = kw_mlir_make(p, (kw_mlir_attribute){.kind = KW_MLIR_UNIT});
    p->no_attributes = kw_mlir_make(p, (kw_mlir_attribute){.kind = KW_MLIR_DICTIONARY});
    kw_mlir_next(p);
    do
        parse_part(p);
    while (p->at < p->end);
    p->escape = NULL;
    return true;
}

static int by_position(const void *a, const void *b)
{
    const kw_mlir_mention *first = a, *second = b;
    return (first->span.start > second->span.start) - (first->span.start < second->span.start);
}

kw_mlir_file *kw_mlir_unread_file(kw_arena *arena, kw_bytes content, const char *name)
{
    const char *text = content.size ? content.data : "", *end = text + content.size;
    text = skip_byte_order_mark(text, end);
    kw_mlir_file file = {arena, name, text, (size_t)(end - text),
                         .lines = kw_mlir_create_lines(arena)};
    return KW_CLONE(arena, &file, 1);
}

static kw_mlir_file *read_file(kw_arena *arena, kw_bytes content, const char *name, kw_diag *diag,
                               bool keeps_mentions)
{
    kw_mlir_file *file = kw_mlir_unread_file(arena, content, name);
    kw_arena *scratch = kw_arena_child(arena);
    kw_mlir_parser *p = KW_NEW(scratch, kw_mlir_parser);
    p->file = file;
    p->diag = diag;
    p->at = file->text;
    p->end = file->text + file->size;
    p->keeps_mentions = keeps_mentions;
    p->scratch = p->text.arena = p->word.arena = scratch;
    p->types.arena = p->aliases.arena = p->resources.arena = p->spellings.arena = scratch;
    bool ok = parse_file(p);
    kw_arena_destroy(scratch);
    if (file->mentions.count)
        qsort(file->mentions.items, (size_t)file->mentions.count, sizeof(kw_mlir_mention),
              by_position);
    return ok ? file : NULL;
}

kw_mlir_file *kw_mlir_read(kw_arena *arena, kw_bytes content, const char *name, kw_diag *diag)
{
    return read_file(arena, content, name, diag, false);
}

kw_mlir_file *kw_mlir_read_for_editing(kw_arena *arena, kw_bytes content, const char *name,
                                       kw_diag *diag)
{
    return read_file(arena, content, name, diag, true);
}

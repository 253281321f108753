/* The names of values. Names leave in the reverse of the order in which they came, so a slot of the
 * table can simply be cleared. */
#include "import/mlir/syntax/reader.h"

#include <stdlib.h>

typedef struct binding {
    const char *name; /* where it is defined in the text */
    kw_mlir_value *value;
} binding;

/* Most names stand at the very start of their operation, and then the value alone is stacked.
 * Otherwise the stack has a binding's address plus one. */
static char *pack(kw_mlir_parser *p, binding bound)
{
    const kw_mlir_op *op = kw_mlir_definition(bound.value);
    return op && op->at == bound.name ? (char *)bound.value
                                      : (char *)KW_CLONE(p->scratch, &bound, 1) + 1;
}

static binding binding_at(const kw_mlir_scope *scope, uint32_t position)
{
    char *packed = scope->bindings[position - 1];
    if ((uintptr_t)packed & 1) {
        binding stacked;
        memcpy(&stacked, packed - 1, sizeof stacked);
        return stacked;
    }
    kw_mlir_value *value = (kw_mlir_value *)packed;
    return (binding){kw_mlir_definition(value)->at, value};
}

static void release(void *object)
{
    kw_mlir_scope *scope = object;
    free(scope->bindings);
    free(scope->slots);
}

static kw_mlir_span name_at(const kw_mlir_parser *p, const char *at)
{
    return (kw_mlir_span){at, kw_mlir_scan_name(at, p->file->text + p->file->size)};
}

/* Names that differ only in their last character lie side by side, since a file defines and uses
 * them together and the table may be far larger than the cache. */
static uint32_t hash_of(kw_mlir_span name)
{
    uint64_t hash = 0;
    for (const char *at = name.start; at < name.end - 1; at++)
        hash = kw_hash_mix(hash, (unsigned char)*at);
    return (uint32_t)(hash >> 16) + (unsigned char)name.end[-1] * UINT32_C(0x10000001);
}

/* A slot has a position in its low bits, and in the others those of the name's hash. */
static void replace_slot(kw_mlir_parser *p, const char *name, uint32_t old, uint32_t position)
{
    kw_mlir_scope *scope = &p->scope;
    uint32_t mask = scope->slot_count - 1, hash = hash_of(name_at(p, name)), slot = hash;
    while ((scope->slots[slot & mask] & mask) != old)
        slot++;
    scope->slots[slot & mask] = position ? (hash & ~mask) | position : 0;
}

/* The tables are outside the arena, so that growing leaves no old copies behind. */
static void grow(kw_mlir_parser *p)
{
    kw_mlir_scope *scope = &p->scope;
    scope->slot_count = scope->slot_count ? 2 * scope->slot_count : 1024;
    free(scope->slots);
    scope->slots = scope->slot_count ? calloc(scope->slot_count, sizeof *scope->slots) : NULL;
    char **moved =
        scope->slots ? realloc(scope->bindings, scope->slot_count / 2 * sizeof *moved) : NULL;
    if (!moved) {
        kw_fail(p->diag, KW_OUT_OF_MEMORY, NULL, "out of memory");
        longjmp(*p->escape, 1);
    }
    scope->bindings = moved;
    for (uint32_t position = 1; position <= scope->count; position++)
        replace_slot(p, binding_at(scope, position).name, 0, position);
}

void kw_mlir_start_scope(kw_mlir_parser *p)
{
    kw_arena_defer(p->scratch, release, &p->scope);
    grow(p);
}

/* The latest binding of the name beyond position `first`. Its value is NULL if there is none. */
static binding find(const kw_mlir_parser *p, kw_mlir_span name, uint32_t first)
{
    const kw_mlir_scope *scope = &p->scope;
    size_t size = (size_t)(name.end - name.start);
    uint32_t mask = scope->slot_count - 1, hash = hash_of(name), latest = first;
    for (uint32_t slot = hash, held; (held = scope->slots[slot & mask]); slot++) {
        if ((held ^ hash) & ~mask || (held & mask) <= latest)
            continue;
        const char *other = binding_at(scope, held & mask).name;
        if (name_at(p, other).end - other == (ptrdiff_t)size && !memcmp(other, name.start, size))
            latest = held & mask;
    }
    return latest > first ? binding_at(scope, latest) : (binding){0};
}

static void mention(kw_mlir_parser *p, kw_mlir_span span, kw_mlir_value *value, int defined)
{
    if (p->keeps_mentions)
        KW_PUSH(p->file->arena, p->file->mentions, (kw_mlir_mention){span, value, defined});
}

void kw_mlir_define(kw_mlir_parser *p, const char *name, kw_mlir_value *value, int count)
{
    kw_mlir_scope *scope = &p->scope;
    kw_mlir_span span = name_at(p, name);
    binding earlier = find(p, span, scope->local);
    if (earlier.value)
        kw_mlir_error_at(p, name, "%.*s is defined twice; the first is at %s",
                         (int)(span.end - name), name, kw_mlir_where(p->file, earlier.name));
    if (scope->count == scope->slot_count / 2)
        grow(p);
    scope->bindings[scope->count] = pack(p, (binding){name, value});
    replace_slot(p, name, 0, ++scope->count);
    mention(p, span, value, count);
}

void kw_mlir_leave_scope(kw_mlir_parser *p)
{
    kw_mlir_scope *scope = &p->scope;
    for (; scope->count > scope->local; scope->count--)
        replace_slot(p, binding_at(scope, scope->count).name, scope->count, 0);
}

/* How many values a name stands for: the 2 of `%a:2`. */
static uint64_t group_size(const kw_mlir_parser *p, binding bound)
{
    const char *at = kw_mlir_scan_blank(name_at(p, bound.name).end, p->end);
    kw_mlir_number number;
    if (bound.value->index >= 0 && kw_mlir_starts(at, p->end, ":") &&
        kw_mlir_scan_number(kw_mlir_scan_blank(at + 1, p->end), p->end, &number))
        return number.magnitude;
    return 1;
}

kw_mlir_value *kw_mlir_parse_mention(kw_mlir_parser *p)
{
    kw_mlir_next(p);
    kw_mlir_span name = name_at(p, p->at);
    if (name.start == name.end || *name.start != '%')
        kw_mlir_expected(p, "a value, such as %0,");
    binding bound = find(p, name, p->scope.visible);
    p->at = name.end;
    if (!bound.value) {
        mention(p, name, NULL, 0);
        return NULL;
    }
    kw_mlir_value *value = bound.value;
    if (p->end - p->at > 1 && *p->at == '#' && kw_mlir_is_digit(p->at[1])) {
        p->at++;
        uint64_t index = (uint64_t)kw_mlir_parse_integer(p);
        if (index >= group_size(p, bound))
            kw_mlir_error_at(p, name.start, "%.*s has no result %" PRIu64,
                             (int)(name.end - name.start), name.start, index);
        value -= index;
    }
    mention(p, (kw_mlir_span){name.start, p->at}, value, 0);
    return value;
}

kw_mlir_value *kw_mlir_parse_value(kw_mlir_parser *parser)
{
    kw_mlir_next(parser);
    const char *start = parser->at;
    kw_mlir_value *value = kw_mlir_parse_mention(parser);
    if (!value)
        kw_mlir_error_at(parser, start, "%.*s is not defined before this use",
                         (int)(parser->at - start), start);
    return value;
}

bool kw_mlir_peek_operand(kw_mlir_parser *parser)
{
    if (kw_mlir_next(parser) != '%')
        return false;
    const char *at = parser->at, *end = parser->end;
    /* Results are names, perhaps with counts, up to an equals sign. */
    while (kw_mlir_starts(at, end, "%") && kw_mlir_scan_name(at, end) > at) {
        at = kw_mlir_scan_blank(kw_mlir_scan_name(at, end), end);
        if (kw_mlir_starts(at, end, ":")) {
            kw_mlir_number count;
            if (!kw_mlir_scan_number(kw_mlir_scan_blank(at + 1, end), end, &count))
                return true;
            at = kw_mlir_scan_blank(count.span.end, end);
        }
        if (!kw_mlir_starts(at, end, ","))
            return !kw_mlir_starts(at, end, "=");
        at = kw_mlir_scan_blank(at + 1, end);
    }
    return true;
}

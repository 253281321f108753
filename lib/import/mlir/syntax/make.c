/* The tree's memory. Attributes are built bottom-up from shared parts, so the many operations that
 * have the same attributes hold one copy, at the price of a table of fixed size. */
#include "import/mlir/syntax/reader.h"

enum {
    CHUNK = 32 << 10,
    SHARED_SETS = 2048,
    SHARED_WAYS = 4
};

typedef struct kw_mlir_shared {
    const void *bytes;
    uint32_t size, hash;
} shared;

void *kw_mlir_allocate(kw_mlir_parser *p, size_t size)
{
    size = (size + 7) & ~(size_t)7;
    if (size > CHUNK / 8)
        return kw_alloc(p->file->arena, size, 1);
    if (size > p->room || !p->free) {
        /* 32 chunks fill one of the arena's blocks. */
        p->free = kw_alloc(p->file->arena, CHUNK, 1);
        p->room = CHUNK;
    }
    p->room -= size;
    p->free += size;
    return p->free - size;
}

static uint32_t hash_bytes(const char *bytes, size_t size)
{
    uint64_t hash = size, word;
    for (; size >= 8; bytes += 8, size -= 8) {
        memcpy(&word, bytes, 8);
        hash = kw_hash_mix(hash, word);
    }
    for (word = 0; size; size--)
        word = word << 8 | (unsigned char)*bytes++;
    return (uint32_t)(kw_hash_mix(hash, word) >> 24);
}

const void *kw_mlir_share(kw_mlir_parser *p, const void *bytes, size_t size)
{
    if (!size)
        return kw_mlir_share(p, "", 1);
    if (!p->shared)
        p->shared = KW_ARRAY(p->scratch, shared, SHARED_SETS * SHARED_WAYS);
    uint32_t hash = hash_bytes(bytes, size);
    shared *set = p->shared + hash % SHARED_SETS * SHARED_WAYS, found = {0};
    int way = 0;
    for (; way < SHARED_WAYS && !found.bytes; way++) {
        if (set[way].hash == hash && set[way].size == size && !memcmp(set[way].bytes, bytes, size))
            found = set[way];
    }
    if (!found.bytes)
        found = (shared){memcpy(kw_mlir_allocate(p, size), bytes, size), (uint32_t)size, hash};
    while (--way)
        set[way] = set[way - 1];
    set[0] = found;
    return found.bytes;
}

const char *kw_mlir_share_span(kw_mlir_parser *p, kw_mlir_span span)
{
    p->word.size = 0;
    kw_text_append(&p->word, span.start, (size_t)(span.end - span.start));
    return kw_mlir_share(p, p->word.data, p->word.size + 1);
}

const kw_mlir_attribute *kw_mlir_make(kw_mlir_parser *p, kw_mlir_attribute attribute)
{
    return kw_mlir_share(p, &attribute, sizeof attribute);
}

static const kw_mlir_attribute *make_list(kw_mlir_parser *p, const void *items, int count,
                                          const kw_mlir_type *type)
{
    items = kw_mlir_share(p, items, (size_t)count * sizeof(void *));
    return kw_mlir_make(p, (kw_mlir_attribute){KW_MLIR_LIST, count, type, .items = items});
}

const kw_mlir_attribute *kw_mlir_pop_list(kw_mlir_parser *p, int base, const kw_mlir_type *type)
{
    int count = p->pointers.count - base;
    p->pointers.count = base;
    return make_list(p, count ? p->pointers.items + base : NULL, count, type);
}

/* A stable merge sort. Most dictionaries come sorted, and take one comparison per entry. */
static void sort_entries(kw_mlir_parser *p, kw_mlir_entry *entries, int count)
{
    int half = count / 2;
    if (!half)
        return;
    sort_entries(p, entries, half);
    sort_entries(p, entries + half, count - half);
    if (strcmp(entries[half - 1].name, entries[half].name) <= 0)
        return;
    p->text.size = 0;
    kw_text_append(&p->text, entries, (size_t)half * sizeof *entries);
    const kw_mlir_entry *first = (const void *)p->text.data;
    for (int i = 0, j = half, out = 0; i < half; out++) {
        bool takes_first = j == count || strcmp(first[i].name, entries[j].name) <= 0;
        entries[out] = takes_first ? first[i++] : entries[j++];
    }
}

const kw_mlir_attribute *kw_mlir_pop_dictionary(kw_mlir_parser *p, kw_mlir_entries *entries,
                                                int base)
{
    int count = entries->count - base, kept = 0;
    if (!count)
        return p->no_attributes;
    kw_mlir_entry *items = entries->items + base;
    entries->count = base;
    sort_entries(p, items, count);
    for (int i = 0; i < count; i++) {
        if (i + 1 == count || strcmp(items[i].name, items[i + 1].name))
            items[kept++] = items[i];
    }
    const kw_mlir_entry *sorted = kw_mlir_share(p, items, (size_t)kept * sizeof *items);
    return kw_mlir_make(p, (kw_mlir_attribute){KW_MLIR_DICTIONARY, kept, .entries = sorted});
}

kw_arena *kw_mlir_arena(const kw_mlir_parser *parser)
{
    return parser->file->arena;
}

const kw_mlir_attribute *kw_mlir_make_integer(kw_mlir_parser *parser, int64_t value)
{
    return kw_mlir_make(parser,
                        (kw_mlir_attribute){KW_MLIR_INTEGER, 0, parser->i64, .integer = value});
}

const kw_mlir_attribute *kw_mlir_make_array(kw_mlir_parser *p, const kw_mlir_type *type,
                                            const int64_t *values, int count)
{
    int base = p->pointers.count;
    for (int i = 0; i < count; i++) {
        const void *item =
            kw_mlir_make(p, (kw_mlir_attribute){KW_MLIR_INTEGER, 0, type, .integer = values[i]});
        KW_PUSH(p->scratch, p->pointers, item);
    }
    return kw_mlir_pop_list(p, base, type);
}

const kw_mlir_attribute *kw_mlir_make_integers(kw_mlir_parser *parser, const int64_t *values,
                                               int count)
{
    return kw_mlir_make_array(parser, parser->i64, values, count);
}

const kw_mlir_attribute *kw_mlir_make_string(kw_mlir_parser *parser, const char *text)
{
    size_t size = strlen(text);
    text = kw_mlir_share(parser, text, size + 1);
    return kw_mlir_make(parser, (kw_mlir_attribute){KW_MLIR_STRING, (int)size, .text = text});
}

const kw_mlir_attribute *kw_mlir_make_type_attribute(kw_mlir_parser *parser,
                                                     const kw_mlir_type *type)
{
    return kw_mlir_make(parser, (kw_mlir_attribute){KW_MLIR_TYPE, 0, type, .integer = 0});
}

const kw_mlir_attribute *kw_mlir_make_list(kw_mlir_parser *parser,
                                           const kw_mlir_attribute *const *items, int count)
{
    return make_list(parser, items, count, NULL);
}

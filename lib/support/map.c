#include "support/map.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

typedef struct byte_key {
    uint64_t hash;
    size_t size;
    const void *bytes;
} byte_key;

static bool same_bytes(const byte_key *a, const byte_key *b)
{
    return a->hash == b->hash && a->size == b->size &&
           (!a->size || !memcmp(a->bytes, b->bytes, a->size));
}

static kw_map_entry *find(const kw_map *map, const void *key, bool by_bytes)
{
    uint64_t hash = by_bytes ? ((const byte_key *)key)->hash : kw_hash_mix(0, (uintptr_t)key);
    for (;; hash++) {
        kw_map_entry *entry = &map->entries[hash & (map->capacity - 1)];
        if (!entry->key || (by_bytes ? same_bytes(entry->key, key) : entry->key == key))
            return entry;
    }
}

static kw_map_entry *find_room(kw_map *map, const void *key, bool by_bytes)
{
    if (2 * map->count >= map->capacity) {
        kw_map grown = *map;
        grown.capacity = map->capacity ? 4 * map->capacity : 16;
        grown.entries = KW_ARRAY(map->arena, kw_map_entry, grown.capacity);
        for (size_t i = 0; i < map->capacity; i++) {
            if (map->entries[i].key)
                *find(&grown, map->entries[i].key, by_bytes) = map->entries[i];
        }
        *map = grown;
    }
    kw_map_entry *entry = find(map, key, by_bytes);
    map->count += !entry->key;
    return entry;
}

void *kw_map_get(const kw_map *map, const void *key)
{
    return map->count ? find(map, key, false)->value : NULL;
}

void kw_map_put(kw_map *map, const void *key, const void *value)
{
    *find_room(map, key, false) = (kw_map_entry){key, (void *)value};
}

void *kw_map_get_bytes(const kw_map *map, const void *key, size_t size)
{
    byte_key sought = {XXH64(key, size, 0), size, key};
    return map->count ? find(map, &sought, true)->value : NULL;
}

void kw_map_put_bytes(kw_map *map, const void *key, size_t size, const void *value)
{
    byte_key sought = {XXH64(key, size, 0), size, key};
    kw_map_entry *entry = find_room(map, &sought, true);
    if (!entry->key) {
        sought.bytes = kw_copy(map->arena, key, size, 1);
        entry->key = KW_CLONE(map->arena, &sought, 1);
    }
    entry->value = (void *)value;
}

void *kw_map_get_name(const kw_map *map, const char *name)
{
    return kw_map_get_bytes(map, name, strlen(name));
}

void kw_map_put_name(kw_map *map, const char *name, const void *value)
{
    kw_map_put_bytes(map, name, strlen(name), value);
}

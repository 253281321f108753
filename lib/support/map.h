/* Hash maps in an arena, keyed by address or by bytes. Nothing is ever removed. */
#ifndef KW_SUPPORT_MAP_H
#define KW_SUPPORT_MAP_H

#include "support/arena.h"

typedef struct kw_map_entry {
    const void *key;
    void *value;
} kw_map_entry;

/* `(kw_map){.arena = arena}` is empty. One map uses one kind of key. A map may start on zeroed
 * `entries` of the caller's, whose `capacity` is a power of two. */
typedef struct kw_map {
    kw_arena *arena;
    kw_map_entry *entries;
    size_t count, capacity;
} kw_map;

/* The value, or NULL for a key that is not there. Keys are not NULL. */
void *kw_map_get(const kw_map *map, const void *key);
void kw_map_put(kw_map *map, const void *key, const void *value);

/* Keys of bytes are copied. */
void *kw_map_get_bytes(const kw_map *map, const void *key, size_t size);
void kw_map_put_bytes(kw_map *map, const void *key, size_t size, const void *value);
void *kw_map_get_name(const kw_map *map, const char *name);
void kw_map_put_name(kw_map *map, const char *name, const void *value);

#endif

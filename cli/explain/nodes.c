/* The source's nodes. The graph's nodes that have one location are one of those. */
#include "explain.h"

#include <stdlib.h>

enum {
    EXCERPT_BYTES = 100
};

typedef struct source {
    int number; /* first, as the map's users read it */
    const kw_node *last;
    kw_ints inputs, operators;
} source;

typedef struct sources {
    kw_map by_location;
    KW_VEC(source *) all;
    const int *uses;
    const kw_import *import;
    KW_VEC(size_t) lines; /* where those of a text start, as far as they were needed */
} sources;

static source *source_of(const sources *s, const kw_node *node)
{
    return node->location && kw_ops[node->op].class != KW_SOURCE
               ? kw_map_get_name(&s->by_location, node->location)
               : NULL;
}

static void collect(sources *s, const kw_graph *graph)
{
    kw_arena *arena = s->by_location.arena;
    KW_EACH (each, graph->nodes) {
        const kw_node *node = *each;
        if (!node->location || kw_ops[node->op].class == KW_SOURCE ||
            !kw_node_is_live(node, s->uses))
            continue;
        for (int r = 0; r < KW_COUNT(node->attrs.regions) && node->attrs.regions[r]; r++)
            collect(s, node->attrs.regions[r]);
        source *own = source_of(s, node);
        if (!own) {
            own = KW_NEW(arena, source);
            own->number = s->all.count;
            KW_PUSH(arena, s->all, own);
            kw_map_put_name(&s->by_location, node->location, own);
        }
        own->last = node->results.count || !own->last ? node : own->last;
        kw_ints_add(arena, &own->operators, (int)node->op);
        KW_EACH (input, node->inputs) {
            const source *from = source_of(s, (*input)->node);
            if (from && from != own)
                kw_ints_add(arena, &own->inputs, from->number);
        }
    }
}

/* The start of what stands at a location such as `file:3:5`; NULL for any other. */
static const char *excerpt(sources *s, const char *location)
{
    const char *name = s->import->name, *text = s->import->content.data;
    size_t size = s->import->content.size;
    if (!name || strncmp(location, name, strlen(name)) != 0 || location[strlen(name)] != ':')
        return NULL;
    char *rest;
    long line = strtol(location + strlen(name) + 1, &rest, 10);
    long column = *rest == ':' ? strtol(rest + 1, NULL, 10) : 0;
    while (s->lines.count < line) {
        size_t last = KW_LAST(s->lines);
        const char *end = memchr(text + last, '\n', size - last);
        if (!end)
            return NULL;
        KW_PUSH(s->by_location.arena, s->lines, (size_t)(end + 1 - text));
    }
    size_t start = line > 0 && column > 0 ? s->lines.items[line - 1] + (size_t)column - 1 : size;
    return start < size ? kw_strndup(s->by_location.arena, text + start,
                                     (size_t)kw_min64((int64_t)(size - start), EXCERPT_BYTES))
                        : NULL;
}

kw_map kwc_write_nodes(kwc_json *json, const kw_model *model)
{
    const kw_graph *graph = model->graph;
    kw_arena *arena = json->page->arena;
    sources s = {.by_location.arena = arena,
                 .uses = kw_graph_count_uses(arena, graph),
                 .import = &model->import};
    KW_PUSH(arena, s.lines, 0);
    collect(&s, graph);
    kwc_json_open(json, "nodes", '[');
    KW_EACH (each, s.all) {
        const source *own = *each;
        const kw_value *result = own->last->results.count ? own->last->results.items[0] : NULL;
        kwc_json_open(json, NULL, '{');
        kwc_json_text(json, "location", own->last->location);
        kwc_json_text(json, "excerpt", excerpt(&s, own->last->location));
        kwc_json_text(json, "type", result ? kw_type_string(arena, &result->type) : "");
        kwc_json_number(json, "isWeight", result && result->is_weight);
        kwc_json_number(json, "endsInView",
                        own->operators.count > 1 && kw_ops[own->last->op].class == KW_MOVEMENT);
        kwc_json_open(json, "operators", '[');
        KW_EACH (op, own->operators)
            kwc_json_text(json, NULL, kw_ops[*op].name);
        kwc_json_close(json, ']');
        kwc_json_open(json, "inputs", '[');
        KW_EACH (input, own->inputs)
            kwc_json_number(json, NULL, *input);
        kwc_json_close(json, ']');
        kwc_json_close(json, '}');
    }
    kwc_json_close(json, ']');
    return s.by_location;
}

/* A location may hold the separator itself, so each is the shortest start that names a node. */
void kwc_write_sources(kwc_json *json, const kw_map *nodes, const char *location)
{
    static const char separator[] = ", ";
    kwc_json_open(json, "nodes", '[');
    for (const char *start = location; start;) {
        const int *number = NULL;
        const char *rest = start;
        while (rest && !number) {
            const char *end = strstr(rest, separator);
            size_t length = end ? (size_t)(end - start) : strlen(start);
            number = kw_map_get_name(nodes, kw_strndup(nodes->arena, start, length));
            rest = end ? end + strlen(separator) : NULL;
        }
        if (number)
            kwc_json_number(json, NULL, *number);
        else if ((rest = strstr(start, separator)))
            rest += strlen(separator);
        start = rest;
    }
    kwc_json_close(json, ']');
}

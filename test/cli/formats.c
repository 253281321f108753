/* Writing .npy and ONNX files from their specifications, with none of kwc's code. */
#include "cli/user.h"

#include <ctype.h>
#include <stdlib.h>

static void write_all(const char *path, const kw_text *text)
{
    write_bytes(path, (kw_bytes){text->data, text->size});
}

void write_npy_header(const char *path, int version, const char *header, kw_bytes elements)
{
    kw_text file = {.arena = arena};
    uint32_t length = (uint32_t)strlen(header) + 1;
    kw_print(&file, "\x93NUMPY%c%c", version, 0);
    kw_text_append(&file, &length, version == 1 ? 2 : 4);
    kw_print(&file, "%s\n", header);
    kw_text_append(&file, elements.data, elements.size);
    write_all(path, &file);
}

void write_npy(const char *path, const char *type, const char *shape, kw_bytes elements)
{
    write_npy_header(
        path, 1,
        kw_format(arena, "{'descr': '%s', 'fortran_order': False, 'shape': %s, }", type, shape),
        elements);
}

static kw_text *message(void)
{
    return KW_CLONE(arena, &(kw_text){.arena = arena}, 1);
}

static void put_varint(kw_text *to, uint64_t value)
{
    do {
        unsigned char byte = (value & 0x7f) | (value > 0x7f ? 0x80 : 0);
        kw_text_append(to, &byte, 1);
    } while (value >>= 7);
}

static kw_text *put_number(kw_text *to, unsigned field, uint64_t value)
{
    put_varint(to, field << 3);
    put_varint(to, value);
    return to;
}

static kw_text *put_bytes(kw_text *to, unsigned field, const void *data, size_t size)
{
    put_varint(to, field << 3 | 2);
    put_varint(to, size);
    kw_text_append(to, data, size);
    return to;
}

static kw_text *put_text(kw_text *to, unsigned field, const char *text)
{
    return put_bytes(to, field, text, strlen(text));
}

static kw_text *put_message(kw_text *to, unsigned field, const kw_text *inner)
{
    return put_bytes(to, field, kw_text_string(inner), inner->size);
}

static kw_text *value_info(const char *name, int type, const char *shape)
{
    kw_text *dims = message();
    for (char *rest = kw_strdup(arena, shape), *word; (word = strsep(&rest, " ")) && *word;)
        put_message(dims, 1,
                    isdigit(*word) ? put_number(message(), 1, strtoull(word, NULL, 10))
                                   : put_text(message(), 2, word));
    kw_text *tensor = put_message(put_number(message(), 1, (uint64_t)type), 2, dims);
    return put_message(put_text(message(), 1, name), 2, put_message(message(), 1, tensor));
}

static void write_graph(const char *path, const kw_text *graph)
{
    kw_text *model = put_message(put_number(message(), 1, 8), 7, graph);
    write_all(path, put_message(model, 8, put_number(message(), 2, 17)));
}

void write_model(const char *path, const char *operators, const char *inputs, int type,
                 const char *shape)
{
    kw_text *graph = message();
    char *rest = kw_strdup(arena, operators);
    for (int n = 0; rest; n++) {
        const char *name = strsep(&rest, " ");
        kw_text *node = n ? put_text(message(), 1, kw_format(arena, "t%d", n - 1)) : message();
        for (const char *letter = inputs; !n && *letter; letter++)
            put_bytes(node, 1, letter, 1);
        put_text(node, 2, rest ? kw_format(arena, "t%d", n) : "y");
        put_text(node, 3, kw_format(arena, "node%d", n));
        put_message(graph, 1, put_text(node, 4, name));
    }
    put_text(graph, 2, "graph");
    for (const char *letter = inputs; *letter; letter++)
        put_message(graph, 11, value_info(kw_strndup(arena, letter, 1), type, shape));
    write_graph(path, put_message(graph, 12, value_info("y", type, shape)));
}

void write_external_model(const char *path, const char *location)
{
    kw_text *weight = put_text(put_number(put_number(message(), 1, 2), 2, ONNX_FLOAT), 8, "w");
    put_message(weight, 13, put_text(put_text(message(), 1, "location"), 2, location));
    kw_text *node = put_text(put_text(put_text(message(), 1, "x"), 1, "w"), 2, "y");
    kw_text *graph = put_message(message(), 1, put_text(node, 4, "Add"));
    put_message(graph, 5, put_number(weight, 14, 1));
    put_message(graph, 11, value_info("x", ONNX_FLOAT, "2"));
    write_graph(path, put_message(graph, 12, value_info("y", ONNX_FLOAT, "2")));
}

void write_pb(const char *path, const char *name, kw_bytes floats)
{
    kw_text *tensor = put_number(message(), 1, floats.size / sizeof(float));
    put_text(put_number(tensor, 2, ONNX_FLOAT), 8, name);
    write_all(path, put_bytes(tensor, 9, floats.data, floats.size));
}

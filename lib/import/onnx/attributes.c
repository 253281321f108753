/* Reading a node's attributes. */
#include "import/onnx/node.h"

const Onnx__AttributeProto *kw_onnx_find(kw_onnx_node *n, const char *name, int type)
{
    KW_EACH (attribute, n->attributes) {
        if (strcmp(attribute->name, name))
            continue;
        int actual = (int)attribute->proto->type;
        kw_onnx_check(n, !type || !actual || actual == type, "attribute '%s' has the wrong type",
                      name);
        return attribute->proto;
    }
    return NULL;
}

bool kw_onnx_has(kw_onnx_node *n, const char *name)
{
    return KW_ONNX_FIND(n, name, UNDEFINED);
}

int64_t kw_onnx_int(kw_onnx_node *n, const char *name, int64_t fallback)
{
    const Onnx__AttributeProto *attribute = KW_ONNX_FIND(n, name, INT);
    return attribute ? attribute->i : fallback;
}

int64_t kw_onnx_required_int(kw_onnx_node *n, const char *name)
{
    kw_onnx_check(n, kw_onnx_has(n, name), "attribute '%s' is missing", name);
    return kw_onnx_int(n, name, 0);
}

int64_t kw_onnx_positive(kw_onnx_node *n, const char *name)
{
    int64_t value = kw_onnx_required_int(n, name);
    kw_onnx_check(n, value > 0 && value <= INT32_MAX,
                  "attribute '%s' is %" PRId64 ", and must be a positive 32-bit number", name,
                  value);
    return value;
}

double kw_onnx_float(kw_onnx_node *n, const char *name, double fallback)
{
    const Onnx__AttributeProto *attribute = KW_ONNX_FIND(n, name, FLOAT);
    return attribute ? attribute->f : (float)fallback;
}

const char *kw_onnx_string(kw_onnx_node *n, const char *name, const char *fallback)
{
    const Onnx__AttributeProto *attribute = KW_ONNX_FIND(n, name, STRING);
    return attribute && attribute->s.len
               ? kw_strndup(n->arena, (const char *)attribute->s.data, attribute->s.len)
               : fallback;
}

kw_onnx_list kw_onnx_ints(kw_onnx_node *n, const char *name)
{
    const Onnx__AttributeProto *attribute = name ? KW_ONNX_FIND(n, name, INTS) : NULL;
    return attribute ? (kw_onnx_list){attribute->ints, (int)attribute->n_ints}
                     : (kw_onnx_list){NULL, -1};
}

int kw_onnx_choice(kw_onnx_node *n, const char *name, const char *choices)
{
    const char *value = kw_onnx_string(n, name, NULL), *choice = choices;
    for (int position = 0; *choice; position++) {
        size_t length = strcspn(choice, "|");
        if (!value || (strlen(value) == length && !strncmp(value, choice, length)))
            return position;
        choice += length + (choice[length] == '|');
    }
    kw_onnx_fail(n, KW_UNSUPPORTED, "attribute '%s' is '%s', not one of %s", name, value, choices);
}

kw_dtype kw_onnx_type(kw_onnx_node *n, const char *name, kw_dtype fallback)
{
    kw_dtype type = fallback;
    int64_t code = fallback == KW_INDEX ? kw_onnx_required_int(n, name) : kw_onnx_int(n, name, 0);
    if (code || fallback == KW_INDEX)
        kw_onnx_dtype(code, &type, n->graph->root->location, n->graph->root->diag);
    kw_onnx_sync(n);
    return type;
}

int kw_onnx_axis(kw_onnx_node *n, int64_t axis, int rank)
{
    kw_onnx_check(n, axis >= -rank && axis < rank, "axis %" PRId64 " is out of range for rank %d",
                  axis, rank);
    return (int)(axis < 0 ? axis + rank : axis);
}

unsigned kw_onnx_axes(kw_onnx_node *n, kw_onnx_list axes, int rank)
{
    unsigned bits = 0;
    for (int i = 0; i < axes.count; i++)
        bits |= 1U << kw_onnx_axis(n, axes.items[i], rank);
    return bits;
}

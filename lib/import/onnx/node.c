#include "import/onnx/scope.h"

#include <ctype.h>

const kw_onnx_operator *const kw_onnx_families[] = {
#define X(family) kw_onnx_##family##_operators,
    KW_ONNX_FAMILIES(X)
#undef X
        NULL};

void kw_onnx_fail(kw_onnx_node *n, kw_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    kw_vfail(n->graph->root->diag, status, n->graph->root->location, format, arguments);
    va_end(arguments);
    longjmp(n->unwind, 1);
}

void kw_onnx_check(kw_onnx_node *n, bool condition, const char *format, ...)
{
    if (!condition) {
        va_list arguments;
        va_start(arguments, format);
        kw_vfail(n->graph->root->diag, KW_INVALID_MODEL, n->graph->root->location, format,
                 arguments);
        va_end(arguments);
    }
    kw_onnx_sync(n);
}

void kw_onnx_sync(kw_onnx_node *n)
{
    if (kw_graph_failed(n->graph))
        longjmp(n->unwind, 1);
}

kw_value *kw_onnx_need(kw_onnx_node *n, kw_value *value)
{
    if (!value || kw_graph_failed(n->graph))
        kw_onnx_fail(n, KW_INVALID_MODEL, "an input is missing");
    return value;
}

void kw_onnx_check_inputs(kw_onnx_node *n, const char *letters)
{
    static const struct {
        int kinds;
        const char *name;
    } classes['Z' + 1] = {['A'] = {KW_ON_ANY, "a tensor"},
                          ['B'] = {KW_ON_BOOL, "bool"},
                          ['F'] = {KW_ON_FLOAT, "a floating-point type"},
                          ['I'] = {KW_ON_INTEGER, "an integer type"},
                          ['N'] = {KW_ON_NUMBER, "a numeric type"},
                          ['X'] = {KW_ON_BITS, "bool or an integer type"}};
    int listed = (int)strcspn(letters, "*");
    kw_onnx_check(n, letters[listed] || n->input_count <= listed,
                  "it has %d inputs, and takes at most %d", n->input_count, listed);
    for (int i = 0; i < listed || i < n->input_count; i++) {
        int letter = (unsigned char)letters[i < listed ? i : listed - 1];
        if (!n->in[i]) {
            kw_onnx_check(n, i < listed && islower(letter), "input %d is missing", i);
            continue;
        }
        letter = toupper(letter);
        kw_dtype type = n->in[i]->type.element;
        int kind = type == KW_BOOL ? KW_ON_BOOL : kw_is_float(type) ? KW_ON_FLOAT : KW_ON_INTEGER;
        if (letter == 'S' ? type != n->in[0]->type.element : !(classes[letter].kinds & kind))
            kw_onnx_fail(n, KW_INVALID_SHAPE, "input %d has element type %s, and must have %s", i,
                         kw_dtype_name(type),
                         letter == 'S' ? kw_dtype_name(n->in[0]->type.element)
                                       : classes[letter].name);
    }
}

void kw_onnx_check_rank(kw_onnx_node *n, int input, int least, int most)
{
    const kw_value *x = n->in[input];
    if (x && (kw_rank(x) < least || kw_rank(x) > most))
        kw_onnx_fail(n, KW_INVALID_SHAPE, "input %d is %s, and must have rank %s%d", input,
                     kw_type_string(n->arena, &x->type),
                     least == most        ? ""
                     : kw_rank(x) < least ? "at least "
                                          : "at most ",
                     kw_rank(x) < least ? least : most);
}

void kw_onnx_check_result_rank(kw_onnx_node *n, int rank)
{
    if (rank > KW_MAX_RANK)
        kw_onnx_fail(n, KW_UNSUPPORTED, "rank %d exceeds the limit of %d", rank, KW_MAX_RANK);
}

void kw_onnx_check_equal(kw_onnx_node *n, kw_expr a, kw_expr b, const char *what)
{
    kw_graph_require_equal(n->graph, a, b, what);
    kw_onnx_sync(n);
}

bool kw_onnx_wants(const kw_onnx_node *n, int output)
{
    return output < n->output_count && *n->proto->output[output];
}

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

/* The number of the model's input that this is, if a value was offered for it; else -1. */
static int offered_index(const kw_onnx_node *n, int input)
{
    const kw_graph *root = n->graph->root;
    const kw_import_options *options = n->scope->importer->import->options;
    for (int i = 0; i < root->inputs.count && i < options->offered.count; i++) {
        if (root->inputs.items[i].value == n->in[input] && options->offered.items[i].data)
            return i;
    }
    return -1;
}

bool kw_onnx_offers(const kw_onnx_node *n, int input)
{
    return offered_index(n, input) >= 0;
}

kw_value *kw_onnx_constant_input(kw_onnx_node *n, int input)
{
    kw_value *x = kw_onnx_need(n, n->in[input]);
    int index = offered_index(n, input);
    kw_value *fixed = index < 0 ? NULL : kw_import_fix_input(n->scope->importer->import, index);
    x = fixed ? fixed : x;
    kw_onnx_sync(n);
    int64_t count = kw_static_count(&x->type.shape);
    if (!kw_value_data(x) && count != 0 &&
        !(count > 0 && kw_value_uniform(x) && kw_is_const(kw_value_uniform(x))))
        kw_onnx_fail(n, KW_UNSUPPORTED,
                     "input '%s' decides a rank or an axis, so it must be a constant, or an input "
                     "of the model whose value is given when loading",
                     n->proto->input[input]);
    return x;
}

/* The length of an input that lists sizes, positions or axes. */
static int list_length(kw_onnx_node *n, const kw_value *x)
{
    int64_t count = kw_static_count(&x->type.shape);
    kw_onnx_check(n, kw_rank(x) <= 1 || count == 1, "%s is not a list",
                  kw_type_string(n->arena, &x->type));
    if (count > KW_MAX_NODES)
        kw_onnx_fail(n, KW_UNSUPPORTED, "a list is longer than the limit of %d", KW_MAX_NODES);
    return (int)count;
}

kw_onnx_list kw_onnx_fixed_ints(kw_onnx_node *n, int input, const char *attribute)
{
    if (!n->in[input])
        return kw_onnx_ints(n, attribute);
    const kw_value *x = kw_onnx_constant_input(n, input);
    int count = list_length(n, x);
    int64_t *items = KW_ARRAY(n->arena, int64_t, count);
    for (int i = 0; i < count; i++)
        items[i] = kw_cast(KW_I64, kw_value_element(x, i))->value.i;
    return (kw_onnx_list){items, count};
}

int64_t kw_onnx_fixed_int(kw_onnx_node *n, int input, int64_t fallback)
{
    kw_onnx_scalar(n, input);
    return n->in[input] ? kw_onnx_fixed_ints(n, input, NULL).items[0] : fallback;
}

kw_exprs kw_onnx_extents(kw_onnx_node *n, int input, const char *attribute, int64_t low)
{
    kw_value *x = n->in[input];
    kw_onnx_list list = kw_onnx_ints(n, attribute);
    if (!x && list.count < 0)
        return (kw_exprs){.count = -1};
    if (!x)
        x = kw_graph_constant(n->graph,
                              (kw_type){KW_I64, kw_shape_of(n->pool, &(int64_t){list.count}, 1)},
                              list.items);
    else if (!kw_shape_is_static(&x->type.shape))
        x = kw_onnx_constant_input(n, input);
    kw_exprs extents = {0};
    for (int i = 0; i < list_length(n, kw_onnx_need(n, x)); i++)
        KW_PUSH(n->arena, extents,
                kw_graph_measure(n->graph, x, i, low, low >= -1 ? KW_MAX_EXTENT : INT64_MAX));
    kw_onnx_sync(n);
    return extents;
}

kw_expr kw_onnx_extent(kw_onnx_node *n, int input, int64_t low)
{
    n->in[input] = kw_onnx_need(n, kw_onnx_scalar(n, input));
    return kw_onnx_extents(n, input, NULL, low).items[0];
}

kw_shape kw_onnx_shape(kw_onnx_node *n, int input, const char *attribute, int64_t low)
{
    kw_exprs extents = kw_onnx_extents(n, input, attribute, low);
    kw_onnx_check(n, extents.count >= 0, "input %d is missing", input);
    kw_onnx_check_result_rank(n, extents.count);
    kw_shape shape = {.rank = extents.count};
    for (int d = 0; d < shape.rank; d++)
        shape.dims[d] = extents.items[d];
    return shape;
}

kw_value *kw_onnx_scalar(kw_onnx_node *n, int input)
{
    kw_value *x = n->in[input];
    if (!x)
        return NULL;
    kw_graph_require(n->graph, kw_eqi(kw_shape_count(n->pool, &x->type.shape), 1),
                     "input %d is %s, and must have one element", input,
                     kw_type_string(n->arena, &x->type));
    return kw_onnx_need(n, kw_graph_reshape(n->graph, x, &(kw_shape){0}));
}

int kw_onnx_bits(const kw_onnx_node *n, int input)
{
    const int *bits = n->in[input] ? kw_map_get(&n->scope->importer->narrow, n->in[input]) : NULL;
    return bits ? *bits : 0;
}

void kw_onnx_set_bits(kw_onnx_scope *scope, const kw_value *value, int bits)
{
    if (value && bits)
        kw_map_put(&scope->importer->narrow, value, KW_CLONE(scope->graph->arena, &bits, 1));
}

kw_value *kw_onnx_build_as(kw_onnx_node *n, const char *name, kw_value *const *inputs, int count)
{
    const kw_onnx_operator *row = kw_map_get_name(&n->scope->importer->operators, name);
    const Onnx__NodeProto *own_proto = n->proto;
    Onnx__NodeProto *proto = KW_CLONE(n->arena, own_proto, 1);
    kw_value **own = n->in;
    int own_count = n->input_count, variant = n->variant;
    kw_onnx_sync(n);
    n->in = KW_ARRAY(n->arena, kw_value *, count + KW_ONNX_LEAST_PORTS);
    memcpy(n->in, inputs, (size_t)count * sizeof *inputs);
    proto->op_type = (char *)name;
    n->proto = proto;
    n->input_count = count;
    n->variant = row->variant;
    kw_onnx_check_inputs(n, row->inputs);
    row->build(n);
    kw_onnx_sync(n);
    n->proto = own_proto;
    n->in = own;
    n->input_count = own_count;
    n->variant = variant;
    return n->out[0];
}

/* The option "alias": outputs that take the place of inputs. */
#include "driver/pipeline.h"

static int find_port(const kw_port *ports, int count, const char *name, size_t length)
{
    for (int i = 0; i < count; i++) {
        if (strlen(ports[i].name) == length && !strncmp(ports[i].name, name, length))
            return i;
    }
    return -1;
}

static bool apply(kw_compilation *c, const char *text)
{
    kw_graph *graph = c->graph;
    const char *equals = strchr(text, '=');
    int output = equals ? find_port(graph->outputs.items, graph->outputs.count, text,
                                    (size_t)(equals - text))
                        : -1;
    int input =
        equals ? find_port(graph->inputs.items, graph->inputs.count, equals + 1, strlen(equals + 1))
               : -1;
    if (output < 0 || input < 0)
        return kw_fail(c->diag, KW_INVALID_ARGUMENT, NULL,
                       "option 'alias' takes OUTPUT=INPUT, with names of the model's, not '%s'",
                       text);
    kw_port *port = &graph->outputs.items[output];
    const kw_value *from = graph->inputs.items[input].value;
    KW_EACH (other, graph->outputs) {
        if (other != port &&
            (other->updates == input || (other->in_place && other->value == port->value)))
            return kw_fail(c->diag, KW_INVALID_ARGUMENT, text,
                           "output '%s' has that input or that value already", other->name);
    }
    bool same = from->type.element == port->value->type.element &&
                kw_shape_equal(&from->type.shape, &port->value->type.shape);
    if (!same && !kw_appends_to(port->value, from))
        return kw_fail(c->diag, KW_UNSUPPORTED, text,
                       "the output (%s) neither has the input's type (%s), nor is that input with "
                       "more appended along a symbolic dimension",
                       kw_type_string(c->arena, &port->value->type),
                       kw_type_string(c->arena, &from->type));
    port->updates = input;
    port->in_place = true;
    return true;
}

bool kw_apply_aliases(kw_compilation *c)
{
    KW_EACH (text, c->options.aliases) {
        if (!apply(c, *text))
            return false;
    }
    return true;
}

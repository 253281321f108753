#include "runtime/plan.h"

static void print_steps(kw_text *text, const kw_plan *plan, const kw_steps *steps, int indent)
{
    static const char *const kinds[] = {"dispatch", "check", "measure", "bind",
                                        "copy",     "if",    "while",   "block"};
    KW_EACH (each, *steps) {
        const kw_step *step = *each;
        if (step->kind == KW_STEP_BLOCK) {
            print_steps(text, plan, &step->bodies[0], indent);
            continue;
        }
        kw_print(text, "%*s%s", indent, "", kinds[step->kind]);
        if (step->kind == KW_STEP_DISPATCH)
            kw_print(text, " %s", plan->kernels.items[step->number].name);
        if (step->kind == KW_STEP_MEASURE)
            kw_print(text, " %s", kw_symbol_info(plan->pool, step->number)->name);
        KW_EACH (buffer, step->buffers)
            kw_print(text, " t%d", *buffer);
        if (step->value)
            kw_print(text, " %s", kw_expr_string(text->arena, step->value));
        for (int i = 0; i < step->symbols.count; i++)
            kw_print(text, " %s = %s;", kw_symbol_info(plan->pool, step->symbols.items[i])->name,
                     kw_expr_string(text->arena, step->values.items[i]));
        kw_print(text, "%s%s\n", step->location ? "  # " : "",
                 step->location ? step->location : "");
        print_steps(text, plan, &step->bodies[0], indent + 2);
        if (step->bodies[1].count)
            kw_print(text, "%*selse\n", indent, "");
        print_steps(text, plan, &step->bodies[1], indent + 2);
    }
}

void kw_print_plan(kw_text *text, const kw_plan *plan)
{
    static const char *const kinds[] = {"", "input", "output", "weight", "slot", "fault"};
    kw_print(text, "plan\n");
    for (int b = 0; b < plan->buffers.count; b++) {
        const kw_buffer *buffer = &plan->buffers.items[b];
        if (buffer->kind == KW_BUFFER_UNUSED)
            continue;
        kw_print(text, "  t%d: %s, %s", b, kw_type_string(text->arena, &buffer->type),
                 kinds[buffer->kind]);
        kw_print(text, buffer->kind == KW_BUFFER_WEIGHT ? "\n" : " %d\n", buffer->index);
    }
    print_steps(text, plan, &plan->checks, 2);
    print_steps(text, plan, &plan->steps, 2);
}

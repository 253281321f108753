#include "expr/expr.h"

/* Shared subexpressions are printed again each time, so the output is cut off at this length. */
enum {
    LONGEST = 2000
};

static void print(kw_text *text, kw_expr e, bool nested, size_t end);

static void print_list(kw_text *text, const kw_expr *items, int count, const char *separator,
                       size_t end)
{
    for (int i = 0; i < count; i++) {
        kw_print(text, "%s", i ? separator : "");
        print(text, items[i], separator[0] != ',', end);
    }
}

static void print_sum(kw_text *text, kw_expr e, size_t end)
{
    for (int i = 0; i <= e->count; i++) {
        int64_t factor = i < e->count ? e->factors[i] : e->value.i;
        uint64_t size = factor < 0 ? -(uint64_t)factor : (uint64_t)factor;
        if (!factor)
            continue;
        kw_print(text, "%s", factor < 0 ? (i ? " - " : "-") : (i ? " + " : ""));
        if (size != 1 || i == e->count)
            kw_print(text, "%" PRIu64 "%s", size, i < e->count ? "*" : "");
        if (i < e->count)
            print(text, e->args[i], true, end);
    }
}

static void print_leaf(kw_text *text, kw_expr e)
{
    if (e->op == KW_X_SYMBOL)
        kw_print(text, "%s", kw_symbol_info(e->pool, (int)e->value.i)->name);
    else if (e->op == KW_X_CONST && kw_is_float(e->type))
        kw_print(text, "%.9g", e->value.f);
    else
        kw_print(text, "%s%" PRId64,
                 e->op == KW_X_CONST ? ""
                 : e->op == KW_X_VAR ? "i"
                                     : kw_scalar_ops[e->op].name,
                 e->value.i);
}

static void print(kw_text *text, kw_expr e, bool nested, size_t end)
{
    static const char *const infix[KW_SCALAR_OP_COUNT] = {
        [KW_X_ADD] = " + ",       [KW_X_SUB] = " - ", [KW_X_MUL] = " * ", [KW_X_DIV] = " / ",
        [KW_X_FLOORDIV] = " // ", [KW_X_MOD] = " % ", [KW_X_AND] = " & ", [KW_X_OR] = " | ",
        [KW_X_LT] = " < ",        [KW_X_LE] = " <= ", [KW_X_EQ] = " == "};
    if (text->size > end) {
        kw_print(text, "...");
    } else if (!e->count || e->op == KW_X_VAR) {
        print_leaf(text, e);
    } else if (e->op == KW_X_PRODUCT) {
        print_list(text, e->args, e->count, "*", end);
    } else if (e->op == KW_X_LOAD) {
        kw_print(text, "b%" PRId64 "[", e->value.i);
        print_list(text, e->args + 1, e->count - 1, ", ", end);
        if (!kw_is(e->args[0], 1)) {
            kw_print(text, " if ");
            print(text, e->args[0], false, end);
        }
        kw_print(text, "]");
    } else if (e->op == KW_X_SUM || infix[e->op]) {
        kw_print(text, "%s", nested ? "(" : "");
        if (e->op == KW_X_SUM)
            print_sum(text, e, end);
        else
            print_list(text, e->args, e->count, infix[e->op], end);
        kw_print(text, "%s", nested ? ")" : "");
    } else {
        kw_print(text, "%s(",
                 e->op == KW_X_CAST ? kw_dtype_name(e->type) : kw_scalar_ops[e->op].name);
        print_list(text, e->args, e->count, ", ", end);
        kw_print(text, ")");
    }
}

void kw_print_expr(kw_text *text, kw_expr e)
{
    print(text, e, false, text->size + LONGEST);
}

const char *kw_expr_string(kw_arena *arena, kw_expr e)
{
    kw_text text = {.arena = arena};
    kw_print_expr(&text, e);
    return kw_text_string(&text);
}

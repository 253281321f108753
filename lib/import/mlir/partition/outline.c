#include "import/mlir/partition/kernel.h"
#include "support/map.h"

typedef KW_VEC(kw_outlined_function) function_list;

static void add_symbols(kw_map *symbols, const kw_mlir_op *module, const kw_mlir_op **out_duplicate)
{
    const kw_mlir_block *body = kw_mlir_body(module, 0);
    for (const kw_mlir_op *op = body ? body->first : NULL; op; op = op->next) {
        const char *name = kw_mlir_word(kw_mlir_get(op, "sym_name"));
        if (name && kw_map_get_name(symbols, name) && !*out_duplicate)
            *out_duplicate = op;
        if (name)
            kw_map_put_name(symbols, name, op);
    }
}

static bool check_unique(const kw_outliner *o, const kw_mlir_op *duplicate, kw_diag *diag)
{
    bool may_split = o->file->parts.count > 1 && !o->options->split_input_file;
    return !duplicate ||
           kw_mlir_fail(o->file, duplicate->at, diag, KW_INVALID_MODEL, "@%s is defined twice%s",
                        kw_mlir_word(kw_mlir_get(duplicate, "sym_name")),
                        may_split ? "; use --split-input-file if the file's parts are separate"
                                  : "");
}

/* Every anchor takes a number, even if its kernel equals an earlier one and so takes that name. */
static void name_kernels(kw_outliner *o, kw_outlined_function *function, const char *stem,
                         kw_map *symbols)
{
    kw_arena *scratch = kw_arena_child(o->arena);
    kw_map known = {.arena = scratch};
    kw_text key = {.arena = scratch};
    int number = 0;
    KW_EACH (item, function->kernels) {
        kw_outlined *kernel = *item;
        do
            kernel->name = kw_format(o->arena, "%s__part_%d", stem, number++);
        while (kw_map_get_name(symbols, kernel->name));
        key.size = 0;
        kw_outline_key(o, kernel, &key);
        const char *equal = kw_map_get_bytes(&known, key.data, key.size);
        kernel->is_duplicate = equal;
        kernel->name = equal ? equal : kernel->name;
        kw_map_put_bytes(&known, key.data, key.size, kernel->name);
        kw_map_put_name(symbols, kernel->name, kernel);
    }
    kw_arena_destroy(scratch);
}

/* `end` is where the next operation after the module starts. */
static bool outline_module(kw_outliner *o, const kw_mlir_op *module, const char *end,
                           kw_map *symbols, function_list *functions, kw_diag *diag)
{
    kw_map own = {.arena = o->arena};
    const kw_mlir_op *duplicate = NULL;
    if (!symbols)
        add_symbols(symbols = &own, module, &duplicate);
    if (!check_unique(o, duplicate, diag))
        return false;
    const kw_mlir_block *body = kw_mlir_body(module, 0);
    for (const kw_mlir_op *op = body ? body->first : NULL; op; op = op->next) {
        kw_outlined_function function = {.op = op, .end = op->next ? op->next->at : end};
        if (kw_mlir_is(op, "builtin.module") &&
            !outline_module(o, op, function.end, NULL, functions, diag))
            return false;
        const char *name = kw_mlir_word(kw_mlir_get(op, "sym_name"));
        if (!kw_mlir_is(op, "func.func") || !name || op->result_count ||
            kw_mlir_get(op, o->options->tag))
            continue;
        kw_outline_gather(o, &function);
        name_kernels(o, &function, name, symbols);
        if (function.kernels.count)
            KW_PUSH(o->arena, *functions, function);
    }
    return true;
}

bool kw_outline(kw_arena *arena, kw_bytes content, const char *name,
                const kw_outline_options *options, kw_text *out, kw_diag *diag)
{
    const kw_mlir_file *file = kw_mlir_read_for_editing(arena, content, name, diag);
    if (!file)
        return false;
    kw_outliner o = {arena, file, options, KW_ARRAY(arena, kw_outline_note, file->value_count), 0};

    /* Unless the file is split, what stands at its top shares one table of symbols. */
    kw_map shared = {.arena = arena};
    const kw_mlir_op *duplicate = NULL;
    for (int i = 0; i < file->parts.count && !options->split_input_file; i++) {
        if (file->modules.items[i]->is_implicit)
            add_symbols(&shared, file->modules.items[i], &duplicate);
    }
    if (!check_unique(&o, duplicate, diag))
        return false;

    for (int i = 0; i < file->parts.count; i++) {
        const kw_mlir_op *module = file->modules.items[i];
        kw_mlir_span part = file->parts.items[i];
        bool is_shared = !options->split_input_file && module->is_implicit;
        function_list functions = {0};
        if (!outline_module(&o, module, part.end, is_shared ? &shared : NULL, &functions, diag))
            return false;
        kw_print(out, "%s", i && options->split_input_file ? "// -----\n" : "");
        kw_outline_write(&o, part, functions.items, functions.count, out);
    }
    return true;
}

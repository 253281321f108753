/* Prints the outlined file. Operations are copied from the text as they were spelled, so the output
 * is of the input's era. Comments are dropped, and the values of a changed function are renumbered.
 */
#include "import/mlir/partition/kernel.h"
#include "import/mlir/syntax/scan.h"

typedef struct writer {
    kw_outliner *o;
    kw_text *out;
    const kw_mlir_op *function; /* the changed one that is being printed, or NULL */
    int arguments, results;     /* named so far */
} writer;

static void put(writer *w, const char *start, const char *end)
{
    kw_text_append(w->out, start, (size_t)(end - start));
}

/* Ends the line, unless it is empty. */
static void end_line(writer *w)
{
    kw_text *out = w->out;
    while (out->size && (out->data[out->size - 1] == ' ' || out->data[out->size - 1] == '\t'))
        out->size--;
    kw_print(out, "%s", out->size && out->data[out->size - 1] != '\n' ? "\n" : "");
}

static void start_line(writer *w, int indent)
{
    end_line(w);
    kw_print(w->out, "%*s", indent, "");
}

/* The white space with which the line being printed ends, if it has nothing else. */
static int indentation(const writer *w)
{
    const kw_text *out = w->out;
    size_t start = out->size;
    while (start && (out->data[start - 1] == ' ' || out->data[start - 1] == '\t'))
        start--;
    return !start || out->data[start - 1] == '\n' ? (int)(out->size - start) : 0;
}

/* Names the `index`th of `count` results that share the next number. */
static void name_result(writer *w, const kw_mlir_value *value, int index, int count)
{
    w->o->notes[value->id].name = count == 1 ? kw_format(w->o->arena, "%%%d", w->results)
                                             : kw_format(w->o->arena, "%%%d#%d", w->results, index);
    w->results += index + 1 == count;
}

static const char *name_argument(writer *w, const kw_mlir_value *value)
{
    return w->o->notes[value->id].name = kw_format(w->o->arena, "%%arg%d", w->arguments++);
}

static const kw_mlir_mention *first_mention(const kw_mlir_file *file, const char *at)
{
    int low = 0;
    for (int high = file->mentions.count; low < high;) {
        int middle = low + (high - low) / 2;
        if (file->mentions.items[middle].span.start < at)
            low = middle + 1;
        else
            high = middle;
    }
    return low < file->mentions.count && file->mentions.items[low].span.start == at
               ? &file->mentions.items[low]
               : NULL;
}

/* Prints the name at `at`, and returns its end. */
static const char *copy_name(writer *w, const char *at)
{
    const kw_mlir_file *file = w->o->file;
    const kw_mlir_mention *mention = w->function ? first_mention(file, at) : NULL;
    if (!mention) {
        put(w, at, at + 1);
        return at + 1;
    }
    const kw_mlir_value *value = mention->value;
    if (!value) {
        kw_print(w->out, "%%local_");
        put(w, at + 1, mention->span.end);
        return mention->span.end;
    }
    if (mention->defined && value->index < 0)
        name_argument(w, value);
    for (int i = 0; i < mention->defined && value->index >= 0; i++)
        name_result(w, value - i, i, mention->defined);
    const char *name = w->o->notes[value->id].name;
    put(w, name, name + strcspn(name, mention->defined ? "#" : ""));
    /* One name may be an argument of several regions. */
    for (mention++; mention <= &KW_LAST(file->mentions) && mention->span.start == at; mention++)
        w->o->notes[mention->value ? mention->value->id : value->id].name = name;
    return mention[-1].span.end;
}

static void copy(writer *w, const char *at, const char *end)
{
    while (at < end) {
        const char *next = at;
        while (next < end && *next != '"' && *next != '%' && *next != '/' && *next != '\n' &&
               *next != '\r')
            next++;
        if (next > at) {
            put(w, at, next);
        } else if (*at == '%') {
            next = copy_name(w, at);
        } else if (*at == '\n' || *at == '\r') {
            end_line(w);
            next++;
        } else if (kw_mlir_starts(at, end, "//")) {
            next = kw_mlir_scan_line(at, end);
        } else {
            next = *at == '"' ? kw_mlir_scan_string(at, end) : NULL;
            next = next ? next : at + 1;
            put(w, at, next);
        }
        at = next;
    }
}

static void print_values(writer *w, const kw_mlir_values *values)
{
    for (int i = 0; i < values->count; i++)
        kw_print(w->out, "%s%s", i ? ", " : "", w->o->notes[values->items[i]->id].name);
}

static void print_types(writer *w, const kw_mlir_values *values)
{
    for (int i = 0; i < values->count; i++)
        kw_print(w->out, "%s%s", i ? ", " : "", values->items[i]->type->text);
}

static void print_result_types(writer *w, const kw_mlir_values *results)
{
    bool is_bare = results->count == 1 && results->items[0]->type->kind != KW_MLIR_TYPE_FUNCTION;
    kw_print(w->out, " -> %s", is_bare ? "" : "(");
    print_types(w, results);
    kw_print(w->out, "%s", is_bare ? "" : ")");
}

static void print_signature(writer *w, const kw_mlir_values *inputs, const kw_mlir_values *results)
{
    kw_print(w->out, "(");
    print_types(w, inputs);
    kw_print(w->out, ")");
    print_result_types(w, results);
}

static void print_location(writer *w, const kw_outlined *kernel)
{
    const kw_mlir_details *details = kw_mlir_details_of(kernel->anchor);
    if (!details || !details->location)
        return;
    const char *end = kernel->anchor->next->at;
    kw_print(w->out, " ");
    copy(w, details->location,
         kw_mlir_scan_group(kw_mlir_scan_blank(details->location + strlen("loc"), end), end));
}

/* How the function's name was written: func.func, func or builtin.func. */
static kw_mlir_span function_keyword(const writer *w)
{
    const kw_mlir_file *file = w->o->file;
    const char *start = w->function->at + w->function->is_generic;
    return (kw_mlir_span){start, kw_mlir_scan_word(start, file->text + file->size)};
}

/* The dialect of `call` and `return`. */
static const char *dialect(const writer *w)
{
    return kw_mlir_span_is(function_keyword(w), "func.func") ? "func" : "std";
}

static bool has_properties(const writer *w)
{
    return kw_mlir_details_of(w->function)->properties;
}

/* What name_result is about to call `count` results. */
static void print_definition(writer *w, int count)
{
    if (count == 1)
        kw_print(w->out, "%%%d = ", w->results);
    else if (count)
        kw_print(w->out, "%%%d:%d = ", w->results, count);
}

static void print_call(writer *w, const kw_outlined *kernel)
{
    int count = kernel->results.count;
    print_definition(w, count);
    if (w->function->is_generic) {
        kw_print(w->out, "\"%s.call\"(", dialect(w));
        print_values(w, &kernel->parameters);
        kw_print(w->out, ") %s{callee = @", has_properties(w) ? "<" : "");
        kw_mlir_print_name(w->out, kernel->name);
        kw_print(w->out, "}%s : ", has_properties(w) ? ">" : "");
    } else {
        /* Only directly within a function is func the default dialect. */
        bool is_qualified = kernel->is_nested && !strcmp(dialect(w), "func");
        kw_print(w->out, "%scall @", is_qualified ? "func." : "");
        kw_mlir_print_name(w->out, kernel->name);
        kw_print(w->out, "(");
        print_values(w, &kernel->parameters);
        kw_print(w->out, ") : ");
    }
    print_signature(w, &kernel->parameters, &kernel->results);
    print_location(w, kernel);
    for (int i = 0; i < count; i++)
        name_result(w, kernel->results.items[i], i, count);
}

static void print_parameters(writer *w, const kw_outlined *kernel)
{
    kw_print(w->out, "(");
    for (int i = 0; i < kernel->parameters.count; i++) {
        const kw_mlir_value *value = kernel->parameters.items[i];
        kw_print(w->out, "%s%s: %s", i ? ", " : "", name_argument(w, value), value->type->text);
    }
    kw_print(w->out, ")");
}

static void print_body(writer *w, const kw_outlined *kernel, int indent)
{
    KW_EACH (op, kernel->body) {
        start_line(w, indent + 2);
        int unnamed = *(*op)->at == '%' ? 0 : (*op)->result_count;
        print_definition(w, unnamed);
        for (int i = 0; i < unnamed; i++)
            name_result(w, kw_mlir_result(*op, i), i, unnamed);
        copy(w, (*op)->at, (*op)->next->at);
    }
    start_line(w, indent + 2);
    if (w->function->is_generic) {
        kw_print(w->out, "\"%s.return\"(", dialect(w));
        print_values(w, &kernel->results);
        kw_print(w->out, ") : ");
        print_signature(w, &kernel->results, &(kw_mlir_values){0});
    } else {
        kw_print(w->out, "return%s", kernel->results.count ? " " : "");
        print_values(w, &kernel->results);
        kw_print(w->out, "%s", kernel->results.count ? " : " : "");
        print_types(w, &kernel->results);
    }
    print_location(w, kernel);
    start_line(w, indent);
}

static void print_custom_kernel(writer *w, const kw_outlined *kernel, int indent)
{
    put(w, function_keyword(w).start, function_keyword(w).end);
    kw_print(w->out, " private @");
    kw_mlir_print_name(w->out, kernel->name);
    print_parameters(w, kernel);
    if (kernel->results.count)
        print_result_types(w, &kernel->results);
    kw_print(w->out, " attributes {");
    kw_mlir_print_name(w->out, w->o->options->tag);
    kw_print(w->out, "} {");
    print_body(w, kernel, indent);
    kw_print(w->out, "}");
}

static void print_symbol_attributes(writer *w, const kw_outlined *kernel)
{
    kw_print(w->out, "%s = ", kw_mlir_get(w->function, "type") ? "type" : "function_type");
    print_signature(w, &kernel->parameters, &kernel->results);
    kw_print(w->out, ", sym_name = ");
    kw_mlir_print_string(w->out, kernel->name);
    kw_print(w->out, ", sym_visibility = \"private\"");
}

static void print_generic_kernel(writer *w, const kw_outlined *kernel, int indent)
{
    kw_print(w->out, "\"");
    put(w, function_keyword(w).start, function_keyword(w).end);
    kw_print(w->out, "\"() ");
    if (has_properties(w)) {
        kw_print(w->out, "<{");
        print_symbol_attributes(w, kernel);
        kw_print(w->out, "}> ");
    }
    kw_print(w->out, "({\n%*s^bb0", indent, "");
    print_parameters(w, kernel);
    kw_print(w->out, ":");
    print_body(w, kernel, indent);
    kw_print(w->out, "}) {");
    if (!has_properties(w)) {
        print_symbol_attributes(w, kernel);
        kw_print(w->out, ", ");
    }
    kw_mlir_print_name(w->out, w->o->options->tag);
    kw_print(w->out, "} : () -> ()");
}

/* Prints a function's kernels, and the function up to its last edit, which it returns. */
static const char *print_function(writer *w, const kw_outlined_function *function)
{
    int indent = indentation(w);
    w->function = function->op;
    KW_EACH (kernel, function->kernels) {
        if ((*kernel)->is_duplicate)
            continue;
        w->arguments = w->results = 0;
        start_line(w, indent);
        (function->op->is_generic ? print_generic_kernel : print_custom_kernel)(w, *kernel, indent);
        print_location(w, *kernel);
    }
    start_line(w, indent);
    w->arguments = w->results = 0;
    const char *at = function->op->at;
    KW_EACH (edit, function->edits) {
        copy(w, at, edit->op->at);
        at = edit->op->next->at;
        if (edit->call) {
            int call_indent = indentation(w);
            print_call(w, edit->call);
            start_line(w, call_indent);
        }
    }
    return at;
}

void kw_outline_write(kw_outliner *o, kw_mlir_span part, const kw_outlined_function *functions,
                      int count, kw_text *out)
{
    writer w = {.o = o, .out = out};
    const char *at = part.start;
    for (int i = 0; i < count; i++) {
        copy(&w, at, functions[i].op->at);
        at = print_function(&w, &functions[i]);
        copy(&w, at, functions[i].end);
        at = functions[i].end;
        w.function = NULL;
    }
    copy(&w, at, part.end);
    end_line(&w);
}

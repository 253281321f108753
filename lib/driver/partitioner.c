/* The public interface to outlining. */
#include "driver/foreign.h"
#include "import/mlir/partition/outline.h"
#include "import/mlir/syntax/scan.h"

enum {
    ROLE_COUNT = KW_PARTITION_TRAILING + 1
};

struct kw_partitioner {
    kw_arena *arena;
    kw_arena *result; /* holds the last run's text */
    kw_outline_options options;
    kw_partition_predicate predicates[ROLE_COUNT];
    void *states[ROLE_COUNT];
};

struct kw_operation {
    const kw_mlir_op *op;
    kw_arena *arena;
};

typedef struct request {
    kw_partitioner *partitioner;
    kw_arena *arena, *scratch;
    const char *name, *value; /* of an option */
    const char *path;         /* NULL for text in memory */
    kw_bytes content;
    const char *result;
    kw_diag diag;
} request;

static bool create(void *state)
{
    request *r = state;
    r->partitioner = KW_NEW(r->arena, kw_partitioner);
    r->partitioner->arena = r->arena;
    r->partitioner->options.tag = "kernel";
    return true;
}

kw_status kw_partitioner_create(kw_partitioner **out_partitioner)
{
    if (!out_partitioner)
        return kw_reject(KW_INVALID_ARGUMENT, "kw_partitioner_create: the argument is NULL");
    request r = {.arena = kw_arena_create()};
    bool ok = r.arena && kw_protect(&r.diag, create, &r);
    *out_partitioner = r.partitioner;
    if (ok)
        return KW_OK;
    kw_arena_destroy(r.arena);
    return kw_reject(KW_OUT_OF_MEMORY, "out of memory");
}

void kw_partitioner_destroy(kw_partitioner *partitioner)
{
    if (!partitioner)
        return;
    kw_arena_destroy(partitioner->result);
    kw_arena_destroy(partitioner->arena);
}

static bool set_anchors(request *r, kw_outline_options *options)
{
    kw_arena *arena = r->partitioner->arena;
    kw_outline_options changed = {0};
    for (const char *at = r->value; *(at += strspn(at, ", "));) {
        size_t size = strcspn(at, ", ");
        if (!memchr(at, '.', size))
            return kw_fail(&r->diag, KW_INVALID_ARGUMENT, NULL,
                           "anchor-ops: '%.*s' lacks its dialect; write it as in tosa.conv2d",
                           (int)size, at);
        KW_PUSH(arena, changed.anchors, kw_strndup(arena, at, size));
        at += size;
    }
    options->anchors = changed.anchors;
    return true;
}

static bool set_tag(request *r, kw_outline_options *options)
{
    static const char *const taken[] = {"",         "arg_attrs",      "function_type", "res_attrs",
                                        "sym_name", "sym_visibility", "type"};
    for (int i = 0; i < KW_COUNT(taken); i++) {
        if (!strcmp(r->value, taken[i]))
            return kw_fail(&r->diag, KW_INVALID_ARGUMENT, NULL,
                           "partition-tag: '%s' cannot mark a function; choose another name",
                           r->value);
    }
    options->tag = kw_strdup(r->partitioner->arena, r->value);
    return true;
}

static bool set_switch(request *r, bool *out_value)
{
    if (strcmp(r->value, "true") && strcmp(r->value, "false"))
        return kw_fail(&r->diag, KW_INVALID_ARGUMENT, NULL, "%s takes true or false, not '%s'",
                       r->name, r->value);
    *out_value = !strcmp(r->value, "true");
    return true;
}

static bool set(void *state)
{
    request *r = state;
    kw_outline_options *options = &r->partitioner->options;
    if (!strcmp(r->name, "anchor-ops"))
        return set_anchors(r, options);
    if (!strcmp(r->name, "partition-tag"))
        return set_tag(r, options);
    if (!strcmp(r->name, "trailing-only"))
        return set_switch(r, &options->trailing_only);
    if (!strcmp(r->name, "split-input-file"))
        return set_switch(r, &options->split_input_file);
    return kw_fail(&r->diag, KW_INVALID_ARGUMENT, NULL,
                   "there is no option '%s'; the partitioner has anchor-ops, partition-tag, "
                   "trailing-only and split-input-file",
                   r->name);
}

kw_status kw_partitioner_set(kw_partitioner *partitioner, const char *name, const char *value)
{
    if (!partitioner || !name || !value)
        return kw_reject(KW_INVALID_ARGUMENT, "kw_partitioner_set: an argument is NULL");
    request r = {partitioner, .name = name, .value = value};
    kw_protect(&r.diag, set, &r);
    return kw_diag_publish(&r.diag);
}

kw_status kw_partitioner_set_predicate(kw_partitioner *partitioner, kw_partition_role role,
                                       kw_partition_predicate predicate, void *state)
{
    if (!partitioner || (unsigned)role >= ROLE_COUNT)
        return kw_reject(
            KW_INVALID_ARGUMENT,
            "kw_partitioner_set_predicate: the partitioner is NULL or the role unknown");
    partitioner->predicates[role] = predicate;
    partitioner->states[role] = state;
    return KW_OK;
}

static bool decide(void *state, kw_partition_role role, const kw_mlir_op *op, bool by_default)
{
    const request *r = state;
    kw_partition_predicate predicate = r->partitioner->predicates[role];
    return predicate ? predicate(&(kw_operation){op, r->scratch}, by_default,
                                 r->partitioner->states[role])
                     : by_default;
}

static bool outline(void *state)
{
    request *r = state;
    r->scratch = kw_arena_child(r->arena);
    if (r->path && !kw_map_file(r->scratch, r->path, &r->content, &r->diag))
        return false;
    const char *name = r->path ? r->path : "text";
    if (r->content.size && !kw_check_not_foreign(r->content, name, &r->diag))
        return false;
    if (r->content.size && !kw_mlir_is_text(r->content) &&
        memchr(r->content.data, 0, r->content.size))
        return kw_fail(&r->diag, KW_INVALID_MODEL, name,
                       "this is not MLIR text in UTF-8, which is all that can be partitioned");
    kw_outline_options options = r->partitioner->options;
    options.decide = decide;
    options.state = r;
    kw_text text = {.arena = r->scratch};
    if (!kw_outline(r->scratch, r->content, name, &options, &text, &r->diag))
        return false;
    r->result = kw_strndup(r->arena, text.data, text.size);
    kw_arena_destroy(r->scratch);
    return true;
}

static kw_status run(request *r, const char **out_text)
{
    *out_text = NULL;
    if (!(r->arena = kw_arena_create()))
        return kw_reject(KW_OUT_OF_MEMORY, "out of memory");
    bool ok = kw_protect(&r->diag, outline, r);
    /* Only now, since the last result may be this run's input. */
    kw_arena_destroy(r->partitioner->result);
    r->partitioner->result = ok ? r->arena : NULL;
    if (ok)
        *out_text = r->result;
    else
        kw_arena_destroy(r->arena);
    return kw_diag_publish(&r->diag);
}

kw_status kw_partitioner_run(kw_partitioner *partitioner, const char *path, const char **out_text)
{
    if (!partitioner || !path || !out_text)
        return kw_reject(KW_INVALID_ARGUMENT, "kw_partitioner_run: an argument is NULL");
    return run(&(request){partitioner, .path = path}, out_text);
}

kw_status kw_partitioner_run_memory(kw_partitioner *partitioner, const char *text, size_t size,
                                    const char **out_text)
{
    if (!partitioner || !text || !out_text)
        return kw_reject(KW_INVALID_ARGUMENT, "kw_partitioner_run_memory: an argument is NULL");
    return run(&(request){partitioner, .content = {text, size}}, out_text);
}

const char *kw_operation_name(const kw_operation *operation)
{
    return operation ? operation->op->name : NULL;
}

const char *kw_operation_operand_type(const kw_operation *operation, int index)
{
    bool exists = operation && index >= 0 && index < operation->op->operand_count;
    return exists ? operation->op->operands[index]->type->text : NULL;
}

const char *kw_operation_result_type(const kw_operation *operation, int index)
{
    bool exists = operation && index >= 0 && index < operation->op->result_count;
    return exists ? kw_mlir_result(operation->op, index)->type->text : NULL;
}

typedef struct printing {
    const kw_mlir_attribute *attribute;
    kw_text text;
} printing;

static bool print_attribute(void *state)
{
    printing *p = state;
    kw_mlir_print_attribute(&p->text, p->attribute);
    return true;
}

const char *kw_operation_attribute(const kw_operation *operation, const char *name)
{
    if (!operation || !name)
        return NULL;
    printing p = {kw_mlir_get(operation->op, name), {.arena = operation->arena}};
    /* Running out of memory must not unwind through the caller's predicate. */
    kw_diag diag;
    diag.status = KW_OK;
    return p.attribute && kw_protect(&diag, print_attribute, &p) ? kw_text_string(&p.text) : NULL;
}

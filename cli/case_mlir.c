/* MLIR files that check themselves. Lines of `// -----` split one into modules, and each function
 * that takes no inputs is run. */
#include "case.h"

typedef struct checking {
    const char *path;
    kw_tolerances tolerance;
    int expectations;
    kw_diag *verdict; /* the first failure, else the first thing that is unsupported */
} checking;

static void record(checking *c, const kw_diag *diag)
{
    if (c->verdict->status == KW_OK || (c->verdict->status == KW_UNSUPPORTED &&
                                        diag->status != KW_OK && diag->status != KW_UNSUPPORTED))
        *c->verdict = *diag;
}

static bool check_expectations(checking *c, kwc_session *session)
{
    kwc_call *call = session->call;
    KW_EACH (expectation, session->model->import.expectations) {
        DLTensor actual, expected;
        if (expectation->expected < 0)
            continue;
        if (!session->context && !(kwc_bind_inputs(session, false) && kwc_compile(session) &&
                                   kwc_set_inputs(session) && kwc_run(session)))
            return false;
        if (!kwc_output(session, expectation->actual, &actual) ||
            !kwc_output(session, expectation->expected, &expected))
            return false;
        bool is_exact = expectation->is_exact;
        const char *difference = kwc_compare(call->arena, &actual, &expected,
                                             is_exact ? (kw_tolerances){0, 0} : c->tolerance);
        if (difference)
            return kw_fail(call->diag, KW_INVALID_VALUE, expectation->location, "%s", difference);
        c->expectations++;
    }
    return true;
}

/* With `function` NULL, the one that the user named, or else each of the part's. */
static void check_function(checking *c, const kwc_call *parent, kw_bytes part, const char *function)
{
    kwc_call call = *parent;
    call.arena = kw_arena_child(parent->arena);
    call.diag = KW_NEW(call.arena, kw_diag);
    kwc_session session = {.call = &call, .path = c->path, .options = kwc_options(&call)};
    bool loaded =
        session.options &&
        (!function || kwc_check(&call, kw_options_set(session.options, "function", function))) &&
        kwc_load(&session, part);
    bool is_named = kwc_value(parent, "function");
    bool is_elsewhere = is_named && call.diag->status == KW_INVALID_ARGUMENT;
    if (!function && !is_named && session.model && session.model->import.functions.count) {
        KW_EACH (name, session.model->import.functions)
            check_function(c, parent, part, *name);
    } else if (!is_elsewhere && !kw_model_input_count(session.model) &&
               !(loaded && check_expectations(c, &session))) {
        if (function)
            kw_diag_prefix(call.diag, kw_format(call.arena, "@%s", function));
        record(c, call.diag);
    }
    kw_arena_destroy(call.arena);
}

static const char *next_line(const char *at, const char *end)
{
    while (at < end && *at != '\n' && *at != '\r')
        at++;
    at += at < end && *at == '\r';
    return at + (at < end && *at == '\n');
}

/* What a line holds, without the white space around it. */
static kw_bytes trimmed(const char *start, const char *end)
{
    while (start < end && *start && strchr(" \t\r\n", *start))
        start++;
    while (start < end && end[-1] && strchr(" \t\r\n", end[-1]))
        end--;
    return (kw_bytes){start, (size_t)(end - start)};
}

static bool starts_with(kw_bytes line, const char *prefix)
{
    return line.size >= strlen(prefix) && !memcmp(line.data, prefix, strlen(prefix));
}

bool kwc_test_self_checking(kwc_call *call, const char *path, kw_tolerances tolerance)
{
    static const char marker[] = "// -----";
    checking c = {path, tolerance, 0, call->diag};
    kw_bytes content;
    if (!kw_map_file(call->arena, path, &content, call->diag) ||
        !kw_check_not_foreign(content, path, call->diag))
        return false;
    kw_text part = {.arena = call->arena};
    bool has_code = false;
    size_t lines = 0;
    const char *at = content.data, *end = at + content.size;
    for (at += starts_with(content, "\xef\xbb\xbf") ? 3 : 0; at < end;) {
        const char *next = next_line(at, end);
        kw_bytes line = trimmed(at, next);
        bool splits = line.size == sizeof marker - 1 && starts_with(line, marker);
        has_code |= line.size && !starts_with(line, "//");
        kw_text_append(&part, at, (size_t)(next - at));
        lines++;
        at = next;
        if (!splits && at < end)
            continue;
        if (has_code)
            check_function(&c, call, (kw_bytes){part.data, part.size}, NULL);
        /* Empty lines stand for the parts before, so that messages have the file's line numbers. */
        memset(part.data, '\n', lines);
        part.size = lines;
        has_code = false;
    }
    return call->diag->status == KW_OK &&
           (c.expectations || kw_fail(call->diag, KW_UNSUPPORTED, NULL,
                                      "there is nothing to check: no function without inputs has "
                                      "a check.expect_* operation"));
}

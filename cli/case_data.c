/* Cases in the layout of the ONNX model zoo. */
#include "case.h"

#include <unistd.h>

/* Fills in the tolerances that the user has not given. */
static bool read_tolerance(kwc_call *call, const char *path, kw_tolerances *tolerance)
{
    kw_bytes content;
    if (access(path, F_OK))
        return true;
    if (!kw_map_file(call->arena, path, &content, call->diag))
        return false;
    const cJSON *json = kw_parse_json(call->arena, content);
    if (!cJSON_IsObject(json))
        return kw_fail(call->diag, KW_INVALID_ARGUMENT, path, "this is not a JSON object");
    const char *const keys[] = {"rtol", "atol"};
    double *const fields[] = {&tolerance->relative, &tolerance->absolute};
    for (int i = 0; i < KW_COUNT(keys); i++) {
        const cJSON *item = cJSON_GetObjectItemCaseSensitive(json, keys[i]);
        if (item && !(cJSON_IsNumber(item) && item->valuedouble >= 0))
            return kw_fail(call->diag, KW_INVALID_ARGUMENT, path,
                           "'%s' must be a number that is not negative", keys[i]);
        if (item && *fields[i] < 0)
            *fields[i] = item->valuedouble;
    }
    return true;
}

static bool run_with_given(kwc_session *session)
{
    return kwc_bind_inputs(session, false) && (session->context || kwc_compile(session)) &&
           kwc_set_inputs(session) && kwc_run(session);
}

/* One compilation serves every data set, unless the model was loaded for the value of an input. */
static bool run_data_set(kwc_session *session)
{
    if (session->context && run_with_given(session))
        return true;
    session->call->diag->status = KW_OK;
    session->context = NULL;
    return kwc_load(session, (kw_bytes){0}) && run_with_given(session);
}

/* An expected value that is stored wider is rounded as the result was. */
static DLTensor as_bf16(kwc_call *call, DLTensor tensor)
{
    kwc_restore_bf16(call, &tensor);
    return kwc_element_type(&tensor) == KW_F32 ? kwc_convert(call, &tensor, KW_BF16) : tensor;
}

static bool check_outputs(kwc_session *session, const char *set, kw_tolerances tolerance)
{
    kwc_call *call = session->call;
    kwc_tensors expected;
    if (!kwc_read_numbered(call, set, "output", &expected))
        return false;
    int count = kw_model_output_count(session->model);
    /* The last outputs, if they only update inputs, may go without expected values. */
    while (count > expected.count && session->model->graph->outputs.items[count - 1].updates >= 0)
        count--;
    if (!expected.count || expected.count != count)
        return kw_fail(call->diag, KW_INVALID_ARGUMENT, set,
                       "it has %d files output_K.pb or output_K.npy for the model's %d outputs",
                       expected.count, count);
    const int *places = kwc_match(session, &expected, false);
    for (int i = 0; places && i < count; i++) {
        DLTensor actual, *wanted = &expected.items[i].tensor;
        if (!kwc_output(session, places[i], &actual))
            return false;
        if (kwc_element_type(&actual) == KW_BF16)
            *wanted = as_bf16(call, *wanted);
        const char *difference = kwc_compare(call->arena, &actual, wanted, tolerance);
        if (difference)
            return kw_fail(call->diag, KW_INVALID_VALUE, strrchr(set, '/') + 1, "output '%s': %s",
                           kw_model_output_name(session->model, places[i]), difference);
    }
    return places;
}

bool kwc_test_data_sets(kwc_call *call, const char *model, const kwc_names *sets,
                        kw_tolerances tolerance)
{
    kwc_session session = {.call = call, .path = model};
    const char *folder = kw_folder_of(call->arena, model);
    if (!sets->count)
        return kw_fail(call->diag, KW_UNSUPPORTED, NULL,
                       "there is nothing to check: no test_data_set_N folder is beside the model");
    if (!read_tolerance(call, kwc_join(call->arena, folder, "data.json"), &tolerance))
        return false;
    KW_EACH (name, *sets) {
        const char *set = kwc_join(call->arena, folder, *name);
        if (!kwc_read_numbered(call, set, "input", &session.given)) {
            /* What is wrong with the model says more than that its data cannot be read. */
            kw_diag unreadable = *call->diag;
            call->diag->status = KW_OK;
            session.given.count = 0;
            if (!kwc_load(&session, (kw_bytes){0}) && call->diag->status == KW_UNSUPPORTED)
                return false;
            *call->diag = unreadable;
            return false;
        }
        if (!run_data_set(&session) || !check_outputs(&session, set, tolerance))
            return false;
    }
    return true;
}

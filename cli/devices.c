/* kwc devices */
#include "json.h"

#include <stdio.h>

typedef struct inventory {
    const kw_target *host;
    KW_VEC(const char *) features;
    const kw_opencl_device *devices;
    int count, best; /* -1 if none can be used */
    kw_diag absence; /* why there is no device */
} inventory;

static void print_text(const inventory *v)
{
    printf("cpu: %s (%s), %d cores, %d-bit vectors\n  features:", v->host->cpu, v->host->triple,
           kw_available_cores(), 8 * v->host->machine.vector_bytes);
    KW_EACH (feature, v->features)
        printf(" %s", *feature);
    printf("\n");
    if (!v->count)
        printf("opencl: %s\n", v->absence.message);
    for (int i = 0; i < v->count; i++) {
        const kw_opencl_device *device = &v->devices[i];
        printf("opencl %d: %s (%s)%s\n", i, device->name, device->platform,
               i == v->best ? ", the default" : "");
        if (device->unusable)
            printf("  cannot be used: %s\n", device->unusable);
        else
            printf("  %d compute units, workgroups of up to %d, %" PRId64
                   " KiB of local memory%s\n",
                   device->compute_units, device->max_workgroup_size, device->local_bytes / 1024,
                   device->has_f64 ? "" : ", no f64");
    }
}

static void print_json(const inventory *v)
{
    kwc_json json = {0};
    kwc_json_open(&json, NULL, '{');
    kwc_json_open(&json, "cpu", '{');
    kwc_json_text(&json, "name", v->host->cpu);
    kwc_json_text(&json, "triple", v->host->triple);
    kwc_json_number(&json, "cores", kw_available_cores());
    kwc_json_texts(&json, "features", v->features.items, v->features.count);
    kwc_json_close(&json, '}');
    kwc_json_open(&json, "opencl", '[');
    for (int i = 0; i < v->count; i++) {
        kwc_json_open(&json, NULL, '{');
        kwc_json_text(&json, "name", v->devices[i].name);
        kwc_json_text(&json, "platform", v->devices[i].platform);
        kwc_json_text(&json, "unusable", v->devices[i].unusable);
        kwc_json_close(&json, '}');
    }
    kwc_json_close(&json, ']');
    kwc_json_close(&json, '}');
}

static int devices(kwc_call *call)
{
    inventory v = {.host = kw_cpu_target(call->arena, NULL, NULL, call->diag), .best = -1};
    if (!v.host)
        return KWC_SYSTEM_FAILED;
    for (const char *at = strchr(v.host->features, '+'); at; at = strchr(at + 1, '+'))
        KW_PUSH(call->arena, v.features, kw_strndup(call->arena, at + 1, strcspn(at + 1, ",")));
    if (kw_opencl_devices(&v.devices, &v.count, &v.absence) &&
        !kw_opencl_select(&v.best, &v.absence))
        v.best = -1;
    (kwc_switch(call, "json") ? print_json : print_text)(&v);
    return KWC_SUCCESS;
}

const kwc_command kwc_devices_command = {
    .name = "devices",
    .summary = "list the CPU's features and each OpenCL device",
    .examples = {"devices", "devices --json"},
    .flags = {kwc_json_flags},
    .run = devices,
};

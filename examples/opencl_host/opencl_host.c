/* Runs a model from its manifest, with OpenCL and a JSON parser and nothing of Kernelwright's.
 * docs/manifest.md describes the format.
 *
 *     kwc compile model.onnx --emit spirv -o model.spv
 *     cc opencl_host.c -lOpenCL -lcjson -o opencl_host
 *     ./opencl_host model.json [DIMENSION=SIZE...] INPUT.bin... OUTPUT.bin...
 *
 * Tensors are raw row-major files, in the model's order. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <cjson/cJSON.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    GROUPS_WITH_SCRATCH = 64
};

typedef struct memory {
    cl_mem handle;
    size_t size;
} memory;

static const cJSON *manifest;
static int64_t *symbols;
static memory *memories, scratch; /* one for each slot, and then one for each buffer */
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_program program;

static void require(bool condition, const char *format, ...)
{
    if (condition)
        return;
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    exit(1);
}

static void check(cl_int status)
{
    require(status == CL_SUCCESS, "OpenCL failed with error %d", status);
}

static void *allocate(size_t size)
{
    void *block = calloc(size + 1, 1);
    require(block, "out of memory");
    return block;
}

static char *read_file(const char *path, size_t *out_size)
{
    FILE *file = fopen(path, "rb");
    require(file && !fseek(file, 0, SEEK_END), "cannot read %s", path);
    *out_size = (size_t)ftell(file);
    char *content = allocate(*out_size);
    require(!fseek(file, 0, SEEK_SET) && fread(content, 1, *out_size, file) == *out_size,
            "cannot read %s", path);
    fclose(file);
    return content;
}

static char *read_beside(const char *manifest_path, const char *name, size_t *out_size)
{
    const char *slash = strrchr(manifest_path, '/');
    char path[4096];
    snprintf(path, sizeof path, "%.*s%s", slash ? (int)(slash - manifest_path) + 1 : 0,
             manifest_path, name);
    return read_file(path, out_size);
}

static const cJSON *field(const cJSON *object, const char *key)
{
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

static const char *text(const cJSON *object, const char *key)
{
    return cJSON_IsString(field(object, key)) ? field(object, key)->valuestring : "";
}

static bool is_kind(const cJSON *object, const char *kind)
{
    return !strcmp(text(object, "kind"), kind);
}

static const cJSON *item(const char *list, int64_t index)
{
    return cJSON_GetArrayItem(field(manifest, list), (int)index);
}

static int count(const char *list)
{
    return cJSON_GetArraySize(field(manifest, list));
}

static int64_t apply(const char *operation, int64_t a, int64_t b)
{
    int64_t quotient = b ? a / b : 0, remainder = b ? a % b : 0;
    bool rounded_up = remainder && (remainder < 0) != (b < 0);
    const struct {
        const char *name;
        int64_t value;
    } results[] = {{"add", (int64_t)((uint64_t)a + (uint64_t)b)},
                   {"sub", (int64_t)((uint64_t)a - (uint64_t)b)},
                   {"mul", (int64_t)((uint64_t)a * (uint64_t)b)},
                   {"div", quotient},
                   {"rem", remainder},
                   {"floordiv", quotient - rounded_up},
                   {"mod", remainder + (rounded_up ? b : 0)},
                   {"min", a < b ? a : b},
                   {"max", a > b ? a : b},
                   {"and", a & b},
                   {"or", a | b},
                   {"xor", a ^ b},
                   {"lt", a < b},
                   {"le", a <= b},
                   {"eq", a == b}};
    for (size_t i = 0; i < sizeof results / sizeof *results; i++) {
        if (!strcmp(results[i].name, operation))
            return results[i].value;
    }
    require(false, "unknown operation %s", operation);
    return 0;
}

static int64_t evaluate(const cJSON *extent)
{
    require(extent, "the manifest lacks a number");
    if (cJSON_IsNumber(extent))
        return extent->valuedouble >= 0x1p63 ? INT64_MAX : (int64_t)extent->valuedouble;
    const char *operation = extent->child->valuestring;
    const cJSON *operand = extent->child->next;
    int64_t value = evaluate(operand);
    if (!strcmp(operation, "symbol"))
        return symbols[value];
    if (!strcmp(operation, "select"))
        return evaluate(value ? operand->next : operand->next->next);
    if (!strcmp(operation, "abs"))
        return llabs(value);
    while ((operand = operand->next))
        value = apply(operation, value, evaluate(operand));
    return value;
}

static int64_t number(const cJSON *object, const char *key)
{
    return evaluate(field(object, key));
}

static cl_mem reserve(memory *m, size_t size)
{
    if (m->handle && size <= m->size)
        return m->handle;
    cl_int status = m->handle ? clReleaseMemObject(m->handle) : CL_SUCCESS;
    *m = (memory){clCreateBuffer(context, CL_MEM_READ_WRITE, size ? size : 1, NULL, &status), size};
    check(status);
    return m->handle;
}

static size_t bytes_of(int64_t buffer)
{
    int64_t bytes = number(item("buffers", buffer), "bytes");
    require(bytes >= 0, "a computed size is negative");
    return (size_t)bytes;
}

/* A slot grows when a larger buffer is first written, by which time its old content is dead. */
static cl_mem handle_of(int64_t buffer, bool is_written)
{
    const cJSON *slot = field(item("buffers", buffer), "slot");
    memory *m = &memories[slot ? evaluate(slot) : number(manifest, "slots") + buffer];
    return reserve(m, is_written ? bytes_of(buffer) : 0);
}

static void upload(int64_t buffer, const void *content)
{
    if (bytes_of(buffer))
        check(clEnqueueWriteBuffer(queue, handle_of(buffer, true), CL_TRUE, 0, bytes_of(buffer),
                                   content, 0, NULL, NULL));
}

static void download(int64_t buffer, void *content)
{
    if (bytes_of(buffer))
        check(clEnqueueReadBuffer(queue, handle_of(buffer, false), CL_TRUE, 0, bytes_of(buffer),
                                  content, 0, NULL, NULL));
}

static int64_t read_integer(int64_t buffer)
{
    uint64_t value = 0, sign = UINT64_C(1) << (8 * bytes_of(buffer) - 1);
    download(buffer, &value);
    return (int64_t)(text(item("buffers", buffer), "dtype")[0] == 'i' ? (value ^ sign) - sign
                                                                      : value);
}

static void set_symbol(int64_t symbol, int64_t value)
{
    const cJSON *info = item("symbols", symbol);
    require(value >= number(info, "min") && value <= number(info, "max"), "%s cannot be %lld",
            text(info, "name"), (long long)value);
    symbols[symbol] = value;
}

static void dispatch(const cJSON *step)
{
    const cJSON *info = item("kernels", number(step, "kernel")), *argument;
    int64_t groups = number(info, "workgroups");
    cl_int status;
    cl_kernel kernel = clCreateKernel(program, text(info, "name"), &status);
    check(status);
    cl_uint index = 0;
    cJSON_ArrayForEach(argument, field(info, "arguments"))
    {
        cl_mem handle;
        if (is_kind(argument, "symbol")) {
            check(clSetKernelArg(kernel, index++, sizeof(int64_t),
                                 &symbols[number(argument, "symbol")]));
            continue;
        }
        if (is_kind(argument, "scratch")) {
            groups = groups < 0 ? 0 : groups < GROUPS_WITH_SCRATCH ? groups : GROUPS_WITH_SCRATCH;
            handle = reserve(&scratch, (size_t)(groups * number(argument, "bytes_per_workgroup")));
        } else {
            handle = handle_of(evaluate(cJSON_GetArrayItem(field(step, "buffers"), (int)index)),
                               cJSON_IsTrue(field(argument, "written")));
        }
        check(clSetKernelArg(kernel, index++, sizeof(cl_mem), &handle));
    }
    size_t local = (size_t)number(info, "workgroup_size"), global = local * (size_t)groups;
    if (groups > 0)
        check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL));
    clReleaseKernel(kernel);
}

static void bind(const cJSON *step)
{
    int size = cJSON_GetArraySize(field(step, "symbols"));
    int64_t *values = allocate((size_t)size * sizeof *values);
    for (int i = 0; i < size; i++)
        values[i] = evaluate(cJSON_GetArrayItem(field(step, "values"), i));
    for (int i = 0; i < size; i++)
        symbols[evaluate(cJSON_GetArrayItem(field(step, "symbols"), i))] = values[i];
    free(values);
}

static void run_steps(const cJSON *steps)
{
    const cJSON *step;
    cJSON_ArrayForEach(step, steps)
    {
        const cJSON *buffers = field(step, "buffers");
        int64_t first = buffers ? evaluate(buffers->child) : -1;
        if (is_kind(step, "dispatch")) {
            dispatch(step);
        } else if (is_kind(step, "check")) {
            require(number(step, "condition"), "%s", text(step, "message"));
        } else if (is_kind(step, "measure")) {
            set_symbol(number(step, "symbol"), read_integer(first));
        } else if (is_kind(step, "bind")) {
            bind(step);
        } else if (is_kind(step, "copy")) {
            cl_mem to = handle_of(first, true),
                   from = handle_of(evaluate(buffers->child->next), false);
            if (bytes_of(first))
                check(clEnqueueCopyBuffer(queue, from, to, 0, 0, bytes_of(first), 0, NULL, NULL));
        } else if (is_kind(step, "if")) {
            run_steps(field(step, (buffers ? read_integer(first) : number(step, "condition"))
                                      ? "steps"
                                      : "else"));
        } else {
            require(is_kind(step, "while"), "unknown step %s", text(step, "kind"));
            while (read_integer(first))
                run_steps(field(step, "steps"));
        }
    }
}

static void open_device(void)
{
    cl_platform_id platforms[16];
    cl_uint platform_count = 0;
    char languages[1024] = "";
    clGetPlatformIDs(16, platforms, &platform_count);
    for (cl_uint p = 0; p < platform_count && p < 16 && !strstr(languages, "SPIR-V"); p++) {
        if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, 1, &device, NULL) == CL_SUCCESS)
            clGetDeviceInfo(device, CL_DEVICE_IL_VERSION, sizeof languages - 1, languages, NULL);
    }
    require(strstr(languages, "SPIR-V"), "no OpenCL device takes SPIR-V");
    cl_int status;
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status);
    queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
    check(status);
}

static void load_model(const char *path)
{
    size_t size;
    cl_int status = CL_SUCCESS;
    char *content = read_beside(path, text(manifest, "module"), &size);
    if (count("kernels"))
        program = clCreateProgramWithIL(context, content, size, &status);
    check(status || !program ? status : clBuildProgram(program, 1, &device, "", NULL, NULL));
    free(content);

    const cJSON *weights = field(manifest, "weights");
    uint64_t header[4] = {0};
    content = read_beside(path, text(weights, "file"), &size);
    memcpy(header, content, size < sizeof header ? 0 : sizeof header);
    require(size == (size_t)number(weights, "bytes") &&
                header[3] == strtoull(text(weights, "hash"), NULL, 16),
            "these weights are not the manifest's");
    for (int b = 0; b < count("buffers"); b++) {
        if (is_kind(item("buffers", b), "weight"))
            upload(b, content + number(item("buffers", b), "offset"));
        if (is_kind(item("buffers", b), "fault"))
            upload(b, &(int32_t){0});
    }
    free(content);
}

/* A dimension that is not given is 1. */
static void set_dimensions(char **settings, int setting_count)
{
    for (int s = 0; s < count("symbols"); s++)
        symbols[s] = 1;
    for (int i = 0; i < setting_count; i++) {
        char *equals = strrchr(settings[i], '=');
        require(equals, "expected DIMENSION=SIZE, not %s", settings[i]);
        *equals = '\0';
        int s = 0;
        while (s < count("symbols") && strcmp(text(item("symbols", s), "name"), settings[i]))
            s++;
        require(s < count("symbols"), "the model has no dimension %s", settings[i]);
        set_symbol(s, strtoll(equals + 1, NULL, 10));
    }
}

static void run_model(char **files)
{
    const cJSON *port;
    cJSON_ArrayForEach(port, field(manifest, "inputs"))
    {
        size_t size, wanted = bytes_of(number(port, "buffer"));
        char *content = read_file(*files++, &size);
        require(size == wanted, "input %s takes %zu bytes, not %zu", text(port, "name"), wanted,
                size);
        upload(number(port, "buffer"), content);
        free(content);
    }
    run_steps(field(manifest, "steps"));
    for (int b = 0; b < count("buffers"); b++) {
        int64_t fault = is_kind(item("buffers", b), "fault") ? read_integer(b) : 0;
        require(!fault, "%s", fault ? item("faults", fault - 1)->valuestring : "");
    }
    cJSON_ArrayForEach(port, field(manifest, "outputs"))
    {
        size_t size = bytes_of(number(port, "buffer"));
        char *content = allocate(size);
        download(number(port, "buffer"), content);
        FILE *file = fopen(*files, "wb");
        require(file && fwrite(content, 1, size, file) == size && !fclose(file), "cannot write %s",
                *files);
        free(content);
        files++;
    }
    check(clFinish(queue));
}

int main(int argument_count, char **arguments)
{
    require(argument_count > 1,
            "usage: opencl_host MANIFEST [DIMENSION=SIZE...] INPUT... OUTPUT...");
    char *content = read_file(arguments[1], &(size_t){0});
    manifest = cJSON_Parse(content);
    free(content);
    require(!strcmp(text(manifest, "format"), "kernelwright-manifest") &&
                number(manifest, "version") == 1,
            "%s is not a manifest of version 1", arguments[1]);
    int settings = argument_count - 2 - count("inputs") - count("outputs");
    require(settings >= 0, "name files for %d inputs and %d outputs", count("inputs"),
            count("outputs"));
    symbols = allocate((size_t)count("symbols") * sizeof *symbols);
    memories = allocate((size_t)(number(manifest, "slots") + count("buffers")) * sizeof *memories);
    set_dimensions(arguments + 2, settings);
    open_device();
    load_model(arguments[1]);
    run_model(arguments + 2 + settings);
    return 0;
}

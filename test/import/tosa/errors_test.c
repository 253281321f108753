/* Invalid TOSA gets an error that has its line and names the cause. */
#include "harness/harness.h"

#include <kernelwright/kernelwright.h>

/* The values that an operation may use, with their types. */
static const struct {
    const char *name, *type, *content;
} values[] = {
    {"%image", "tensor<1x4x4x2xf32>", "1.0"},  {"%bytes", "tensor<1x4x4x2xi8>", "1"},
    {"%filter", "tensor<3x2x2x2xf32>", "1.0"}, {"%wide", "tensor<3x2x2x5xf32>", "1.0"},
    {"%bias", "tensor<3xf32>", "1.0"},         {"%pair", "tensor<2xf32>", "1.0"},
    {"%ints", "tensor<3xi32>", "1"},           {"%batch", "tensor<1x2x3xf32>", "1.0"},
    {"%rows", "tensor<2x2xi32>", "0"},         {"%zero", "tensor<1xf32>", "0.0"},
    {"%one", "tensor<1xf32>", "1.0"},          {"%short", "tensor<5xi8>", "1"},
};

#define WINDOW "stride = [1, 1], pad = [0, 0, 0, 0], "
#define CONV WINDOW "dilation = [1, 1]"
#define SCALE "scale32 = true, double_round = false, output_zp = 0 : i32, "
#define UNIT SCALE "multiplier = [1], shift = [2], per_channel = false, "
#define RESIZE "offset = [0, 0], border = [0, 0], "

static const struct {
    const char *name, *operands, *attributes, *result, *message;
} faults[] = {
    {"add", "%bias, %ints", "", "3xf32", "element types differ (f32 and i32)"},
    {"add", "%bias, %pair", "", "3xf32", "do not broadcast"},
    {"exp", "%ints", "", "3xi32", "needs a floating-point type"},
    {"logical_and", "%ints, %ints", "", "3xi32", "needs i1"},
    {"select", "%ints, %ints, %ints", "", "3xi32", "the condition has elements of i32"},
    {"maximum", "%bias, %bias", "nan_mode = \"SKIP\"", "3xf32", "PROPAGATE or IGNORE"},
    {"mul", "%bias, %bias", "shift = 1 : i8", "3xf32", "0 for floating-point"},
    {"mul", "%ints, %ints", "shift = 64 : i8", "3xi32", "from 0 to 63"},
    {"mul", "%ints, %ints, %ints", "", "3xi32", "needs one element"},
    {"negate", "%bias, %zero", "", "3xf32", "takes 3 (or 1 before TOSA 1.0)"},
    {"negate", "%bias, %one, %zero", "", "3xf32", "`input_zp` must be 0 for f32"},
    {"clamp", "%bias", "min_val = 2.0 : f32, max_val = 1.0 : f32", "3xf32", "above the upper"},
    {"clamp", "%bias", "min_val = 2.0 : f32", "3xf32", "`max_val` is missing"},
    {"rescale", "%bytes", UNIT "input_zp = 128 : i32", "1x4x4x2xi8", "no zero point for i8"},
    {"rescale", "%image", UNIT "input_zp = 0 : i32", "1x4x4x2xi8", "needs an integer type"},
    {"rescale", "%bytes", SCALE "multiplier = [1, 1, 1], shift = [2, 2], per_channel = true",
     "1x4x4x2xi8", "`multiplier` has 3 values, and needs 2"},
    {"rescale", "%bytes", SCALE "multiplier = [-1], shift = [2]", "1x4x4x2xi8", "holds -1"},
    {"table", "%bytes, %short", "", "1x4x4x2xi8", "needs 256 entries"},
    {"table", "%ints, %short", "", "3xi8", "needs i8 or i16"},
    {"conv2d", "%image, %wide, %bias", CONV, "1x3x3x3xf32", "channels differ (2 and 5)"},
    {"conv2d", "%image, %filter, %pair", CONV, "1x3x3x3xf32", "bias has 2 values"},
    {"conv2d", "%batch, %filter, %bias", CONV, "1x3x3x3xf32", "needs rank 4"},
    {"conv2d", "%image, %filter, %bias", CONV, "1x4x4x3xf32", "1x3x3x3"},
    {"conv2d", "%image, %filter, %bias", WINDOW "dilation = [0, 1]", "1x3x3x3xf32",
     "`dilation` holds 0"},
    {"conv2d", "%image, %filter, %bias", WINDOW "dilation = [1]", "1x3x3x3xf32", "dilation"},
    {"transpose_conv2d", "%image, %filter, %bias", "stride = [1, 1], out_pad = [-9, 0, 0, 0]",
     "?x?x?x?xf32", "removes more than the whole result"},
    {"matmul", "%batch, %batch", "", "1x2x3xf32", "inner sizes differ (3 and 2)"},
    {"max_pool2d", "%image", "kernel = [2, 2], stride = [1, 1], pad = [2, 0, 0, 0]", "?x?x?x?xf32",
     "less than `kernel`"},
    {"avg_pool2d", "%image", WINDOW "kernel = [9, 9]", "?x?x?x?xf32", "negative"},
    {"reduce_sum", "%bias", "axis = 1 : i32", "1xf32", "axis 1 is out of range"},
    {"argmax", "%bias", "axis = -1 : i32", "i32", "axis -1 is out of range"},
    {"reshape", "%batch", "new_shape = [4, 2]", "4x2xf32", "element counts differ (6 and 8)"},
    {"reshape", "%batch", "new_shape = [-1, -1]", "?x?xf32", "only one size"},
    {"transpose", "%batch", "perms = [0, 2, 2]", "1x3x3xf32", "each of the 3 axes once"},
    {"slice", "%bias", "start = [2], size = [2]", "2xf32", "reaches outside"},
    {"pad", "%bias, %ints", "", "5xf32", "`padding` has 3 values, and needs 2"},
    {"tile", "%bias", "multiples = [1099511627776]", "?xf32", "limit of 2^40"},
    {"gather", "%batch, %rows", "", "1x2x3xf32", "batches of the values and of the indices"},
    {"resize", "%image", RESIZE "scale = [1, 0, 1, 1], mode = \"BILINEAR\"", "?x?x?x?xf32",
     "`scale` holds 0"},
    {"resize", "%image", RESIZE "scale = [1, 1, 1, 1], mode = \"CUBIC\"", "?x?x?x?xf32",
     "NEAREST_NEIGHBOR or BILINEAR"},
    {"custom", "%bias", "", "3xf32", "replace it with standard operators"},
};

static void print_operand_types(kw_text *text, const char *operands)
{
    for (const char *at = operands; (at = strchr(at, '%')); at++) {
        for (int v = 0; v < KW_COUNT(values); v++) {
            if (strncmp(at, values[v].name, strlen(values[v].name)) == 0)
                kw_print(text, "%s%s", at == operands ? "" : ", ", values[v].type);
        }
    }
}

Test(tosa, invalid_operations_are_explained)
{
    kw_arena *arena = kw_arena_create();
    for (int i = 0; i < KW_COUNT(faults); i++) {
        kw_text text = {.arena = arena};
        kw_print(&text, "func.func @main() -> tensor<%s> {", faults[i].result);
        for (int v = 0; v < KW_COUNT(values); v++)
            kw_print(&text, " %s = \"tosa.const\"() {values = dense<%s> : %s} : () -> %s",
                     values[v].name, values[v].content, values[v].type, values[v].type);
        kw_print(&text, "\n%%0 = \"tosa.%s\"(%s) {%s} : (", faults[i].name, faults[i].operands,
                 faults[i].attributes);
        print_operand_types(&text, faults[i].operands);
        kw_print(&text, ") -> tensor<%s>\nreturn %%0 : tensor<%s> }", faults[i].result,
                 faults[i].result);

        kw_model *model = NULL;
        kw_status status = kw_model_load_memory(text.data, text.size, NULL, NULL, &model);
        const char *message = status == KW_OK ? "no error" : kw_last_error();
        cr_expect(strstr(message, faults[i].message) && strstr(message, ":2:"),
                  "tosa.%s: wanted \"%s\" on line 2, got: %s", faults[i].name, faults[i].message,
                  message);
        kw_model_destroy(model);
    }
    kw_arena_destroy(arena);
}

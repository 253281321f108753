#include "json.h"

#include "tensor.h"

#include <math.h>
#include <stdio.h>

/* The length of the well-formed UTF-8 character of several bytes that starts here, or 0. */
static int character_length(const unsigned char *at)
{
    static const unsigned least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    int length = *at >= 0xf8 ? 0 : *at >= 0xf0 ? 4 : *at >= 0xe0 ? 3 : *at >= 0xc0 ? 2 : 0;
    unsigned code = *at & (0x7fu >> length);
    for (int i = 1; i < length; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (at[i] & 0x3f);
    }
    return code >= least[length] && code <= 0x10ffff && code >> 11 != 0xd800 >> 11 ? length : 0;
}

static void print_string(const char *text)
{
    putchar('"');
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        int length = character_length(at);
        if (length)
            at += fwrite(at, 1, (size_t)length, stdout) ? length - 1 : 0;
        else if (*at < ' ' || *at >= 0x7f)
            printf("\\u%04x", *at > 0x7f ? 0xfffd : *at);
        else
            printf("%s%c", *at == '"' || *at == '\\' ? "\\" : "", *at);
    }
    putchar('"');
}

void kwc_json_raw(kwc_json *json, const char *key, const char *text)
{
    fputs(json->needs_comma ? ", " : "", stdout);
    if (key)
        printf("\"%s\": ", key);
    fputs(text, stdout);
    json->needs_comma = true;
}

void kwc_json_open(kwc_json *json, const char *key, char bracket)
{
    kwc_json_raw(json, key, (char[]){bracket, 0});
    json->depth++;
    json->needs_comma = false;
}

void kwc_json_close(kwc_json *json, char bracket)
{
    printf("%c%s", bracket, --json->depth ? "" : "\n");
    json->needs_comma = true;
}

void kwc_json_text(kwc_json *json, const char *key, const char *text)
{
    kwc_json_raw(json, key, text ? "" : "null");
    if (text)
        print_string(text);
}

void kwc_json_number(kwc_json *json, const char *key, double number)
{
    kwc_json_raw(json, key, isfinite(number) ? "" : "null");
    if (isfinite(number))
        printf(number == floor(number) ? "%.0f" : "%.6g", number);
}

void kwc_json_type(kwc_json *json, const DLTensor *tensor)
{
    kwc_json_text(json, "dtype", kw_dtype_name(kwc_element_type(tensor)));
    kwc_json_open(json, "shape", '[');
    for (int d = 0; d < tensor->ndim; d++)
        kwc_json_number(json, NULL, tensor->shape[d] < 0 ? NAN : (double)tensor->shape[d]);
    kwc_json_close(json, ']');
}

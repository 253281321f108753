#include "json.h"

#include "tensor.h"

#include <float.h>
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

static void put(kwc_json *json, const void *bytes, size_t size)
{
    if (json->page)
        kw_text_append(json->page, bytes, size);
    else
        fwrite(bytes, 1, size, stdout);
}

static void put_text(kwc_json *json, const char *text)
{
    put(json, text, strlen(text));
}

static void put_string(kwc_json *json, const char *text)
{
    put_text(json, "\"");
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        int length = character_length(at);
        char escape[sizeof "\\u0000"];
        if (length) {
            put(json, at, (size_t)length);
            at += length - 1;
        } else if (*at < ' ' || *at >= 0x7f || (json->page && *at == '<')) {
            snprintf(escape, sizeof escape, "\\u%04x", *at > 0x7f ? 0xfffd : *at);
            put_text(json, escape);
        } else {
            put_text(json, *at == '"' || *at == '\\' ? "\\" : "");
            put(json, at, 1);
        }
    }
    put_text(json, "\"");
}

void kwc_json_raw(kwc_json *json, const char *key, const char *text)
{
    put_text(json, json->needs_comma ? ", " : "");
    if (key) {
        put_string(json, key);
        put_text(json, ": ");
    }
    put_text(json, text);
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
    put_text(json, (char[]){bracket, --json->depth ? 0 : '\n', 0});
    json->needs_comma = true;
}

void kwc_json_text(kwc_json *json, const char *key, const char *text)
{
    kwc_json_raw(json, key, text ? "" : "null");
    if (text)
        put_string(json, text);
}

void kwc_json_texts(kwc_json *json, const char *key, const char *const *texts, int count)
{
    kwc_json_open(json, key, '[');
    for (int i = 0; i < count; i++)
        kwc_json_text(json, NULL, texts[i]);
    kwc_json_close(json, ']');
}

void kwc_json_number(kwc_json *json, const char *key, double number)
{
    char text[DBL_MAX_10_EXP + 3];
    snprintf(text, sizeof text, number == floor(number) ? "%.0f" : "%.6g", number);
    kwc_json_raw(json, key, isfinite(number) ? text : "null");
}

void kwc_json_type(kwc_json *json, const DLTensor *tensor)
{
    kwc_json_text(json, "dtype", kw_dtype_name(kwc_element_type(tensor)));
    kwc_json_open(json, "shape", '[');
    for (int d = 0; d < tensor->ndim; d++)
        kwc_json_number(json, NULL, tensor->shape[d] < 0 ? NAN : (double)tensor->shape[d]);
    kwc_json_close(json, ']');
}

#include "driver/json.h"

#include <stdio.h>

static void delete_json(void *json)
{
    cJSON_Delete(json);
}

const cJSON *kw_parse_json(kw_arena *arena, kw_bytes content)
{
    cJSON *json = cJSON_ParseWithLength(content.data, content.size);
    kw_arena_defer(arena, delete_json, json);
    return json;
}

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

kw_json_character kw_take_json_character(const char **text)
{
    const unsigned char *at = (const unsigned char *)*text;
    kw_json_character c = {{0}};
    int length = character_length(at);
    if (length)
        memcpy(c.spelling, at, (size_t)length);
    else if (*at < ' ' || *at >= 0x7f)
        snprintf(c.spelling, sizeof c.spelling, "\\u%04x", *at > 0x7f ? 0xfffdu : *at);
    else
        snprintf(c.spelling, sizeof c.spelling, "%s%c", strchr("\"\\", *at) ? "\\" : "", *at);
    *text += length ? length : 1;
    return c;
}

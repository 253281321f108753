#include "import/stand_in.h"

#include <ctype.h>
#include <strings.h>

#define WEB_PAGE "an HTML page; download the raw file, not the page that shows it"

/* In either case, after any byte order mark and white space. */
static const struct {
    const char *signature, *what;
} kinds[] = {
    {"version https://git-lfs",
     "a Git LFS pointer, not the file that it stands for; fetch that with `git lfs pull`"},
    {"<!doctype html", WEB_PAGE},
    {"<html", WEB_PAGE},
    {"<head>", WEB_PAGE},
};

bool kw_check_not_stand_in(kw_bytes content, const char *name, kw_diag *diag)
{
    const char *text = content.data;
    size_t at = content.size >= 3 && !memcmp(text, "\xef\xbb\xbf", 3) ? 3 : 0;
    while (at < content.size && isspace((unsigned char)text[at]))
        at++;
    for (int i = 0; i < KW_COUNT(kinds); i++) {
        size_t length = strlen(kinds[i].signature);
        if (at + length <= content.size && !strncasecmp(text + at, kinds[i].signature, length))
            return kw_fail(diag, KW_INVALID_MODEL, name, "this is %s", kinds[i].what);
    }
    return true;
}

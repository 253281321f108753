#include "folder.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

bool kwc_is_folder(const char *path)
{
    struct stat status;
    return !stat(path, &status) && S_ISDIR(status.st_mode);
}

const char *kwc_join(kw_arena *arena, const char *folder, const char *name)
{
    bool has_slash = *folder && folder[strlen(folder) - 1] == '/';
    return kw_format(arena, "%s%s%s", folder, has_slash ? "" : "/", name);
}

bool kwc_has_extension(const char *name, const char *extension)
{
    const char *dot = strrchr(name, '.');
    return dot && !strcasecmp(dot, extension);
}

static void close_folder(void *folder)
{
    closedir(folder);
}

static int compare_names(const void *a, const void *b)
{
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

bool kwc_list_folder(kwc_call *call, const char *path, kwc_names *out_names)
{
    *out_names = (kwc_names){0};
    kw_arena *while_open = kw_arena_child(call->arena);
    DIR *folder = opendir(path);
    if (!folder)
        return kw_fail(call->diag, KW_NOT_FOUND, path, "cannot read the folder: %s",
                       strerror(errno));
    kw_arena_defer(while_open, close_folder, folder);
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (entry->d_name[0] != '.')
            KW_PUSH(call->arena, *out_names, kw_strdup(call->arena, entry->d_name));
    }
    kw_arena_destroy(while_open);
    if (out_names->count)
        qsort(out_names->items, (size_t)out_names->count, sizeof(char *), compare_names);
    return true;
}

bool kwc_make_folder(kwc_call *call, const char *path)
{
    for (const char *slash = path; *slash && (slash = strchr(slash + 1, '/'));)
        mkdir(kw_strndup(call->arena, path, (size_t)(slash - path)), 0777);
    int cause = mkdir(path, 0777) ? errno : 0;
    return kwc_is_folder(path) || kw_fail(call->diag, KW_SYSTEM_ERROR, path,
                                          "cannot make the folder: %s", strerror(cause));
}

bool kwc_check_output(kwc_call *call)
{
    const char *path = kwc_value(call, "output");
    if (!path)
        return kw_fail(call->diag, KW_INVALID_ARGUMENT, NULL,
                       "name the file to write with -o FILE");
    if (kw_is_stream(path))
        return true;
    if (kwc_is_folder(path))
        return kw_fail(call->diag, KW_SYSTEM_ERROR, path,
                       "cannot write the file: this is a folder; name a file in it");
    const char *folder = kw_folder_of(call->arena, path);
    return kwc_is_folder(folder) ||
           kw_fail(call->diag, KW_SYSTEM_ERROR, path,
                   "cannot write the file: there is no folder %s; make it first", folder);
}

/* Looking into folders, and at the places of outputs. */
#ifndef KWC_FOLDER_H
#define KWC_FOLDER_H

#include "command.h"

typedef KW_VEC(const char *) kwc_names;

bool kwc_is_folder(const char *path);
const char *kwc_join(kw_arena *arena, const char *folder, const char *name);

/* Whether a name ends with this extension, such as ".npy", in either case. */
bool kwc_has_extension(const char *name, const char *extension);

/* The names that are not hidden, sorted with numbers in their numeric order. */
bool kwc_list_folder(kwc_call *call, const char *path, kwc_names *out_names);

/* Makes a folder and its parents, unless it exists. */
bool kwc_make_folder(kwc_call *call, const char *path);

/* Checks, before the work is done, that -o names a file that can be made. */
bool kwc_check_output(kwc_call *call);

#endif

/* Files that people take for models or tensors, and that are not. */
#ifndef KW_DRIVER_FOREIGN_H
#define KW_DRIVER_FOREIGN_H

#include "support/file.h"

bool kw_is_pickle(kw_bytes content);

/* Fails, saying what the content is and what to do about it, if it is of such a kind. */
bool kw_check_not_foreign(kw_bytes content, const char *name, kw_diag *diag);

#endif

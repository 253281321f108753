/* Text that a failed download leaves in place of a file. */
#ifndef KW_IMPORT_STAND_IN_H
#define KW_IMPORT_STAND_IN_H

#include "support/file.h"

/* Fails, with the cure, for a Git LFS pointer or an HTML page. Files of raw numbers may be checked
 * too: the signatures are long enough not to occur by chance. */
bool kw_check_not_stand_in(kw_bytes content, const char *name, kw_diag *diag);

#endif

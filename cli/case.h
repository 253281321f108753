/* The two kinds of case that `kwc test` runs. Each returns true if it passes, and otherwise leaves
 * the reason in the call's diag: KW_UNSUPPORTED if that is all that is wrong. */
#ifndef KWC_CASE_H
#define KWC_CASE_H

#include "folder.h"
#include "session.h"

/* A model file and the folders test_data_set_N beside it. */
bool kwc_test_data_sets(kwc_call *call, const char *model, const kwc_names *sets,
                        kw_tolerances tolerance);

/* An MLIR file whose functions check their own results. */
bool kwc_test_self_checking(kwc_call *call, const char *path, kw_tolerances tolerance);

#endif

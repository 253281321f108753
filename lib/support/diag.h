/* Errors. A function that can fail takes a kw_diag, and returns false or NULL after filling it. */
#ifndef KW_SUPPORT_DIAG_H
#define KW_SUPPORT_DIAG_H

#include "support/base.h"

#include <kernelwright/status.h>
#include <stdarg.h>

typedef struct kw_diag {
    kw_status status;
    char message[8192];
} kw_diag;

/* Records "location: message", unless an error is there already. `location` may be NULL.
 * Returns false. */
bool kw_fail(kw_diag *diag, kw_status status, const char *location, const char *format, ...)
    KW_PRINTF(4);
bool kw_vfail(kw_diag *diag, kw_status status, const char *location, const char *format,
              va_list arguments);

/* Puts "context: " before the message of a rising error. Returns false. */
bool kw_diag_prefix(kw_diag *diag, const char *context);

/* Ends a public function: keeps a failure's message for kw_last_error and returns the status. */
kw_status kw_diag_publish(const kw_diag *diag);

/* The same for a failure that has no kw_diag yet. */
kw_status kw_reject(kw_status status, const char *format, ...) KW_PRINTF(2);

#endif

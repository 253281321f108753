/* Running other programs, never through a shell. */
#ifndef KW_SUPPORT_PROCESS_H
#define KW_SUPPORT_PROCESS_H

#include "support/file.h"

/* The program of this name that is installed with the library, else `configured` if that exists,
 * else the bare name, to be looked for on the PATH. */
const char *kw_find_program(kw_arena *arena, const char *name, const char *configured);

/* Runs a program on `input` and collects its output. `arguments` ends with NULL. If the program
 * fails, the error has what it wrote to standard error. */
bool kw_run_program(kw_arena *arena, const char *const *arguments, kw_bytes input,
                    kw_bytes *out_output, kw_diag *diag);

#endif

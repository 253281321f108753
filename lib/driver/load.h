#ifndef KW_DRIVER_LOAD_H
#define KW_DRIVER_LOAD_H

#include "driver/model.h"

/* As kw_model_load, but a model that fails to load is returned along with the error,
 * for the sake of its `import` and its inputs. It cannot be compiled. */
kw_status kw_model_inspect(const char *path, const kw_options *options, kw_model **out_model);

/* The same, reading `part` in place of the file's content. */
kw_status kw_model_inspect_part(const char *path, kw_bytes part, const kw_options *options,
                                kw_model **out_model);

#endif

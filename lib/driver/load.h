#ifndef KW_DRIVER_LOAD_H
#define KW_DRIVER_LOAD_H

#include "driver/model.h"

/* As kw_model_load, but a model that has unsupported operators is returned along with the error,
 * for the sake of its `import` and its inputs. It cannot be compiled. */
kw_status kw_model_inspect(const char *path, const kw_options *options, kw_model **out_model);

#endif

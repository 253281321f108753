/* What `kwc explain` finds out, and hands to its page as JSON. Only that page reads the JSON. */
#ifndef KWC_EXPLAIN_EXPLAIN_H
#define KWC_EXPLAIN_EXPLAIN_H

#include "json.h"
#include "profile.h"

/* The page, with KWC_PAGE_DATA where the JSON goes. */
extern const unsigned char kwc_page[];
#define KWC_PAGE_DATA "@DATA@"

/* What the target reaches on a matrix product, and on streams that do and do not fit its cache. */
typedef struct kwc_roofs {
    double gigaflops, cache_gigabytes, memory_gigabytes; /* each second */
} kwc_roofs;

bool kwc_measure_roofs(const kwc_session *session, kwc_roofs *out_roofs);

/* Writes the member "nodes": the source's nodes, each of which may be several of the graph's.
 * Returns their numbers, as ints, by location. */
kw_map kwc_write_nodes(kwc_json *json, const kw_model *model);

/* Writes the member "nodes" of a step: the numbers of those that its location lists. */
void kwc_write_sources(kwc_json *json, const kw_map *nodes, const char *location);

/* Writes a target as an object: its kernels and steps. The one that `session` ran has a `profile`,
 * and also gets times and tensors; for the other that is NULL. */
void kwc_write_target(kwc_json *json, const kw_compilation *compilation, const kw_map *nodes,
                      const kwc_session *session, const kwc_profile *profile);

#endif

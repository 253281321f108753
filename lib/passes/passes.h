/* Passes from graph to graph. Each returns a new graph, or NULL after an error. */
#ifndef KW_PASSES_PASSES_H
#define KW_PASSES_PASSES_H

#include "graph/rebuild.h"
#include "machine/machine.h"

typedef struct kw_pass_settings {
    const kw_machine *machine;
    bool exact; /* no rewrite may change rounding or non-finite results */
} kw_pass_settings;

typedef kw_graph *kw_pass(const kw_graph *graph, const kw_pass_settings *settings, kw_diag *diag);

/* Removes nodes that repeat an earlier one. */
kw_pass kw_share_equal_nodes;

/* Joins each chain of elementwise nodes into one body, and finds GELU there. */
kw_pass kw_join_elementwise;

/* Finds softmax and normalisation where an exporter spelled them out. */
kw_pass kw_recognise_reductions;

/* Rewrites 3x3 convolutions to fewer multiplications, where that is estimated to pay. */
kw_pass kw_use_winograd;

/* Shares each long row of a scan among the invocations of a workgroup. */
kw_pass kw_spread_scans;

#endif

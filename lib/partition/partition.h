/* Groups the nodes of any DAG by a client's policy, never making a cycle between groups. */
#ifndef KW_PARTITION_PARTITION_H
#define KW_PARTITION_PARTITION_H

#include "support/arena.h"

/* Nodes are numbered so that each comes after its operands. */
typedef struct kw_dag {
    int count;
    kw_ints *operands;
} kw_dag;

/* A NULL `is_anchor` means always, and any other NULL callback never. A group is named by its
 * anchor. Callbacks are asked only about joins that make no cycle, and a true answer is always
 * carried out, so a client may act on it at once. */
typedef struct kw_policy {
    void *state;
    /* Starts a group. Asked once per node, in order, after `trails` has declined it. */
    bool (*is_anchor)(void *state, int node);
    /* Joins the group of one of its operands. The latest such group is offered first. */
    bool (*trails)(void *state, int anchor, int node);
    /* Joins the group that holds all its users. Asked of nodes in no group, last first. */
    bool (*leads)(void *state, int anchor, int node);
    /* Has no operands, and is copied into each group that uses it rather than joining one. */
    bool (*is_copied)(void *state, int node);
    /* The producer's group joins the consumer's, which holds all its users. Groups are offered in
     * falling order of `priority`, and again while any merge. */
    bool (*merges)(void *state, int producer, int consumer);
    double (*priority)(void *state, int producer);
} kw_policy;

typedef struct kw_group {
    int anchor;     /* -1 for a node that is in no group, and stands alone here */
    kw_ints nodes;  /* in order */
    kw_ints copies; /* copied nodes that they use, in order of first use */
} kw_group;

typedef KW_VEC(kw_group) kw_groups;

/* Returns the groups in an order in which they can run. */
kw_groups kw_partition(kw_arena *arena, const kw_dag *dag, const kw_policy *policy);

#endif

#include "partition/partition.h"

#include <criterion/criterion.h>

/* Node 0 is copied, and the others join by chance, which the client records. */
typedef struct client {
    uint64_t random, anchors;
    int percent;
    int owner[64]; /* the anchor that each node joined, or -1 */
} client;

static bool chance(client *c, int percent)
{
    c->random = kw_hash_mix(c->random, 99);
    return (int)((c->random >> 20) % 100) < percent;
}

static bool is_anchor(void *state, int node)
{
    client *c = state;
    c->owner[node] = c->anchors & KW_BIT(node) ? node : -1;
    return c->owner[node] >= 0;
}

static bool joins(void *state, int anchor, int node)
{
    client *c = state;
    bool accepted = !(c->anchors & KW_BIT(node)) && chance(c, c->percent);
    c->owner[node] = accepted ? anchor : -1;
    return accepted;
}

static bool merges(void *state, int producer, int consumer)
{
    client *c = state;
    bool accepted = chance(c, c->percent);
    for (int node = 0; accepted && node < KW_COUNT(c->owner); node++)
        c->owner[node] = c->owner[node] == producer ? consumer : c->owner[node];
    return accepted;
}

static bool is_copied(void *state, int node)
{
    ((client *)state)->owner[0] = -1;
    return node == 0;
}

static kw_dag dag_of(kw_arena *arena, const uint64_t *operands, int count)
{
    kw_dag dag = {count, KW_ARRAY(arena, kw_ints, count)};
    for (int node = 0; node < count; node++) {
        for (uint64_t bits = operands[node]; bits; bits &= bits - 1)
            KW_PUSH(arena, dag.operands[node], __builtin_ctzll(bits));
    }
    return dag;
}

Test(partition, random_groups_run_in_order_and_follow_the_policy)
{
    for (int seed = 0; seed < 3000; seed++) {
        kw_arena *arena = kw_arena_create();
        client c = {.random = (uint64_t)seed, .percent = 20 + seed % 81};
        uint64_t operands[KW_COUNT(c.owner)] = {0}, done = 0;
        int count = 1 + seed % 63;
        for (int node = 1; node < count; node++) {
            c.anchors |= chance(&c, 35) ? KW_BIT(node) : 0;
            for (int other = 0; other < node; other++)
                operands[node] |= chance(&c, node - other < 4 ? 40 : 3) ? KW_BIT(other) : 0;
        }
        kw_dag dag = dag_of(arena, operands, count);
        kw_policy policy = {&c, is_anchor, joins, joins, is_copied, .merges = merges};
        kw_groups groups = kw_partition(arena, &dag, &policy);
        KW_EACH (group, groups) {
            bool copies = false;
            KW_EACH (node, group->nodes) {
                if (operands[*node] & ~done || done & KW_BIT(*node) ||
                    c.owner[*node] != group->anchor)
                    cr_assert_fail("seed %d: node %d is misplaced", seed, *node);
                done |= KW_BIT(*node);
                copies |= operands[*node] & 1 && group->anchor >= 0;
            }
            if (group->copies.count != copies)
                cr_assert_fail("seed %d: group %d has wrong copies", seed, group->anchor);
        }
        cr_assert_eq(done, KW_BIT(count) - 1, "seed %d: a node is missing", seed);
        kw_arena_destroy(arena);
    }
}

/* Node 3 reads anchor 1 and, through node 2 which refuses to join, reads it again. */
static bool joins_unless_2(void *state, int anchor, int node)
{
    return node != 2 && joins(state, anchor, node);
}

Test(partition, a_join_that_would_make_a_cycle_is_not_offered)
{
    for (int detour = 0; detour < 2; detour++) {
        kw_arena *arena = kw_arena_create();
        client c = {.anchors = KW_BIT(1), .percent = 100};
        kw_dag dag = dag_of(arena, (uint64_t[]){0, 0, 2, detour ? 6 : 2}, 4);
        kw_groups groups =
            kw_partition(arena, &dag, &(kw_policy){&c, is_anchor, .trails = joins_unless_2});
        cr_expect_eq(groups.count, 3 + detour);
        cr_expect_eq(c.owner[3], detour ? -1 : 1);
        kw_arena_destroy(arena);
    }
}

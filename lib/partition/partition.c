/* Groups keep a topological order as they merge (Pearce and Kelly's method), so a cycle check
 * searches only the groups placed between the two that would join. */
#include "partition/partition.h"

#include <stdlib.h>

enum {
    BACKWARD,
    FORWARD
};

/* A search that visits more groups gives up and refuses the join, which keeps partitioning linear.
 */
enum {
    SEARCH_LIMIT = 2048
};

typedef struct vertex {
    int parent; /* itself if it stands for a group */
    int place;
    int anchor;
    int mark;
    kw_ints edges[2]; /* to nodes, possibly of the same group */
} vertex;

typedef struct partitioner {
    kw_arena *arena;
    const kw_dag *dag;
    const kw_policy *policy;
    vertex *vertices;
    int mark;
    kw_ints reached[2], places, neighbours;
} partitioner;

static int find(const partitioner *p, int node)
{
    vertex *v = p->vertices;
    while (v[node].parent != node) {
        v[node].parent = v[v[node].parent].parent;
        node = v[node].parent;
    }
    return node;
}

static int by_place(const void *a, const void *b, void *vertices)
{
    const vertex *v = vertices;
    return v[*(const int *)a].place - v[*(const int *)b].place;
}

static int by_value(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

static void sort_by_place(const partitioner *p, kw_ints *groups)
{
    if (groups->count)
        qsort_r(groups->items, (size_t)groups->count, sizeof(int), by_place, p->vertices);
}

/* Collects the groups that `from` reaches short of `to`. False if one of them reaches `to`. */
static bool search(partitioner *p, int from, int to, int direction)
{
    vertex *v = p->vertices;
    kw_ints *reached = &p->reached[direction];
    reached->count = 0;
    p->mark++;
    for (int next = -1; next < reached->count; next++) {
        int group = next < 0 ? from : reached->items[next];
        KW_EACH (edge, v[group].edges[direction]) {
            int other = find(p, *edge);
            if ((other == to && group != from) || reached->count > SEARCH_LIMIT)
                return false;
            bool between =
                direction == FORWARD ? v[other].place < v[to].place : v[other].place > v[to].place;
            if (between && other != from && v[other].mark != p->mark) {
                v[other].mark = p->mark;
                KW_PUSH(p->arena, *reached, other);
            }
        }
    }
    return true;
}

static bool can_join(partitioner *p, int producer, int consumer)
{
    return search(p, consumer, producer, BACKWARD) && search(p, producer, consumer, FORWARD);
}

static void take_edges(partitioner *p, int group, int other, int direction)
{
    kw_ints *edges = &p->vertices[group].edges[direction];
    KW_EACH (edge, p->vertices[other].edges[direction])
        KW_PUSH(p->arena, *edges, *edge);
    int kept = 0;
    p->vertices[group].mark = ++p->mark;
    KW_EACH (edge, *edges) {
        vertex *target = &p->vertices[find(p, *edge)];
        if (target->mark != p->mark)
            edges->items[kept++] = *edge;
        target->mark = p->mark;
    }
    edges->count = kept;
}

/* Follows a can_join that succeeded. What the consumer needs moves before the joined group, and
 * what needs the producer moves after it. */
static void join(partitioner *p, int producer, int consumer, int anchor)
{
    vertex *v = p->vertices;
    p->places.count = 0;
    KW_PUSH(p->arena, p->places, v[producer].place);
    KW_PUSH(p->arena, p->places, v[consumer].place);
    for (int direction = 0; direction < 2; direction++) {
        sort_by_place(p, &p->reached[direction]);
        KW_EACH (group, p->reached[direction])
            KW_PUSH(p->arena, p->places, v[*group].place);
    }
    qsort(p->places.items, (size_t)p->places.count, sizeof(int), by_value);
    const int *place = p->places.items;
    KW_EACH (group, p->reached[BACKWARD])
        v[*group].place = *place++;
    v[producer].place = place[anchor == v[consumer].anchor];
    place += 2;
    KW_EACH (group, p->reached[FORWARD])
        v[*group].place = *place++;
    v[consumer].parent = producer;
    v[producer].anchor = anchor;
    take_edges(p, producer, consumer, BACKWARD);
    take_edges(p, producer, consumer, FORWARD);
}

static bool is_copied(const partitioner *p, int node)
{
    return p->policy->is_copied && p->policy->is_copied(p->policy->state, node);
}

static bool trail(partitioner *p, int node)
{
    p->neighbours.count = 0;
    KW_EACH (operand, p->dag->operands[node]) {
        if (p->vertices[find(p, *operand)].anchor >= 0 && p->neighbours.count < 16)
            kw_ints_add(p->arena, &p->neighbours, find(p, *operand));
    }
    sort_by_place(p, &p->neighbours);
    for (int i = p->neighbours.count - 1; i >= 0; i--) {
        int group = p->neighbours.items[i], anchor = p->vertices[group].anchor;
        if (can_join(p, group, node) && p->policy->trails(p->policy->state, anchor, node)) {
            join(p, group, node, anchor);
            return true;
        }
    }
    return false;
}

/* Offers a group to the one anchored group that holds all its users, if there is one. */
static bool offer(partitioner *p, int group, bool as_leader)
{
    const kw_policy *policy = p->policy;
    int user = -1;
    KW_EACH (edge, p->vertices[group].edges[FORWARD]) {
        if (user >= 0 && find(p, *edge) != user)
            return false;
        user = find(p, *edge);
    }
    int anchor = user < 0 ? -1 : p->vertices[user].anchor;
    if (anchor < 0 || !can_join(p, group, user))
        return false;
    if (!(as_leader ? policy->leads(policy->state, anchor, group)
                    : policy->merges(policy->state, p->vertices[group].anchor, anchor)))
        return false;
    join(p, group, user, anchor);
    return true;
}

static int by_priority(const void *a, const void *b, void *priorities)
{
    int i = *(const int *)a, j = *(const int *)b;
    const double *priority = priorities;
    return priority[i] > priority[j] ? -1 : priority[i] < priority[j] ? 1 : j - i;
}

static void merge_groups(partitioner *p)
{
    kw_ints anchors = {0};
    double *priorities = KW_ARRAY(p->arena, double, p->dag->count);
    for (int node = 0; node < p->dag->count; node++) {
        if (p->vertices[find(p, node)].anchor != node)
            continue;
        KW_PUSH(p->arena, anchors, node);
        priorities[node] = p->policy->priority ? p->policy->priority(p->policy->state, node) : 0;
    }
    if (anchors.count)
        qsort_r(anchors.items, (size_t)anchors.count, sizeof(int), by_priority, priorities);
    bool progress = true;
    for (int round = 0; progress && round < 8; round++) {
        progress = false;
        KW_EACH (anchor, anchors) {
            int group = find(p, *anchor);
            progress |= p->vertices[group].anchor == *anchor && offer(p, group, false);
        }
    }
}

static kw_groups collect(partitioner *p)
{
    kw_groups groups = {0};
    kw_ints order = {0};
    int *numbers = KW_ARRAY(p->arena, int, p->dag->count);
    for (int node = 0; node < p->dag->count; node++) {
        if (find(p, node) == node)
            KW_PUSH(p->arena, order, node);
    }
    sort_by_place(p, &order);
    KW_EACH (group, order) {
        numbers[*group] = groups.count;
        KW_PUSH(p->arena, groups, (kw_group){.anchor = p->vertices[*group].anchor});
    }
    for (int node = 0; node < p->dag->count && groups.count; node++) {
        kw_group *group = &groups.items[numbers[find(p, node)]];
        KW_PUSH(p->arena, group->nodes, node);
        KW_EACH (operand, p->dag->operands[node]) {
            if (group->anchor >= 0 && is_copied(p, *operand))
                kw_ints_add(p->arena, &group->copies, *operand);
        }
    }
    return groups;
}

kw_groups kw_partition(kw_arena *arena, const kw_dag *dag, const kw_policy *policy)
{
    partitioner p = {arena, dag, policy, .vertices = KW_ARRAY(arena, vertex, dag->count)};
    for (int node = 0; node < dag->count; node++) {
        p.vertices[node] = (vertex){.parent = node, .place = node, .anchor = -1};
        KW_EACH (operand, dag->operands[node]) {
            assert(*operand < node);
            KW_PUSH(arena, p.vertices[node].edges[BACKWARD], *operand);
            KW_PUSH(arena, p.vertices[*operand].edges[FORWARD], node);
        }
    }
    for (int node = 0; node < dag->count; node++) {
        if (!is_copied(&p, node) && !(policy->trails && trail(&p, node)) &&
            (!policy->is_anchor || policy->is_anchor(policy->state, node)))
            p.vertices[node].anchor = node;
    }
    for (int node = dag->count - 1; node >= 0 && policy->leads; node--) {
        if (p.vertices[find(&p, node)].anchor < 0 && !is_copied(&p, node))
            offer(&p, node, true);
    }
    if (policy->merges)
        merge_groups(&p);
    return collect(&p);
}

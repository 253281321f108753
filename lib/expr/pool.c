/* Interning, and the leaves. */
#include "expr/intern.h"

struct kw_pool {
    kw_arena *arena;
    kw_expr *table;
    size_t count, capacity;
    KW_VEC(kw_symbol) symbols;
};

kw_pool *kw_pool_create(kw_arena *arena)
{
    kw_pool *pool = KW_NEW(arena, kw_pool);
    pool->arena = arena;
    return pool;
}

kw_arena *kw_pool_arena(const kw_pool *pool)
{
    return pool->arena;
}

static int factor_count(const kw_node_key *key)
{
    return key->op == KW_X_SUM ? key->count : key->op == KW_X_SHUFFLE ? key->lanes : 0;
}

static uint64_t hash_key(const kw_node_key *key)
{
    uint64_t hash = kw_hash_mix((uint64_t)key->op << 16 | key->type << 8 | (unsigned)key->lanes, 0);
    hash = kw_hash_mix(hash, (uint64_t)key->value.i);
    for (int i = 0; i < key->count; i++)
        hash = kw_hash_mix(hash, key->args[i]->hash);
    for (int i = 0; i < factor_count(key); i++)
        hash = kw_hash_mix(hash, (uint64_t)key->factors[i]);
    return hash;
}

static bool matches(kw_expr e, const kw_node_key *key)
{
    return e->op == key->op && e->type == key->type && e->value.i == key->value.i &&
           e->count == key->count && (!key->lanes || e->lanes == key->lanes) &&
           (!key->count || !memcmp(e->args, key->args, (size_t)key->count * sizeof(kw_expr))) &&
           (!e->factors ||
            !memcmp(e->factors, key->factors, (size_t)factor_count(key) * sizeof(int64_t)));
}

static void grow(kw_pool *pool)
{
    size_t capacity = pool->capacity ? 4 * pool->capacity : 256;
    kw_expr *table = KW_ARRAY(pool->arena, kw_expr, capacity);
    for (size_t i = 0; i < pool->capacity; i++) {
        if (!pool->table[i])
            continue;
        uint64_t place = pool->table[i]->hash;
        while (table[place & (capacity - 1)])
            place++;
        table[place & (capacity - 1)] = pool->table[i];
    }
    pool->table = table;
    pool->capacity = capacity;
}

static void summarise(struct kw_expr_node *node)
{
    static const unsigned own_contents[KW_SCALAR_OP_COUNT] = {
        [KW_X_SYMBOL] = KW_HAS_SYMBOL, [KW_X_LOAD] = KW_HAS_LOAD, [KW_X_ARG] = KW_HAS_ARG,
        [KW_X_ACC] = KW_HAS_ACC,       [KW_X_LANE] = KW_HAS_LANE, [KW_X_VAR] = KW_HAS_VAR};
    int lanes = 1;
    node->contents = own_contents[node->op];
    for (int i = 0; i < node->count; i++) {
        kw_expr arg = node->args[i];
        lanes = (int)kw_max64(lanes, arg->lanes);
        node->depth = (int)kw_max64(node->depth, arg->depth + 1);
        node->contents |= arg->contents;
        node->is_late |= arg->is_late;
        node->vars |= arg->vars;
        node->divided |= arg->divided;
    }
    if (!node->lanes)
        node->lanes = lanes;
    if (node->op == KW_X_SYMBOL)
        node->is_late = kw_symbol_info(node->pool, (int)node->value.i)->is_late;
    if (node->op == KW_X_VAR) {
        node->vars = KW_BIT(node->value.i);
        node->divided = 0;
    }
    if (node->op == KW_X_FLOORDIV || node->op == KW_X_MOD)
        node->divided = node->vars;
    kw_bound_node(node);
}

kw_expr kw_intern(kw_pool *pool, kw_node_key key)
{
    if (2 * pool->count >= pool->capacity)
        grow(pool);
    uint64_t hash = hash_key(&key);
    kw_expr *place = &pool->table[hash & (pool->capacity - 1)];
    for (uint64_t next = hash + 1; *place; place = &pool->table[next++ & (pool->capacity - 1)]) {
        if ((*place)->hash == hash && matches(*place, &key))
            return *place;
    }
    struct kw_expr_node *node =
        kw_alloc(pool->arena, 1, sizeof *node + (size_t)key.count * sizeof(kw_expr));
    *node = (struct kw_expr_node){.pool = pool,
                                  .op = key.op,
                                  .type = key.type,
                                  .lanes = key.lanes,
                                  .count = key.count,
                                  .id = (uint32_t)pool->count,
                                  .hash = hash,
                                  .value = key.value};
    for (int i = 0; i < key.count; i++) {
        assert(key.args[i]->pool == pool);
        node->args[i] = key.args[i];
    }
    if (factor_count(&key))
        node->factors = KW_CLONE(pool->arena, key.factors, factor_count(&key));
    summarise(node);
    pool->count++;
    return *place = node;
}

kw_expr kw_intern_op(kw_scalar_op op, kw_dtype type, const kw_expr *args)
{
    return kw_intern(args[0]->pool,
                     (kw_node_key){op, type, .args = args, .count = kw_scalar_ops[op].operands});
}

int kw_symbol_count(const kw_pool *pool)
{
    return pool->symbols.count;
}

const kw_symbol *kw_symbol_info(const kw_pool *pool, int number)
{
    return &pool->symbols.items[number];
}

kw_expr kw_new_symbol(kw_pool *pool, kw_symbol symbol)
{
    symbol.name = symbol.name ? kw_strdup(pool->arena, symbol.name)
                              : kw_format(pool->arena, "?%d", pool->symbols.count);
    KW_PUSH(pool->arena, pool->symbols, symbol);
    return kw_symbol_expr(pool, pool->symbols.count - 1);
}

kw_expr kw_symbol_expr(kw_pool *pool, int number)
{
    return kw_intern(pool, (kw_node_key){KW_X_SYMBOL, KW_INDEX, .value.i = number});
}

kw_expr kw_const(kw_pool *pool, kw_dtype type, kw_scalar value)
{
    return kw_intern(pool, (kw_node_key){KW_X_CONST, type, .value = kw_scalar_fit(type, value)});
}

kw_expr kw_index(kw_pool *pool, int64_t value)
{
    return kw_intern(pool, (kw_node_key){KW_X_CONST, KW_INDEX, .value.i = value});
}

kw_expr kw_bool(kw_pool *pool, bool value)
{
    return kw_const(pool, KW_BOOL, (kw_scalar){.i = value});
}

kw_expr kw_number(kw_pool *pool, kw_dtype type, double value)
{
    return kw_const(pool, type, kw_scalar_cast(type, KW_F64, (kw_scalar){.f = value}));
}

kw_expr kw_like(kw_expr model, double value)
{
    return kw_number(model->pool, model->type, value);
}

kw_expr kw_integer_like(kw_expr model, int64_t value)
{
    return kw_const(model->pool, model->type,
                    kw_scalar_cast(model->type, KW_INDEX, (kw_scalar){.i = value}));
}

kw_expr kw_var(int number, kw_expr extent)
{
    assert(number < KW_MAX_VARS && extent->type == KW_INDEX);
    if (kw_is(extent, 1))
        return kw_index(extent->pool, 0);
    return kw_intern(extent->pool, (kw_node_key){KW_X_VAR, KW_INDEX, .value.i = number,
                                                 .args = &extent, .count = 1});
}

kw_expr kw_lane(kw_pool *pool, int lanes)
{
    if (lanes == 1)
        return kw_index(pool, 0);
    return kw_intern(pool, (kw_node_key){KW_X_LANE, KW_INDEX, .value.i = lanes, .lanes = lanes});
}

kw_expr kw_arg(kw_pool *pool, kw_dtype type, int number)
{
    return kw_intern(pool, (kw_node_key){KW_X_ARG, type, .value.i = number});
}

kw_expr kw_acc(kw_pool *pool, kw_dtype type, int number, int lanes)
{
    return kw_intern(pool, (kw_node_key){KW_X_ACC, type, .value.i = number, .lanes = lanes});
}

kw_expr kw_load(kw_pool *pool, kw_dtype type, int slot, kw_expr guard, const kw_expr *subscripts,
                int rank)
{
    assert(rank <= 2 * KW_MAX_RANK);
    if (guard && kw_is(guard, 0))
        return kw_number(pool, type, 0);
    kw_expr args[2 * KW_MAX_RANK + 1] = {guard ? guard : kw_bool(pool, true)};
    for (int i = 0; i < rank; i++) {
        assert(subscripts[i]->type == KW_INDEX);
        args[i + 1] = subscripts[i];
    }
    return kw_intern(
        pool, (kw_node_key){KW_X_LOAD, type, .value.i = slot, .args = args, .count = rank + 1});
}

kw_expr kw_shuffle(kw_expr a, kw_expr b, const int64_t *picks, int lanes)
{
    if (a == b && a->lanes == 1)
        return a;
    return kw_intern(a->pool, (kw_node_key){KW_X_SHUFFLE, a->type, .args = (kw_expr[]){a, b},
                                            .count = 2, .factors = picks, .lanes = lanes});
}

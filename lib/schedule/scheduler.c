#include "schedule/scheduler.h"

kw_scheduler kw_scheduler_for(kw_pool *pool, const kw_machine *machine, int threads, bool fuses)
{
    static const int64_t batches[KW_GUESSES] = {1, 16}, lengths[KW_GUESSES] = {96, 256};
    kw_scheduler scheduler = {pool, kw_pool_arena(pool), machine, threads,
                              .fuses = fuses && machine->vector_bytes};
    for (int guess = 0; guess < KW_GUESSES; guess++) {
        int64_t *values = KW_ARRAY(scheduler.arena, int64_t, kw_symbol_count(pool));
        for (int s = 0; s < kw_symbol_count(pool); s++) {
            const kw_symbol *symbol = kw_symbol_info(pool, s);
            values[s] = kw_min64(
                kw_max64((symbol->is_batch ? batches : lengths)[guess], symbol->low), symbol->high);
        }
        scheduler.guesses[guess] = values;
    }
    return scheduler;
}

double kw_guess(const kw_scheduler *scheduler, kw_expr extent, int guess)
{
    static const int64_t first_group[KW_MAX_VARS] = {0};
    return (double)kw_max64(kw_evaluate(extent, scheduler->guesses[guess], first_group).i, 1);
}

double kw_guess_points(const kw_scheduler *scheduler, const kw_stage *stage, uint64_t dims,
                       int guess)
{
    double points = 1;
    for (int d = 0; d < stage->rank; d++)
        points *= dims & KW_BIT(d) ? kw_guess(scheduler, stage->dims[d].extent, guess) : 1;
    return points;
}

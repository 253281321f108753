/* Timing each dispatch of a program. */
#ifndef KWC_PROFILE_H
#define KWC_PROFILE_H

#include "session.h"

/* A dispatch of the plan. One in a loop counts all its calls. */
typedef struct kwc_dispatch {
    const kw_step *step;
    int64_t groups;
    double calls, flops, ms; /* of the latest run */
    double min_ms;
} kwc_dispatch;

typedef struct kwc_profile {
    kw_arena *arena;
    KW_VEC(kwc_dispatch *) rows; /* in the order of the plan */
    kw_map row_of_step;
    double started_ms;
} kwc_profile;

/* For a compiled session, before any run. */
kwc_profile kwc_profile_of(const kwc_session *session);

/* Runs with an observer, which makes the device wait after each dispatch. */
bool kwc_run_profiled(kwc_session *session, kwc_profile *p, int runs);

#endif

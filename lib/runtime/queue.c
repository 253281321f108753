/* Queued runs. A context that has had one keeps a thread, which takes them in order. */
#include "runtime/context.h"
#include "runtime/fence.h"

#include <signal.h>
#include <stdlib.h>

/* Its lock is taken before a fence's. */
struct kw_queue {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    pthread_t thread;
    kw_fence *first, *last; /* a run stays first until it is over */
    atomic_bool is_closing;
};

/* NULL once the queue is closing and empty. */
static kw_fence *next_run(kw_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    while (!queue->first && !atomic_load(&queue->is_closing))
        pthread_cond_wait(&queue->changed, &queue->lock);
    kw_fence *run = queue->first;
    pthread_mutex_unlock(&queue->lock);
    return run;
}

static void carry_out(kw_context *context, kw_fence *wait)
{
    context->has_run = false;
    if (wait && !kw_fence_await(wait, &context->queue->is_closing))
        kw_fail(&context->diag, KW_CANCELLED, NULL,
                "a context was destroyed while its run waited for a fence");
    else if (wait && wait->outcome.status != KW_OK)
        context->diag = wait->outcome;
    else
        kw_context_execute(context);
}

static void *serve(void *state)
{
    kw_context *context = state;
    kw_queue *queue = context->queue;
    for (kw_fence *run; (run = next_run(queue));) {
        carry_out(context, run->waits_for);
        kw_diag outcome = context->diag;
        context->diag.status = KW_OK;
        pthread_mutex_lock(&queue->lock);
        queue->first = run->next;
        pthread_mutex_unlock(&queue->lock);
        if (run->waits_for)
            kw_fence_release(run->waits_for);
        /* In this order, so that whoever sees the fence finds the context idle. */
        atomic_fetch_sub(&context->queued_runs, 1);
        kw_fence_fulfil(run, &outcome);
    }
    return NULL;
}

static void free_queue(kw_context *context)
{
    pthread_cond_destroy(&context->queue->changed);
    pthread_mutex_destroy(&context->queue->lock);
    free(context->queue);
    context->queue = NULL;
}

static kw_status open_queue(kw_context *context)
{
    kw_queue *queue = context->queue = kw_heap_alloc(sizeof *queue);
    if (!queue)
        return kw_reject(KW_OUT_OF_MEMORY, "out of memory");
    *queue = (kw_queue){PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    /* The process's signals are for the caller's threads. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    int error = pthread_create(&queue->thread, NULL, serve, context);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!error)
        return KW_OK;
    free_queue(context);
    return kw_reject(KW_SYSTEM_ERROR, "cannot start a thread for queued runs: %s", strerror(error));
}

void kw_context_close_queue(kw_context *context)
{
    kw_queue *queue = context->queue;
    if (!queue)
        return;
    pthread_mutex_lock(&queue->lock);
    atomic_store(&queue->is_closing, true);
    if (queue->first && queue->first->waits_for)
        kw_fence_wake(queue->first->waits_for);
    pthread_cond_signal(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
    pthread_join(queue->thread, NULL);
    free_queue(context);
}

kw_status kw_context_queue_run(kw_context *context, kw_fence *wait, kw_fence *signal)
{
    if (!context || !signal || wait == signal)
        return kw_reject(KW_INVALID_ARGUMENT,
                         "kw_context_queue_run: the context or the fence to signal is NULL, or the "
                         "run would wait for its own fence");
    if (!context->program->may_queue)
        return kw_reject(KW_UNSUPPORTED,
                         "kw_context_queue_run: the program was compiled with the option "
                         "'emit-async-entry-points' false, so it has only kw_context_run");
    kw_status status = context->queue ? KW_OK : open_queue(context);
    if (status != KW_OK)
        return status;
    if (!kw_fence_promise(signal))
        return kw_reject(KW_INVALID_ARGUMENT,
                         "kw_context_queue_run: the fence to signal is settled already, or is "
                         "another run's; each run needs a new one");
    if (wait)
        kw_fence_retain(wait);
    signal->waits_for = wait;
    atomic_fetch_add(&context->queued_runs, 1);
    kw_queue *queue = context->queue;
    pthread_mutex_lock(&queue->lock);
    *(queue->first ? &queue->last->next : &queue->first) = signal;
    queue->last = signal;
    pthread_cond_signal(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
    return KW_OK;
}

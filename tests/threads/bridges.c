/* tests/threads/bridges.c: shows ThreadSanitizer the ordering that uninstrumented libraries give.
 * It is linked into that build alone, where these functions stand in front of the libraries'. */
#include <dlfcn.h>
#include <errno.h>
#include <glib.h>
#include <grpc/grpc.h>
#include <pthread.h>
#include <threads.h>

void note_release(void *address) __asm__("__tsan_release");
void note_acquire(void *address) __asm__("__tsan_acquire");

#define UNDERLYING(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))

/* Starting a batch comes before its completion. */
grpc_call_error grpc_call_start_batch(grpc_call *call, const grpc_op *ops, size_t nops, void *tag,
                                      void *reserved)
{
    note_release(tag);
    return UNDERLYING(grpc_call_start_batch)(call, ops, nops, tag, reserved);
}

grpc_event grpc_completion_queue_next(grpc_completion_queue *cq, gpr_timespec deadline,
                                      void *reserved)
{
    grpc_event event = UNDERLYING(grpc_completion_queue_next)(cq, deadline, reserved);
    if (event.type == GRPC_OP_COMPLETE)
        note_acquire(event.tag);
    return event;
}

/* Every release of a reference comes before the last one, which frees. */
void g_atomic_rc_box_release_full(gpointer mem_block, GDestroyNotify clear_func)
{
    note_release(mem_block);
    note_acquire(mem_block);
    UNDERLYING(g_atomic_rc_box_release_full)(mem_block, clear_func);
}

/* librdkafka uses C11 threads, which glibc runs past the sanitizer. Its types are pthread's. */
static int outcome_of(int failure)
{
    if (failure == ETIMEDOUT)
        return thrd_timedout;
    return failure == 0 ? thrd_success : thrd_error;
}

int thrd_create(thrd_t *thr, thrd_start_t func, void *arg)
{
    return outcome_of(pthread_create(thr, NULL, (void *(*)(void *))(void (*)(void))func, arg));
}

int thrd_join(thrd_t thr, int *res)
{
    void *result = NULL;
    int failure = pthread_join(thr, &result);
    if (res)
        *res = GPOINTER_TO_INT(result);
    return outcome_of(failure);
}

int mtx_lock(mtx_t *mutex)
{
    return outcome_of(pthread_mutex_lock((pthread_mutex_t *)mutex));
}

int mtx_unlock(mtx_t *mutex)
{
    return outcome_of(pthread_mutex_unlock((pthread_mutex_t *)mutex));
}

void mtx_destroy(mtx_t *mutex)
{
    pthread_mutex_destroy((pthread_mutex_t *)mutex);
}

int cnd_wait(cnd_t *cond, mtx_t *mutex)
{
    return outcome_of(pthread_cond_wait((pthread_cond_t *)cond, (pthread_mutex_t *)mutex));
}

int cnd_timedwait(cnd_t *cond, mtx_t *mutex, const struct timespec *time_point)
{
    return outcome_of(
        pthread_cond_timedwait((pthread_cond_t *)cond, (pthread_mutex_t *)mutex, time_point));
}

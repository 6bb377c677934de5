/* base/thread.c: thin covers over pthreads, which ThreadSanitizer can see. */
#include "base/thread.h"

#include "base/clock.h"

#include <stdatomic.h>

pthread_t thread_start(const char *name, void *(*run)(void *), void *argument)
{
    pthread_t thread = 0;
    int failure = pthread_create(&thread, NULL, run, argument);
    if (failure != 0)
        g_error("starting the %s thread: %s", name, g_strerror(failure));
    pthread_setname_np(thread, name);
    return thread;
}

typedef struct {
    SharedWork *work;
    void *context;
    size_t count;
    atomic_size_t next;
} Sharing;

static void work_on(Sharing *sharing, size_t share)
{
    for (size_t index = 0; (index = atomic_fetch_add(&sharing->next, 1)) < sharing->count;)
        sharing->work(sharing->context, share, index);
}

static void *work_on_second_share(void *sharing)
{
    work_on(sharing, 1);
    return NULL;
}

void threads_share(SharedWork *work, void *context, size_t count, size_t fewest)
{
    Sharing sharing = {work, context, count, 0};
    pthread_t second = count >= fewest ? thread_start("share", work_on_second_share, &sharing) : 0;
    work_on(&sharing, 0);
    if (count >= fewest)
        pthread_join(second, NULL);
}

pthread_mutex_t *mutex_acquire(pthread_mutex_t *mutex)
{
    pthread_mutex_lock(mutex);
    return mutex;
}

void mutex_release(pthread_mutex_t **mutex)
{
    pthread_mutex_unlock(*mutex);
}

static struct timespec timespec_of(int64_t time_us)
{
    return (struct timespec){time_us / SECOND_US, time_us % SECOND_US * 1000};
}

bool condition_wait_until(pthread_cond_t *condition, pthread_mutex_t *mutex, int64_t deadline_us)
{
    struct timespec deadline = timespec_of(deadline_us);
    return pthread_cond_clockwait(condition, mutex, CLOCK_MONOTONIC, &deadline) == 0;
}

bool semaphore_wait(sem_t *semaphore, int64_t timeout_us)
{
    struct timespec deadline = timespec_of(clock_steady_us() + timeout_us);
    return sem_clockwait(semaphore, CLOCK_MONOTONIC, &deadline) == 0;
}

void signal_raise(Signal *signal)
{
    LOCK(&signal->mutex);
    signal->raised = true;
    pthread_cond_broadcast(&signal->changed);
}

void signal_clear(Signal *signal)
{
    LOCK(&signal->mutex);
    signal->raised = false;
}

bool signal_is_raised(Signal *signal)
{
    LOCK(&signal->mutex);
    return signal->raised;
}

bool signal_wait(Signal *signal, int64_t timeout_us)
{
    int64_t deadline_us = clock_steady_us() + timeout_us;
    LOCK(&signal->mutex);
    while (!signal->raised && condition_wait_until(&signal->changed, &signal->mutex, deadline_us))
        ;
    return signal->raised;
}

int64_t backoff_us(unsigned failures, int64_t first_us, int64_t longest_us)
{
    int64_t wait_us = first_us;
    for (unsigned i = 1; i < failures && wait_us < longest_us; i++)
        wait_us *= 2;
    return (int64_t)((double)MIN(wait_us, longest_us) * g_random_double_range(0.75, 1));
}

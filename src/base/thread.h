/* base/thread.h: threads, locks that unlock themselves, and waits that can be cut short. */
#pragma once
#include <glib.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdint.h>

/* Aborts when the system has no thread to give. `name` has at most 15 bytes. */
pthread_t thread_start(const char *name, void *(*run)(void *), void *argument);

enum {
    SHARES = 2
};
/* Calls `work` for each index below `count`, on two threads once there are `fewest` indexes.
 * Calls with the same `share`, which is below SHARES, never overlap. */
typedef void SharedWork(void *context, size_t share, size_t index);
void threads_share(SharedWork *work, void *context, size_t count, size_t fewest);

/* Holds the mutex until the end of the block. */
#define LOCK(mutex)                                                                                \
    pthread_mutex_t *G_PASTE(held_, __LINE__) __attribute__((cleanup(mutex_release), unused)) =    \
        mutex_acquire(mutex)
pthread_mutex_t *mutex_acquire(pthread_mutex_t *mutex);
void mutex_release(pthread_mutex_t **mutex);

/* False once the deadline, on the steady clock, has passed. */
bool condition_wait_until(pthread_cond_t *condition, pthread_mutex_t *mutex, int64_t deadline_us);
/* False when the count stayed at zero for that long. */
bool semaphore_wait(sem_t *semaphore, int64_t timeout_us);

/* A flag that threads can wait for, such as "stop" or "done". */
typedef struct {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    bool raised;
} Signal;
#define SIGNAL_INIT ((Signal){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, false})

void signal_raise(Signal *signal);
void signal_clear(Signal *signal);
bool signal_is_raised(Signal *signal);
/* True as soon as it is raised; false after the timeout. */
bool signal_wait(Signal *signal, int64_t timeout_us);

/* How long to wait after `failures` in a row (1 or more): doubling, capped, with jitter. */
int64_t backoff_us(unsigned failures, int64_t first_us, int64_t longest_us);

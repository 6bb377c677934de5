/* broker/rabbitmq/amqp/watchdog.c: a thread that looks at a deadline twice a second. */
#include "broker/rabbitmq/amqp/watchdog.h"

#include "base/clock.h"
#include "base/thread.h"

#include <stdatomic.h>
#include <sys/socket.h>

struct Watchdog {
    int socket;
    pthread_t thread;
    Signal stop;
    _Atomic int64_t deadline_us;
    atomic_bool fired;
};

static void *watch(void *argument)
{
    Watchdog *watchdog = argument;
    while (!signal_wait(&watchdog->stop, SECOND_US / 2)) {
        if (clock_steady_us() > watchdog->deadline_us) {
            watchdog->fired = true;
            shutdown(watchdog->socket, SHUT_RDWR);
        }
    }
    return NULL;
}

Watchdog *watchdog_start(int socket)
{
    Watchdog *watchdog = g_new0(Watchdog, 1);
    watchdog->socket = socket;
    watchdog->stop = SIGNAL_INIT;
    watchdog->deadline_us = INT64_MAX;
    watchdog->thread = thread_start("amqp-watchdog", watch, watchdog);
    return watchdog;
}

void watchdog_stop(Watchdog *watchdog)
{
    if (!watchdog)
        return;
    signal_raise(&watchdog->stop);
    pthread_join(watchdog->thread, NULL);
    g_free(watchdog);
}

void watchdog_arm(Watchdog *watchdog, int64_t timeout_us)
{
    watchdog->deadline_us = clock_steady_us() + timeout_us;
}

bool watchdog_disarm(Watchdog *watchdog)
{
    watchdog->deadline_us = INT64_MAX;
    return watchdog->fired;
}

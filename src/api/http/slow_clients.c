/* api/http/slow_clients.c: a deadline for each connection, enforced by shutting its socket down. */
#include "api/http/slow_clients.h"

#include "base/clock.h"
#include "base/thread.h"

#include <sys/socket.h>

#define TURN_US (10 * SECOND_US)
/* Longer than the minute for which proxies commonly keep a connection. */
#define REST_US (75 * SECOND_US)
#define ROUND_US (500 * MILLISECOND_US)

enum {
    SLOWEST_BYTES_PER_SECOND = 64 << 10
};

struct Warden {
    pthread_t thread;
    Signal stop;
    pthread_mutex_t mutex;
    GQueue guests; /* By when their turn began, oldest first. */
};

struct Guest {
    Warden *warden;
    int socket;
    GList link;          /* `data` is NULL once it is cut off. */
    int64_t deadline_us; /* INT64_MAX while it is dlo's turn. */
};

static void cut_off(Guest *guest)
{
    shutdown(guest->socket, SHUT_RDWR);
    g_queue_unlink(&guest->warden->guests, &guest->link);
    guest->link.data = NULL;
}

static void *make_rounds(void *argument)
{
    Warden *warden = argument;
    while (!signal_wait(&warden->stop, ROUND_US)) {
        LOCK(&warden->mutex);
        int64_t now_us = clock_steady_us();
        for (GList *link = warden->guests.head, *next = NULL; link; link = next) {
            next = link->next;
            if (((Guest *)link->data)->deadline_us <= now_us)
                cut_off(link->data);
        }
    }
    return NULL;
}

Warden *warden_start(void)
{
    Warden *warden = g_new(Warden, 1);
    *warden = (Warden){.stop = SIGNAL_INIT, .mutex = PTHREAD_MUTEX_INITIALIZER};
    warden->thread = thread_start("http-warden", make_rounds, warden);
    return warden;
}

void warden_stop(Warden *warden)
{
    signal_raise(&warden->stop);
    pthread_join(warden->thread, NULL);
    g_free(warden);
}

static void make_room(Warden *warden)
{
    GList *link = warden->guests.head;
    while (link && ((Guest *)link->data)->deadline_us == INT64_MAX)
        link = link->next;
    if (link)
        cut_off(link->data);
}

Guest *guest_arrive(Warden *warden, int socket)
{
    Guest *guest = g_new(Guest, 1);
    *guest = (Guest){warden, socket, {.data = guest}, clock_steady_us() + TURN_US};
    LOCK(&warden->mutex);
    if (warden->guests.length >= WARDEN_CONNECTIONS_MAX)
        make_room(warden);
    g_queue_push_tail_link(&warden->guests, &guest->link);
    return guest;
}

void guest_leave(Guest *guest)
{
    LOCK(&guest->warden->mutex);
    if (guest->link.data)
        g_queue_unlink(&guest->warden->guests, &guest->link);
    g_free(guest);
}

static void begin_turn(Guest *guest, int64_t deadline_us)
{
    LOCK(&guest->warden->mutex);
    guest->deadline_us = deadline_us;
    if (guest->link.data) {
        g_queue_unlink(&guest->warden->guests, &guest->link);
        g_queue_push_tail_link(&guest->warden->guests, &guest->link);
    }
}

static int64_t time_for(size_t bytes)
{
    return (int64_t)bytes * SECOND_US / SLOWEST_BYTES_PER_SECOND;
}

void guest_expect(Guest *guest, size_t bytes)
{
    begin_turn(guest, clock_steady_us() + TURN_US + time_for(bytes));
}

void guest_credit(Guest *guest, size_t bytes)
{
    LOCK(&guest->warden->mutex);
    guest->deadline_us = MIN(guest->deadline_us + time_for(bytes), clock_steady_us() + TURN_US);
}

void guest_rest(Guest *guest)
{
    begin_turn(guest, clock_steady_us() + REST_US);
}

void guest_serve(Guest *guest)
{
    begin_turn(guest, INT64_MAX);
}

/* api/http/slow_clients.c: a deadline for each connection, enforced by shutting its socket down. */
#include "api/http/slow_clients.h"

#include "base/clock.h"
#include "base/thread.h"

#include <sys/socket.h>

#define TURN_US (10 * SECOND_US)
/* Longer than the minute for which proxies commonly keep a connection. */
#define IDLE_US (75 * SECOND_US)
#define CHECK_INTERVAL_US (500 * MILLISECOND_US)

enum {
    SLOWEST_BYTES_PER_SECOND = 64 << 10
};

struct ClientTimeouts {
    pthread_t thread;
    Signal stop;
    pthread_mutex_t mutex;
    GQueue clients; /* By when their turn began, oldest first. */
};

struct TimedClient {
    ClientTimeouts *timeouts;
    int socket;
    GList link;          /* `data` is NULL once it is cut off. */
    int64_t deadline_us; /* INT64_MAX while it is dlo's turn. */
};

static void cut_off(TimedClient *client)
{
    shutdown(client->socket, SHUT_RDWR);
    g_queue_unlink(&client->timeouts->clients, &client->link);
    client->link.data = NULL;
}

static void *cut_off_late_clients(void *argument)
{
    ClientTimeouts *timeouts = argument;
    while (!signal_wait(&timeouts->stop, CHECK_INTERVAL_US)) {
        LOCK(&timeouts->mutex);
        int64_t now_us = clock_steady_us();
        for (GList *link = timeouts->clients.head, *next = NULL; link; link = next) {
            next = link->next;
            if (((TimedClient *)link->data)->deadline_us <= now_us)
                cut_off(link->data);
        }
    }
    return NULL;
}

ClientTimeouts *client_timeouts_start(void)
{
    ClientTimeouts *timeouts = g_new(ClientTimeouts, 1);
    *timeouts = (ClientTimeouts){.stop = SIGNAL_INIT, .mutex = PTHREAD_MUTEX_INITIALIZER};
    timeouts->thread = thread_start("http-timeouts", cut_off_late_clients, timeouts);
    return timeouts;
}

void client_timeouts_stop(ClientTimeouts *timeouts)
{
    signal_raise(&timeouts->stop);
    pthread_join(timeouts->thread, NULL);
    g_free(timeouts);
}

static void make_room(ClientTimeouts *timeouts)
{
    GList *link = timeouts->clients.head;
    while (link && ((TimedClient *)link->data)->deadline_us == INT64_MAX)
        link = link->next;
    if (link)
        cut_off(link->data);
}

TimedClient *timed_client_add(ClientTimeouts *timeouts, int socket)
{
    TimedClient *client = g_new(TimedClient, 1);
    *client = (TimedClient){timeouts, socket, {.data = client}, clock_steady_us() + TURN_US};
    LOCK(&timeouts->mutex);
    if (timeouts->clients.length >= HTTP_CONNECTIONS_MAX)
        make_room(timeouts);
    g_queue_push_tail_link(&timeouts->clients, &client->link);
    return client;
}

void timed_client_remove(TimedClient *client)
{
    LOCK(&client->timeouts->mutex);
    if (client->link.data)
        g_queue_unlink(&client->timeouts->clients, &client->link);
    g_free(client);
}

static void begin_turn(TimedClient *client, int64_t deadline_us)
{
    LOCK(&client->timeouts->mutex);
    client->deadline_us = deadline_us;
    if (client->link.data) {
        g_queue_unlink(&client->timeouts->clients, &client->link);
        g_queue_push_tail_link(&client->timeouts->clients, &client->link);
    }
}

static int64_t time_for(size_t bytes)
{
    return (int64_t)bytes * SECOND_US / SLOWEST_BYTES_PER_SECOND;
}

void timed_client_expect(TimedClient *client, size_t bytes)
{
    begin_turn(client, clock_steady_us() + TURN_US + time_for(bytes));
}

void timed_client_credit(TimedClient *client, size_t bytes)
{
    LOCK(&client->timeouts->mutex);
    client->deadline_us = MIN(client->deadline_us + time_for(bytes), clock_steady_us() + TURN_US);
}

void timed_client_idle(TimedClient *client)
{
    begin_turn(client, clock_steady_us() + IDLE_US);
}

void timed_client_serve(TimedClient *client)
{
    begin_turn(client, INT64_MAX);
}

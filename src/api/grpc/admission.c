/* api/grpc/admission.c: a queue for each connection, served in turn. */
#include "api/grpc/admission.h"

struct Peer {
    char *name;
    size_t tickets;
    GQueue waiting;
    bool is_reading;
    size_t overdue;
    size_t bytes;
    GList turn; /* `data` is set while it is in Admission.turns. */
};

struct Admission {
    size_t budget_bytes;
    size_t bytes;
    size_t waiting;
    GHashTable *peers; /* By name. */
    GQueue turns;      /* The peers whose next request may be read. */
    GQueue reading;    /* Tickets, oldest first. */
};

Admission *admission_new(size_t budget_bytes)
{
    Admission *admission = g_new0(Admission, 1);
    admission->budget_bytes = budget_bytes;
    admission->peers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return admission;
}

void admission_free(Admission *admission)
{
    if (!admission)
        return;
    g_assert(g_hash_table_size(admission->peers) == 0);
    g_hash_table_destroy(admission->peers);
    g_free(admission);
}

/* A connection's bytes arrive one after another, so reading one request at a time costs it little.
 * It stops at half the budget, which leaves room for the others. */
static void update_turn(Admission *admission, Peer *peer)
{
    bool is_due = peer->waiting.length > 0 && !peer->is_reading &&
                  peer->overdue < ADMISSION_READS_MAX && peer->bytes <= admission->budget_bytes / 2;
    if (is_due && !peer->turn.data)
        g_queue_push_tail_link(&admission->turns, &peer->turn);
    if (!is_due && peer->turn.data)
        g_queue_unlink(&admission->turns, &peer->turn);
    peer->turn.data = is_due ? peer : NULL;
}

/* Takes the ticket out of whatever its state counts it in. */
static void withdraw(Admission *admission, Ticket *ticket)
{
    Peer *peer = ticket->peer;
    switch (ticket->state) {
    case TICKET_WAITING:
        g_queue_unlink(&peer->waiting, &ticket->link);
        admission->waiting--;
        break;
    case TICKET_READING:
        g_queue_unlink(&admission->reading, &ticket->link);
        peer->is_reading = false;
        break;
    case TICKET_OVERDUE:
        peer->overdue--;
        break;
    case TICKET_HOLDING:
        peer->bytes -= ticket->bytes;
        admission->bytes -= ticket->bytes;
        break;
    case TICKET_OUTSIDE:
        g_assert_not_reached();
    }
}

bool admission_enter(Admission *admission, Ticket *ticket, const char *connection)
{
    if (admission->waiting >= ADMISSION_WAITING_MAX)
        return false;
    Peer *peer = g_hash_table_lookup(admission->peers, connection);
    if (!peer) {
        peer = g_new0(Peer, 1);
        peer->name = g_strdup(connection);
        g_hash_table_insert(admission->peers, peer->name, peer);
    }
    *ticket = (Ticket){.state = TICKET_WAITING, .peer = peer, .link.data = ticket};
    g_queue_push_tail_link(&peer->waiting, &ticket->link);
    peer->tickets++;
    admission->waiting++;
    update_turn(admission, peer);
    return true;
}

static void mark_overdue(Admission *admission, int64_t now_us)
{
    Ticket *ticket = NULL;
    while ((ticket = g_queue_peek_head(&admission->reading)) &&
           now_us - ticket->read_start_us >= ADMISSION_READ_US) {
        withdraw(admission, ticket);
        ticket->state = TICKET_OVERDUE;
        ticket->peer->overdue++;
        update_turn(admission, ticket->peer);
    }
}

Ticket *admission_next(Admission *admission, int64_t now_us)
{
    mark_overdue(admission, now_us);
    Peer *peer = g_queue_peek_head(&admission->turns);
    if (!peer || admission->reading.length >= ADMISSION_READS_MAX ||
        admission->bytes >= admission->budget_bytes)
        return NULL;
    Ticket *ticket = g_queue_peek_head(&peer->waiting);
    withdraw(admission, ticket);
    ticket->state = TICKET_READING;
    ticket->read_start_us = now_us;
    g_queue_push_tail_link(&admission->reading, &ticket->link);
    peer->is_reading = true;
    update_turn(admission, peer);
    return ticket;
}

void admission_hold(Admission *admission, Ticket *ticket, size_t bytes)
{
    withdraw(admission, ticket);
    ticket->state = TICKET_HOLDING;
    ticket->bytes = bytes;
    ticket->peer->bytes += bytes;
    admission->bytes += bytes;
    update_turn(admission, ticket->peer);
}

void admission_leave(Admission *admission, Ticket *ticket)
{
    if (ticket->state == TICKET_OUTSIDE)
        return;
    withdraw(admission, ticket);
    ticket->state = TICKET_OUTSIDE;
    update_turn(admission, ticket->peer);
    if (--ticket->peer->tickets == 0)
        g_hash_table_remove(admission->peers, ticket->peer->name);
}

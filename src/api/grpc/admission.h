/* api/grpc/admission.h: deciding whose request is read next, so that memory stays within a budget.
 *
 * gRPC tells a request's size only once all of it is in memory, while an unread request costs no
 * more than HTTP/2's window. So a few are read at a time, and only while those already read fit
 * the budget. Connections take turns, and one that stalls holds up nobody else for long.
 * An Admission belongs to one thread. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    ADMISSION_WAITING_MAX = 2048,
    ADMISSION_READS_MAX = 4,
    /* A read that takes longer stops counting among those few. */
    ADMISSION_READ_US = 500000,
};

typedef struct Admission Admission;
typedef struct Peer Peer;

/* One call's place. It starts zeroed. */
typedef struct {
    enum {
        TICKET_OUTSIDE,
        TICKET_WAITING,
        TICKET_READING,
        TICKET_OVERDUE,
        TICKET_HOLDING
    } state;
    Peer *peer;
    GList link;
    int64_t read_start_us;
    size_t bytes;
} Ticket;

Admission *admission_new(size_t budget_bytes);
/* Every ticket must have left. */
void admission_free(Admission *admission);

/* False when too many are waiting. `connection` is any name that tells connections apart. */
bool admission_enter(Admission *admission, Ticket *ticket, const char *connection);
/* A ticket whose request may be read now, or NULL. */
Ticket *admission_next(Admission *admission, int64_t now_us);
/* The request has been read, and its call holds this much until it leaves. */
void admission_hold(Admission *admission, Ticket *ticket, size_t bytes);
/* From any state. */
void admission_leave(Admission *admission, Ticket *ticket);

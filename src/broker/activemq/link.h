/* broker/activemq/link.h: a logged-in OpenWire connection with one session. After any error it
 * can only be closed. */
#pragma once
#include "broker/activemq/openwire/commands.h"
#include "broker/activemq/openwire/frame.h"
#include "broker/activemq/settings.h"
#include "net/socket.h"

typedef struct {
    Arena *arena;
    const AmqSettings *settings;
    Socket *socket;
    bool is_artemis;
    bool is_sound; /* Logged in, with nothing gone wrong since. */
    size_t frame_bytes_max;
    int64_t inactivity_us; /* As agreed; 0 when neither side sends keep-alives. */
    int64_t patience_us;   /* For an answer. */

    Outbox outbox;
    int64_t wrote_us;
    GString *inbox;
    size_t inbox_taken;
    int64_t heard_us;
} AmqLink;

/* Tries the URL's hosts in order. `settings` must outlive it. */
MUST_USE bool amq_link_open(const AmqSettings *settings, AmqLink **out, Error *err);
/* The broker rolls back an open transaction, and takes back what was not acknowledged. */
void amq_link_close(AmqLink *link);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AmqLink, amq_link_close)

/* It was not flushed for so long that the broker may be about to drop it. */
bool amq_link_is_stale(const AmqLink *link);
/* Sends the outbox, or a keep-alive if that is empty and one is due. */
MUST_USE bool amq_link_flush(AmqLink *link, Error *err);
/* The next frame that is not the link's own business; none once the deadline has passed.
 * It is valid until the next call. */
MUST_USE bool amq_link_next(AmqLink *link, int64_t deadline_us, AmqFrame *out, Error *err);

/* Is shown each frame that comes before an answer. */
typedef void FrameVisit(AmqFrame frame, void *context);
/* The next answer, whichever command it is about. It fails when none has come within the timeout,
 * counted from `since_us`. `visit` may be NULL. */
MUST_USE bool amq_link_next_answer(AmqLink *link, int64_t since_us, FrameVisit *visit,
                                   void *context, Answer *out, Error *err);
/* Sends the outbox and waits for the answer to its last command, passing over all others. */
MUST_USE bool amq_link_call(AmqLink *link, FrameVisit *visit, void *context, Answer *out,
                            Error *err);

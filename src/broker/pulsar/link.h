/* broker/pulsar/link.h: a logged-in connection to one broker, which answers pings and renews its
 * login while it is read. Once it is not sound, it can only be closed. */
#pragma once
#include "broker/pulsar/settings.h"
#include "broker/pulsar/wire/answer.h"
#include "net/socket.h"

typedef struct PulsarLink PulsarLink;

/* Is shown the frames that no call waits for. It may put commands, but not call or read. */
typedef struct {
    void (*visit)(PulsarLink *link, PulsarFrame frame, void *context); /* It may be NULL. */
    void *context;
} PulsarListener;

struct PulsarLink {
    Arena *arena;
    const PulsarSettings *settings;
    PulsarListener listener;
    Endpoint endpoint;
    const char *behind_proxy; /* "host:port" of the broker, if `endpoint` is a proxy; or NULL. */
    Socket *socket;
    bool is_sound;
    size_t message_bytes_max; /* Of metadata and payload, as the broker says. */
    bool tells_partitions_without_creating;

    uint64_t last_id;
    GString *outbox; /* Put frames here with pulsar_frame_put. */
    GString *inbox;
    size_t inbox_taken; /* Past its end while a frame that is too large is skipped. */
    Arena *frame_arena;
    int64_t heard_us;
    int64_t pinged_us; /* 0 unless a ping is unanswered. */
};

/* `settings` must outlive it. */
MUST_USE bool pulsar_link_open(const PulsarSettings *settings, const Endpoint *endpoint,
                               const char *behind_proxy, PulsarListener listener, PulsarLink **out,
                               Error *err);
/* The broker closes its producers and consumers, and takes back what was not acknowledged. */
void pulsar_link_close(PulsarLink *link);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PulsarLink, pulsar_link_close)

/* For a request, a producer or a consumer. */
uint64_t pulsar_link_new_id(PulsarLink *link);
/* Sends the outbox. */
MUST_USE bool pulsar_link_flush(PulsarLink *link, Error *err);
/* The next frame that is not the link's own business; none once the deadline has passed. It is
 * valid until the link is read again. It pings a quiet broker, and fails when that stays silent. */
MUST_USE bool pulsar_link_next(PulsarLink *link, int64_t deadline_us, PulsarFrame *out, Error *err);
/* Shows the frame to the listener. */
void pulsar_link_pass_on(PulsarLink *link, PulsarFrame frame);

/* Sends the outbox and waits for the answer to that request, which may be a refusal: see
 * pulsar_answer_check. It is valid until the link is read again. */
MUST_USE bool pulsar_link_await(PulsarLink *link, uint64_t request_id, const PulsarCommand **out,
                                Error *err);
/* Puts `body`, gives it a new `request_id`, awaits the answer and checks it. After a refusal the
 * link is still sound. */
#define PULSAR_CALL(link, TYPE, body, ANSWER, out, err)                                            \
    (pulsar_link_await((link), PULSAR_ASK((link), TYPE, (body)), (out), (err)) &&                  \
     pulsar_answer_check(*(out), PULSAR_COMMAND__TYPE__##ANSWER, (err)))
/* Only puts it, and gives that id. */
#define PULSAR_ASK(link, TYPE, body)                                                               \
    ((body)->request_id = pulsar_link_new_id(link),                                                \
     pulsar_frame_put((link)->outbox, PULSAR_COMMAND__TYPE__##TYPE, (body)), (body)->request_id)

/* Sends the outbox and a ping, and waits until the broker has read them. */
MUST_USE bool pulsar_link_ping(PulsarLink *link, Error *err);
/* For a link that is not read for now, so that the broker's pings go unseen. */
MUST_USE bool pulsar_link_keep_alive(PulsarLink *link, Error *err);

/* broker/activemq/openwire/commands.h: what dlo sends, gathered in a buffer. A connection has one
 * session, and that has one producer. */
#pragma once
#include "broker/activemq/openwire/destination.h"
#include "letter/letter.h"

typedef struct {
    GString *bytes;
    const char *connection_id;
    uint32_t last_command; /* The number that an answer to it will name. */
    size_t last_command_at;
    uint64_t last_sequence; /* Of messages. */
} Outbox;

typedef enum {
    TRANSACTION_BEGIN = 0,
    TRANSACTION_COMMIT = 2,
} TransactionStep;

/* Makes the last command, which is still in the buffer, ask for an answer. */
void outbox_want_answer(Outbox *outbox);
/* Takes the last command back. */
void outbox_retract(Outbox *outbox);

void command_greet(Outbox *outbox, int64_t inactivity_ms);
void command_keep_alive(Outbox *outbox);
/* Either may be NULL. */
void command_log_in(Outbox *outbox, const char *user, const char *password);
void command_open_session(Outbox *outbox);
void command_open_producer(Outbox *outbox);
void command_create(Outbox *outbox, Destination destination);
void command_log_out(Outbox *outbox);
void command_shut_down(Outbox *outbox);

/* Without `in_background`, what the broker has ready comes before its answer. */
void command_subscribe(Outbox *outbox, uint64_t consumer, Destination from, int prefetch,
                       bool in_background);
/* With a selector that no message matches. */
void command_subscribe_to_nothing(Outbox *outbox, uint64_t consumer, Destination from);
/* Takes nothing. It shows up to `count` dispatches: the messages that `selector` matches, and then
 * one without a message. `selector` may be WIRE_ABSENT. */
void command_browse(Outbox *outbox, uint64_t consumer, Destination from, int count, Bytes selector);
/* What was not acknowledged goes back without counting as a delivery. */
void command_unsubscribe(Outbox *outbox, uint64_t consumer);
/* `message_id` is as the broker encoded it. */
void command_ack(Outbox *outbox, uint64_t consumer, Destination from, Bytes message_id);

void command_transact(Outbox *outbox, uint64_t transaction, TransactionStep step);
/* `transaction` may be 0, for none. The message is one that `outgoing_fault` accepts.
 * `original` is where a dead letter failed, and {0} for any other message. */
void command_send(Outbox *outbox, uint64_t transaction, Destination to, Destination original,
                  const Message *message);

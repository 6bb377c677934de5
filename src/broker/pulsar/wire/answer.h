/* broker/pulsar/wire/answer.h: which request a command answers, and whether it refuses it. */
#pragma once
#include "broker/pulsar/wire/frame.h"

/* dlo's requests count from 1, so 0 is for a command that answers none. */
uint64_t pulsar_answered_request(const PulsarCommand *command);

typedef struct {
    bool is_refused;
    PulsarError code;
    const char *text; /* The broker's words; never NULL. */
} PulsarRefusal;
/* Of an answer, or a SEND_ERROR. */
PulsarRefusal pulsar_refusal_of(const PulsarCommand *command);

/* Fails for a refusal, with the broker's words: ERROR_NOT_FOUND for a missing topic,
 * ERROR_FORBIDDEN, ERROR_INVALID for what it would refuse again, or else ERROR_UNAVAILABLE. An
 * answer of another type than `expected` fails too. */
MUST_USE bool pulsar_answer_check(const PulsarCommand *command, PulsarCommand__Type expected,
                                  Error *err);

/* broker/activemq/transaction.h: what the broker's answers, in any order, say of one transaction.
 * Pure.
 *
 * Classic refuses a send that asked for no answer with a connection error, which names no command
 * and is written by another thread: it may come after the answers to later commands. Artemis
 * answers a send that waits for room after later ones, and its refusal may then name another send,
 * or none. So a refusal tells which message was refused only when the transaction has a single one.
 */
#pragma once
#include "broker/activemq/openwire/frame.h"

enum {
    TRANSACTION_SENDS_MAX = 192
};

typedef enum {
    VERDICT_NONE,      /* An answer is still to come. */
    VERDICT_READY,     /* It may be committed. */
    VERDICT_REFUSED,   /* None was delivered, and one of its messages is to blame. */
    VERDICT_BROKEN,    /* None was delivered, and no message is to blame. */
    VERDICT_COMMITTED, /* All were delivered. */
    VERDICT_IN_DOUBT,
} Verdict;

typedef struct {
    uint32_t command;
    bool asks; /* For an answer. */
    bool is_answered;
} TransactionSend;

/* Commands are known by their numbers. */
typedef struct {
    uint32_t begin; /* It asks for an answer. */
    bool has_begun;
    TransactionSend sends[TRANSACTION_SENDS_MAX];
    size_t send_count;
    uint32_t commit; /* 0 until it is sent, which only VERDICT_READY allows. */
    Answer refusal;  /* The first that is about this transaction. */
} AmqTransaction;

/* Takes in the next answer. No more are needed after any verdict but the first two. */
Verdict transaction_hear(AmqTransaction *transaction, const Answer *answer);

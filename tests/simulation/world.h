/* simulation/world.h: one queue of payments, its consumers, dlo's store and those who act on it.
 * Whatever is under way is an event, and events happen in a random order. */
#pragma once
#include "job/hazard.h"
#include "support/memory_store.h"

enum {
    PAYMENTS = 6
};
#define QUEUE "pay"

/* What the business knows, and dlo does not. */
typedef struct {
    int failures_left;
    int processed; /* Paid or refunded. */
    int mailed;    /* By the group that shares the topic, and never fails. */
    /* Repeats and losses that a named hazard or a counted resend has allowed. */
    int repeats_allowed;
    int mails_allowed;
    bool may_be_lost;
} Payment;

typedef enum {
    IDS_NONE,
    IDS_OWN,
    IDS_REUSED
} Ids;

typedef struct {
    Ids message_ids;
    Ids report_keys;
    bool equal_bodies; /* Only correlation ids tell payments apart. */
    bool reports;
    bool parks; /* Or rejects: a drain finds a copy. */
    bool reports_headers;
    bool dates_reports;
    bool dates_copies;
    bool varies_errors;
    bool retries_reports;
    bool parks_twice;
    bool republishes; /* It retries with a fresh copy, which has other bytes and no header. */
    bool retries_to_what_it_was_given;
    bool shares_topic;
} Habits;

typedef struct World World;
typedef struct {
    void (*happen)(World *world, void *subject);
    void *subject;
    bool is_slow;
} Event;

struct World {
    Arena *arena;
    GRand *random;
    Habits habits;
    TargetReach reach;
    Payment payments[PAYMENTS];
    MemoryStore store;
    Event *events;
    size_t event_count;
    GString *story;     /* Shown when the ledger does not balance. */
    bool ignores_doubt; /* Sabotage, to show that the ledger notices. */
};

bool world_chance(World *world, int percent);
void world_schedule(World *world, void (*happen)(World *, void *), void *subject);
/* The true identity of a message, which only the simulation reads. */
Payment *payment_of(World *world, const Message *message);
#define TELL(world, ...) g_string_append_printf((world)->story, __VA_ARGS__)

/* consumers.c */
void consumers_choose_habits(World *world);
void consumers_produce(World *world, int number);
/* The broker has taken it for the queue. */
void consumers_publish(World *world, const Message *message);

/* actors.c: each starts something, which goes on as events. */
void operator_replays(World *world, Accepted accepted, bool once_per_payment);
void rule_compensates(World *world);

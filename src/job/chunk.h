/* job/chunk.h: what becomes of each letter that a job takes up, and how it is counted. Pure. */
#pragma once
#include "job/job.h"
#include "letter/identity/identity.h"
#include "letter/state.h"

#define JOB_LOST_WORKER "dlo stopped before it recorded the broker's answer"
#define JOB_MAYBE_EVICTED "its target was full, and may have dropped it to make room"

typedef enum {
    SEND_UNSENT, /* Not handed to the broker. Before the claim: it is to be sent. */
    SEND_PUBLISHED,
    SEND_FAILED,
    SEND_IN_DOUBT,
    SEND_SKIPPED,
    SEND_UNREPAIRED,
    SEND_HELD_BACK,     /* An earlier letter of its account was not sent. */
    SEND_LOST,          /* Its worker was lost, and with it the outcome. */
    SEND_MAYBE_EVICTED, /* It was confirmed, by a target that is dropping messages. */
} SendResult;

typedef struct {
    Id letter;
    const AppliedRedirect *redirect; /* Or NULL. */
    int64_t revision;                /* It is claimed only if it still has this one. */
    bool takes_any_revision; /* Unless it is a copy that goes elsewhere than the real message. */
    const Origin *target;
    SentDigest digest;
    Bytes message_id;
    Id once_per; /* Its value, when no other letter with that one may have been sent. */
    SendResult result;
    bool held;          /* Set by the claim. */
    const char *detail; /* Where it was published, or why it was not. */
    Message *repaired;  /* What is sent, if a repair made it differ. */
} ChunkItem;

typedef struct {
    int64_t place;
    bool resend;  /* The broker may have had these letters once already. */
    bool is_last; /* No letter of the job comes after these. */
    bool is_copy; /* The job holds none of the letters, and changes none. */
    ChunkItem *items;
    size_t count;
} Chunk;

/* Before the claim. The rest stay pending. */
void chunk_shorten(Chunk *chunk, size_t count);

/* In all of these, `status` is NULL for a letter that is not in the store. */
bool chunk_may_claim(const ChunkItem *item, const LetterStatus *status);
/* False when the job does not hold the letter. */
bool chunk_release_event(const ChunkItem *item, const LetterStatus *status, Id job,
                         LetterEvent *out);

/* What is left to record of an item, once the job has counted it. */
typedef struct {
    bool is_pending; /* It is to be tried again. */
    FailureKind failure;
    const char *reason;
} ItemResult;

/* For an item that was not claimed, and for a held one after its letter was released. */
ItemResult chunk_count(Job *job, const Chunk *chunk, const ChunkItem *item,
                       const LetterStatus *status);
/* For a letter that the job had counted as published. */
void chunk_count_eviction(Job *job);

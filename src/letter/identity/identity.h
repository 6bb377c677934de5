/* letter/identity/identity.h: whether an arrival is a duplicate, a second death, or a letter of its
 * own. Pure. The caller shows it the stored letters that the arrival's replay header, message id
 * and key lead to, in that order. */
#pragma once
#include "letter/identity/arrival.h"
#include "letter/replay_mark.h"
#include "letter/state.h"

/* What a second death is known by when it has lost its header. It is stored, so it must never
 * change. */
typedef struct {
    int64_t body;
    int32_t correlation_id; /* This and the key are 0 when the message has none. */
    int32_t key;
} SentDigest;
SentDigest sent_digest_of(const Message *message);

/* A stored letter, and the latest time that a job claimed it. */
typedef struct {
    Id letter;
    State state;
    Doubt doubt;
    uint32_t replay_count;
    Id job;             /* No id when none has. */
    int64_t sent_at_us; /* This and the digest are 0 when they are not known. */
    SentDigest digest;
    bool went_here;      /* The job sent it to the arrival's origin. */
    bool came_from_here; /* That is its own origin. */
} LastSend;

/* When it was sent, as nearly as is known. 0 when no broker can have had it. */
int64_t last_send_time_us(const LastSend *send);

typedef enum {
    LINK_NONE,
    LINK_PROBABLE, /* It may be that letter's second death, which stays as it is. */
    LINK_CERTAIN,  /* That letter has died again. */
} Link;

/* What is known of an arrival so far. */
typedef struct {
    ReplayMark mark; /* What it is a replay of: by its header, or else by its link. */
    bool has_header;
    bool is_return; /* `mark` is that of a return to a dead-letter queue, and no replay's. */
    Link link;      /* To `mark.letter`. */
    uint32_t replay_count;
    Id copy_job;          /* The job of which it is, or looks like, a dead copy; or no id. */
    int64_t copied_at_us; /* Set where it only looks like one. */
    bool is_doubtful;
    bool
        may_be_repeat; /* Of a part of its own kind, so it must not take an equal message's half. */
} Lineage;

/* Where it begins. */
Lineage lineage_of(const Letter *letter);

/* A copy that a job has sent, with the arrival's body and its message id, if it gives one. */
typedef struct {
    Id job;
    int64_t sent_at_us;
    const char *broker;
    const char *queue;
    SentDigest digest; /* Without its body. */
} SentCopy;
/* What such copies are stored and found by. It must never change. */
int64_t sent_copy_key(SentDigest digest, Bytes message_id);
/* Whether `lineage_follow_copy` wants those copies. */
bool lineage_needs_copies(const Lineage *lineage, const Letter *letter);
/* For each of them, the latest first, and before all that follows. */
void lineage_follow_copy(Lineage *lineage, const Letter *letter, const SentCopy *copy);

/* For the letter that its replay header names. */
void lineage_follow_header(Lineage *lineage, const Letter *letter, const LastSend *named);
/* Whether `lineage_follow_id` wants the letters that have its message id. */
bool lineage_needs_id(const Lineage *lineage, const Letter *letter);
/* For each of those, the likeliest first, until it is true. */
bool lineage_follow_id(Lineage *lineage, const Letter *letter, const LastSend *same_id);

/* For an arrival whose `copy_key` another one has: a broker that dead-letters at least once may put
 * one message into a stream twice. */
void lineage_note_copy(Lineage *lineage);

/* What a new letter is stored with. */
Doubt lineage_doubt(const Lineage *lineage, const Letter *letter, bool follows_success);

/* Last, for a new letter that has a link: whether the linked one, in that state, now dies again. */
bool lineage_closes(Lineage *lineage, State previous);

/* In place of that, for a return: whether the linked letter now gives way to the new one. */
bool lineage_takes_back(Lineage *lineage, const LetterStatus *returned);
/* The key that other copies of the same message share, or no id. */
Id arrival_copy_key(const Arrival *arrival, const Lineage *lineage);

/* Sets a report's identity, key and fingerprint. `idempotency_key` may be empty. */
void report_identify(Arrival *report, Bytes idempotency_key);

/* The arrival that was stored under a key. */
typedef struct {
    Fingerprint fingerprint;
    bool by_redelivery;
    LastSend send; /* Of its letter. Only `letter` is set when that is not in the store. */
} KeyHolder;

typedef enum {
    KEY_DUPLICATE,
    KEY_OWN_LETTER,
    /* It is not that arrival, but may be a retry of another: claim the changed key instead. */
    KEY_TRY_NEXT,
} KeyVerdict;

KeyVerdict identity_judge(const Arrival *arrival, const KeyHolder *holder, Id *key,
                          Lineage *lineage);

typedef enum {
    FAILED_UNDATED,
    FAILED_BEFORE,
    FAILED_IN_THAT_SECOND, /* Its time is a whole second, so it could be either. */
    FAILED_AFTER,
} FailureOrder;
FailureOrder failure_order(const Letter *letter, int64_t sent_at_us);

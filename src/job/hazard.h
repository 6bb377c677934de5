/* job/hazard.h: the one table of what could deliver a message twice, or lose one. Pure.
 * A hazard keeps a letter from being sent until an operator, or a rule's config, names it. */
#pragma once
#include "dlo/v1/replay_service.pb-c.h"
#include "letter/letter.h"

/* A bit for each Inclusion that was named. */
typedef unsigned Accepted;
Accepted hazards_accepted(const Inclusion *include, size_t count);
/* Those that are about consumers, which a return to a dead-letter queue does not reach. */
Accepted hazards_waived_by_return(void);
/* Those of a target, which are nothing to a copy that goes elsewhere than the real message. */
Accepted hazards_waived_by_copy(void);
/* From a word such as "fan-out", in any case. The error lists the words. */
MUST_USE bool hazard_parse(const char *word, Inclusion *out, Error *err);

/* What a broker says of a target. All zero is a queue that one consumer reads each message of. */
typedef struct {
    /* The groups or subscriptions that each get a copy, sorted. */
    const char **readers;
    size_t reader_count;
    /* Why there may be others, as a clause: "ActiveMQ does not list ...". Or NULL. */
    const char *unseen_readers;
    /* The remedy, where a retry or a second death could be lost. Or NULL. */
    const char *no_way_back;
    /* For one letter: why its second death would come to no drain and not be reported. Or NULL. */
    const char *dead_end;
    bool is_drained; /* One of dlo's patterns takes it. */
} TargetReach;

/* It has a routing key other than its queue's name, which a second death may depend on. */
bool target_has_own_key(const Origin *target);
/* Whether a consumer that did not fail on the letter would get it there. */
bool reach_fans_out(const TargetReach *reach, const Letter *letter, const Origin *target);

/* Whether a consumer of the target reported this letter, and so would report it again. */
bool target_reported_letter(const Origin *target, const Letter *letter);

/* Each gives OMISSION_REASON_UNSPECIFIED when nothing stands in the way. `letter` may be NULL for
 * the first, when it is not in the store. A returned letter needs its timeline. */
OmissionReason hazard_of_letter(const Letter *letter, int64_t replays_max, Accepted accepted);
OmissionReason hazard_of_target(const TargetReach *reach, const Letter *letter,
                                const Origin *target, Accepted accepted);
/* In place of the first, for a letter that is to be copied. It may be NULL. */
OmissionReason hazard_of_original(const Letter *letter, Accepted accepted);
/* After that, if the copy would go where the real message goes. */
OmissionReason hazard_of_copy_to_origin(const Letter *letter, int64_t replays_max,
                                        Accepted accepted);

/* For a person: why letters are left out, and what to do about it. */
const char *omission_text(OmissionReason reason);
/* A return takes neither --to nor --broker, so it has other remedies. */
const char *omission_text_in_job(OmissionReason reason, bool is_return);
/* The same for a hazard of a target, with what the broker said of it. */
const char *omission_text_for(Arena *arena, OmissionReason reason, const TargetReach *reach,
                              const Origin *target);
/* Its two steps: what the broker said, or NULL for a reason that is no hazard; and the whole. */
const char *hazard_detail(Arena *arena, OmissionReason reason, const TargetReach *reach,
                          const Origin *target);
const char *omission_text_with(Arena *arena, OmissionReason reason, const char *detail);
/* Its row of the table, without a count or a detail. NULL for a reason that is no hazard. */
Hazard *hazard_describe(Arena *arena, OmissionReason reason, Accepted accepted);

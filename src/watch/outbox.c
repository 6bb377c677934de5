/* watch/outbox.c: sends notices and compensations, one a turn and at least once. No connection to
 * the store is held while an endpoint answers. */
#include "store/watch/outbox.h"
#include "base/clock.h"
#include "base/failpoint.h"
#include "base/log.h"
#include "base/thread.h"
#include "store/causes.h"
#include "store/letters.h"
#include "store/triage.h"
#include "store/watch/rules.h"
#include "watch/chore.h"
#include "watch/notifier.h"

#define LEASE_MARGIN_US (15 * SECOND_US)

static const Metric attempts_total = {"dlo_notifier_attempts_total", METRIC_COUNTER,
                                      "Attempts to send a notice or a compensation.",
                                      .labels = {"notifier", "outcome"}};

static const TriageKind triage_compensate = {"compensate", STATE__STATE_OPEN, LETTER_DISCARDED,
                                             STEP__STEP_COMPENSATED};

/* Longer than any attempt. */
static int64_t lease_us(const NotifierList *notifiers)
{
    int64_t longest_us = 0;
    for (size_t i = 0; i < notifiers->count; i++)
        longest_us = MAX(longest_us, notifiers->items[i].timeout_us);
    return longest_us + LEASE_MARGIN_US;
}

static int64_t retry_delay_us(unsigned attempt)
{
    return backoff_us(attempt, SECOND_US, 5 * MINUTE_US);
}

/* `trouble` is NULL when it was sent. After a failure the thread waits, to spare the endpoint. */
static void note_attempt(Shift *shift, const char *notifier, unsigned attempt, const Error *trouble)
{
    metrics_add(shift->metrics, &attempts_total, LABELS(notifier, trouble ? "failed" : "sent"), 1);
    if (trouble)
        log_warn("a notifier failed", LOG_TEXT("notifier", notifier),
                 LOG_NUMBER("attempt", attempt), LOG_TEXT("error", trouble->message));
    shift->more = !trouble;
}

bool deliver_notice(Shift *shift, Error *err)
{
    const NotifierList *notifiers = &shift->latest->notifiers;
    if (notifiers->count == 0)
        return true;
    g_autoptr(Db) db = NULL;
    OutboxNotice taken;
    if (!store_acquire(shift->store, &db, err) ||
        !outbox_take(db, NAMES_OF(shift->arena, *notifiers), lease_us(notifiers), shift->arena,
                     &taken, err))
        return false;
    db_release(g_steal_pointer(&db));
    if (taken.id == 0)
        return true;

    const NotifierConfig *notifier = notifier_named(notifiers, taken.notifier);
    Error trouble;
    bool sent = WITH_FAILPOINTS(
        "notice.send", notifier_send(notifier, shift->http, taken.notice, &trouble), &trouble);
    note_attempt(shift, taken.notifier, taken.attempt, sent ? NULL : &trouble);
    return store_acquire(shift->store, &db, err) &&
           (sent ? outbox_remove(db, taken.id, err)
                 : outbox_delay(db, taken.id, retry_delay_us(taken.attempt), err));
}

typedef struct {
    OutboxLetter taken;
    const RuleConfig *rule;
    Letter *letter; /* NULL when there is none to post. */
} Post;

static bool take_post(Shift *shift, Post *post, Error *err)
{
    const RuleList *rules = &shift->latest->rules;
    TextList names = {0};
    for (size_t i = 0; i < rules->count; i++)
        if (rules->items[i].compensate.webhook)
            ARENA_APPEND(shift->arena, names.items, names.count, rules->items[i].name);
    if (names.count == 0)
        return true;
    g_autoptr(Db) db = NULL;
    if (!store_acquire(shift->store, &db, err) ||
        !compensation_take(db, names, lease_us(&shift->latest->notifiers), shift->arena,
                           &post->taken, err))
        return false;
    if (!id_is_set(post->taken.letter))
        return true;
    Letter *letter = NULL;
    size_t loaded = 0;
    if (!letters_load(db, &post->taken.letter, 1, SIZE_MAX, shift->arena, &letter, &loaded, err))
        return false;
    post->rule = rule_named(rules, post->taken.rule);
    shift->more = true;
    if (!letter || letter->state != STATE__STATE_OPEN ||
        letter->doubt != DOUBT__DOUBT_UNSPECIFIED || !query_matches(post->rule->query, letter))
        return compensation_end(db, post->taken.letter, err);
    post->letter = letter;
    return true;
}

static bool record_accepted(Db *db, const Post *post, Arena *arena, Error *err)
{
    const RuleConfig *rule = post->rule;
    Triage triage = {&triage_compensate, id_new(clock_now_us()), rule->actor, rule->match,
                     arena_printf(arena, "posted to %s", rule->compensate.webhook)};
    size_t changed = 0;
    /* The rule's row comes before any letter, as in its own turn. */
    return rule_record(db, rule->name, &(RuleDeeds){.done = 1}, err) &&
           triage_apply(db, &triage, &post->taken.letter, 1, &changed, err) &&
           compensation_end(db, post->taken.letter, err);
}

static bool record_refused(Db *db, const Post *post, const Error *trouble, Error *err)
{
    const OutboxLetter *taken = &post->taken;
    RuleDeeds deeds = {.exhausted_causes = (int64_t[]){cause_id_of(post->letter->cause_id)},
                       .exhausted = taken->is_last_attempt,
                       .error = trouble->message};
    return rule_record(db, taken->rule, &deeds, err) &&
           (taken->is_last_attempt
                ? compensation_end(db, taken->letter, err)
                : compensation_delay(db, taken->letter, retry_delay_us(taken->attempt), err));
}

bool post_compensation(Shift *shift, Error *err)
{
    Post post = {0};
    if (!take_post(shift, &post, err))
        return false;
    if (!post.letter)
        return true;

    Compensation compensation = COMPENSATION__INIT;
    compensation.rule = post.rule->name;
    compensation.letter = post.letter;
    letter_make_presentable(shift->arena, post.letter);
    const NotifierConfig *webhook =
        notifier_named(&shift->latest->notifiers, post.rule->compensate.webhook);
    Error trouble;
    bool sent = WITH_FAILPOINTS(
        "compensation.post",
        webhook_post(webhook, shift->http, post.letter->id, &compensation, &trouble), &trouble);
    note_attempt(shift, webhook->name, post.taken.attempt, sent ? NULL : &trouble);

    g_autoptr(Db) db = NULL;
    return store_acquire(shift->store, &db, err) && db_begin(db, err) &&
           (sent ? record_accepted(db, &post, shift->arena, err)
                 : record_refused(db, &post, &trouble, err)) &&
           WITH_FAILPOINTS("compensation.record", db_commit(db, err), err);
}

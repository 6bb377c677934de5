/* watch/outbox.c: sends notices and compensations, one a turn and at least once. No connection to
 * the store is held while an endpoint answers. */
#include "base/clock.h"
#include "base/failpoint.h"
#include "base/log.h"
#include "base/thread.h"
#include "store/letters/letters.h"
#include "store/watch/alerts.h"
#include "store/watch/compensations.h"
#include "watch/alerts/notifier.h"
#include "watch/chore.h"

#define LEASE_MARGIN_US (15 * SECOND_US)

static const Metric attempts_total = {"dlo_notifier_attempts_total", METRIC_COUNTER,
                                      "Attempts to send a notice or a compensation.",
                                      .labels = {"notifier", "outcome"}};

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
    QueuedCompensation claimed;
    const RuleConfig *rule;
    Letter *letter; /* NULL when there is none to post. */
} Post;

/* Judges the letter again under its lock, and claims it or ends its compensation. */
static bool claim_or_end(Shift *shift, Db *db, LetterStatus *status, Post *post, Error *err)
{
    QueuedCompensation *taken = &post->claimed;
    Letter *letter = NULL;
    size_t loaded = 0;
    post->rule = rule_named(&shift->latest->rules, taken->rule);
    if (status && compensation_may_claim(&taken->status, status) &&
        !letters_load(db, &taken->letter, 1, SIZE_MAX, shift->arena, &letter, &loaded, err))
        return false;
    if (!letter || !query_matches(post->rule->query, letter))
        return compensation_end(db, taken->letter, err);
    post->letter = letter;
    return compensation_claim(db, taken, status, lease_us(&shift->latest->notifiers), err);
}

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
    LetterStatus *status = NULL;
    if (!store_acquire(shift->store, &db, err) || !db_begin(db, err) ||
        !compensation_take(db, names, shift->arena, &post->claimed, &status, err))
        return false;
    if (!id_is_set(post->claimed.letter))
        return true;
    shift->more = true;
    return claim_or_end(shift, db, status, post, err) &&
           WITH_FAILPOINTS("compensation.claim", db_commit(db, err), err);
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
    unsigned attempt = post.claimed.status.attempts;
    note_attempt(shift, webhook->name, attempt, sent ? NULL : &trouble);

    PostResult result = {.outcome = POST_ACCEPTED,
                         .query = post.rule->match,
                         .note = arena_printf(shift->arena, "posted to %s", webhook->name)};
    if (!sent) {
        bool is_refused = trouble.code == ERROR_UNAVAILABLE || trouble.code == ERROR_INVALID;
        result.outcome = is_refused ? POST_REFUSED : POST_UNANSWERED;
        result.trouble = trouble.message;
        result.retry_us = retry_delay_us(attempt);
    }
    g_autoptr(Db) db = NULL;
    return store_acquire(shift->store, &db, err) && db_begin(db, err) &&
           compensation_settle(db, &post.claimed, &result, err) &&
           WITH_FAILPOINTS("compensation.record", db_commit(db, err), err);
}

bool release_abandoned_letter(Shift *shift, Error *err)
{
    g_autoptr(Db) db = NULL;
    QueuedCompensation abandoned;
    if (!store_acquire(shift->store, &db, err) ||
        !compensation_find_abandoned(db, shift->arena, &abandoned, err))
        return false;
    if (!id_is_set(abandoned.letter))
        return true;
    shift->more = true;
    PostResult result = {.outcome = POST_UNANSWERED,
                         .query = "",
                         .note = "",
                         .trouble = "dlo was interrupted before it recorded the webhook's answer"};
    return db_begin(db, err) && compensation_settle(db, &abandoned, &result, err) &&
           db_commit(db, err);
}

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
static void note_attempt(ChoreContext *context, const char *notifier, unsigned attempt,
                         const Error *trouble)
{
    metrics_add(context->metrics, &attempts_total, LABELS(notifier, trouble ? "failed" : "sent"),
                1);
    if (trouble)
        log_warn("a notifier failed", LOG_TEXT("notifier", notifier),
                 LOG_NUMBER("attempt", attempt), LOG_TEXT("error", trouble->message));
    context->more = !trouble;
}

static bool is_listed(const char *address, TextList list)
{
    for (size_t i = 0; i < list.count; i++)
        if (g_str_equal(list.items[i], address))
            return true;
    return false;
}

/* Of the addresses that the config has now, `later` gets those who must first get an earlier
 * notice. */
static Recipients choose_recipients(Arena *arena, const NotifierConfig *notifier,
                                    const OutboxNotice *taken, TextList *later)
{
    Recipients recipients = {.arena = arena};
    for (size_t i = 0; i < notifier->to.count; i++) {
        const char *address = notifier->to.items[i];
        TextList *list = is_listed(address, taken->behind) ? later : &recipients.to;
        if (!*taken->recipient || g_str_equal(address, taken->recipient))
            ARENA_APPEND(arena, list->items, list->count, address);
    }
    return recipients;
}

/* False when it must be tried again as it is. Otherwise only `rest` have yet to get it. */
static bool send_notice(ChoreContext *context, const OutboxNotice *taken, TextList *rest)
{
    const NotifierConfig *notifier = notifier_named(&context->config->notifiers, taken->notifier);
    Recipients recipients = choose_recipients(context->arena, notifier, taken, rest);
    bool is_for_one = *taken->recipient != '\0';
    if (recipients.to.count == 0 && (is_for_one || rest->count > 0)) {
        context->more = true;
        return true;
    }
    Error trouble;
    bool sent = WITH_FAILPOINTS(
        "notice.send", notifier_send(notifier, context->http, taken->notice, &recipients, &trouble),
        &trouble);
    if (sent && recipients.refusals)
        error_set(&trouble, ERROR_UNAVAILABLE, "the mail server took it, but turned away %s",
                  recipients.refusals);
    note_attempt(context, taken->notifier, taken->attempt,
                 sent && !recipients.refusals ? NULL : &trouble);
    context->more = sent;
    for (size_t i = 0; sent && i < recipients.deferred.count; i++)
        ARENA_APPEND(context->arena, rest->items, rest->count, recipients.deferred.items[i]);
    /* When a server refuses everybody, the fault is more likely its setup, which can be mended. */
    return sent || (is_for_one && recipients.refused.count > 0);
}

bool deliver_notice(ChoreContext *context, Error *err)
{
    const NotifierList *notifiers = &context->config->notifiers;
    if (notifiers->count == 0)
        return true;
    g_autoptr(Db) db = NULL;
    OutboxNotice taken;
    if (!store_acquire(context->store, &db, err) ||
        !outbox_take(db, NAMES_OF(context->arena, *notifiers), lease_us(notifiers), context->arena,
                     &taken, err))
        return false;
    db_release(g_steal_pointer(&db));
    if (taken.id == 0)
        return true;

    TextList rest = {0};
    bool is_done = send_notice(context, &taken, &rest);
    int64_t delay_us = retry_delay_us(taken.attempt);
    if (!store_acquire(context->store, &db, err))
        return false;
    if (!is_done)
        return outbox_delay(db, taken.id, delay_us, err);
    return rest.count > 0 ? outbox_split(db, taken.id, rest, delay_us, err)
                          : outbox_remove(db, taken.id, err);
}

typedef struct {
    QueuedCompensation claimed;
    const RuleConfig *rule;
    Letter *letter; /* NULL when there is none to post. */
} Post;

/* Judges the letter again under its lock, and claims it or ends its compensation. */
static bool claim_or_end(ChoreContext *context, Db *db, LetterStatus *status, Post *post,
                         Error *err)
{
    QueuedCompensation *taken = &post->claimed;
    Letter *letter = NULL;
    size_t loaded = 0;
    post->rule = rule_named(&context->config->rules, taken->rule);
    if (status && compensation_may_claim(&taken->status, status) &&
        !letters_load(db, &taken->letter, 1, SIZE_MAX, context->arena, &letter, &loaded, err))
        return false;
    g_auto(BodyView) view = query_view(post->rule->query, letter);
    if (!letter || query_decide(post->rule->query, &view) != TRUTH_YES)
        return compensation_end(db, taken->letter, err);
    post->letter = letter;
    return compensation_claim(db, taken, status, lease_us(&context->config->notifiers), err);
}

static bool take_post(ChoreContext *context, Post *post, Error *err)
{
    const RuleList *rules = &context->config->rules;
    TextList names = {0};
    for (size_t i = 0; i < rules->count; i++)
        if (rules->items[i].compensate.webhook)
            ARENA_APPEND(context->arena, names.items, names.count, rules->items[i].name);
    if (names.count == 0)
        return true;
    g_autoptr(Db) db = NULL;
    LetterStatus *status = NULL;
    if (!store_acquire(context->store, &db, err) || !db_begin(db, err) ||
        !compensation_take(db, names, context->arena, &post->claimed, &status, err))
        return false;
    if (!id_is_set(post->claimed.letter))
        return true;
    context->more = true;
    return claim_or_end(context, db, status, post, err) &&
           WITH_FAILPOINTS("compensation.claim", db_commit(db, err), err);
}

bool post_compensation(ChoreContext *context, Error *err)
{
    Post post = {0};
    if (!take_post(context, &post, err))
        return false;
    if (!post.letter)
        return true;

    Compensation compensation = COMPENSATION__INIT;
    compensation.rule = post.rule->name;
    compensation.letter = post.letter;
    letter_make_presentable(context->arena, post.letter);
    const NotifierConfig *webhook =
        notifier_named(&context->config->notifiers, post.rule->compensate.webhook);
    Error trouble;
    bool sent = WITH_FAILPOINTS(
        "compensation.post",
        webhook_post(webhook, context->http, post.letter->id, &compensation, &trouble), &trouble);
    unsigned attempt = post.claimed.status.attempts;
    note_attempt(context, webhook->name, attempt, sent ? NULL : &trouble);

    PostResult result = {.outcome = POST_ACCEPTED,
                         .query = post.rule->match,
                         .note = arena_printf(context->arena, "posted to %s", webhook->name)};
    if (!sent) {
        bool is_refused = trouble.code == ERROR_UNAVAILABLE || trouble.code == ERROR_INVALID;
        result.outcome = is_refused ? POST_REFUSED : POST_UNANSWERED;
        result.trouble = trouble.message;
        result.retry_us = retry_delay_us(attempt);
    }
    g_autoptr(Db) db = NULL;
    return store_acquire(context->store, &db, err) && db_begin(db, err) &&
           compensation_settle(db, &post.claimed, &result, err) &&
           WITH_FAILPOINTS("compensation.record", db_commit(db, err), err);
}

bool release_abandoned_letter(ChoreContext *context, Error *err)
{
    g_autoptr(Db) db = NULL;
    QueuedCompensation abandoned;
    if (!store_acquire(context->store, &db, err) ||
        !compensation_find_abandoned(db, context->arena, &abandoned, err))
        return false;
    if (!id_is_set(abandoned.letter))
        return true;
    context->more = true;
    PostResult result = {.outcome = POST_UNANSWERED,
                         .query = "",
                         .note = "",
                         .trouble = "dlo was interrupted before it recorded the webhook's answer"};
    return db_begin(db, err) && compensation_settle(db, &abandoned, &result, err) &&
           db_commit(db, err);
}

/* watch/alerts/notice.c: a notice takes only what a viewer may see, so no personal data. */
#include "watch/alerts/notice.h"

#include "base/clock.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    PHRASE_CHARACTERS_MAX = 200
};

/* A sender's text as part of one line, which it can neither end nor reorder. */
static const char *phrase(Arena *arena, const char *text)
{
    g_autoptr(GString) line = g_string_new(NULL);
    const char *at = bytes_to_text(arena, bytes_of_string(text));
    for (size_t n = 0; *at != '\0' && n < PHRASE_CHARACTERS_MAX; n++, at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        bool is_plain = g_unichar_isprint(character) && !g_unichar_isspace(character);
        g_string_append_unichar(line, is_plain ? character : ' ');
    }
    return arena_printf(arena, "%s%s", line->str, *at != '\0' ? "…" : "");
}

static const char *place_of(Arena *arena, const char *broker, const char *queue)
{
    return phrase(arena, arena_printf(arena, "%s%s%s", *queue ? queue : "an unknown queue",
                                      *broker ? " on " : "", broker));
}

static const char *letters_in_words(Arena *arena, uint64_t count, const char *adjective)
{
    return arena_printf(arena, "%" PRIu64 " %sletter%s", count, adjective, count == 1 ? "" : "s");
}

/* `path` is the console's, and `value` goes after it. */
static Notice *notice_new(NoticeSource source, const char *path, const char *value)
{
    int64_t now_us = clock_now_us();
    g_autofree char *escaped = g_uri_escape_string(value, NULL, false);
    Notice *notice = PROTO_NEW(source.arena, notice);
    notice->id = id_format(source.arena, id_new(now_us));
    notice->time = timestamp_new(source.arena, now_us);
    notice->alert = source.alert ? source.alert->name : "trial";
    notice->kind = source.alert ? alert_kind_name(source.alert->on) : "trial";
    if (source.public_url)
        notice->link = arena_printf(source.arena, "%s%s%s", source.public_url, path, escaped);
    return notice;
}

static void add_line(Arena *arena, Notice *notice, const char *line)
{
    notice->text = arena_printf(arena, "%s%s%s", notice->text, *notice->text ? "\n" : "", line);
}

static void add_cause(Arena *arena, Notice *notice, const Cause *cause)
{
    Cause *told = arena_copy(arena, cause, sizeof *cause);
    told->pattern = told->note = "";
    ARENA_APPEND(arena, notice->causes, notice->n_causes, told);
}

static void list_cause(Arena *arena, Notice *notice, const Cause *cause)
{
    add_cause(arena, notice, cause);
    add_line(arena, notice,
             arena_printf(arena, "%" PRIu64 " open in %s: %s", cause->open_count,
                          place_of(arena, cause->origin->broker, cause->origin->queue),
                          phrase(arena, cause->title)));
}

Notice *notice_of_cause(NoticeSource source, const Cause *cause)
{
    static const char *const headings[] = {
        [ALERT_NEW_CAUSE] = "New cause",
        [ALERT_REGRESSION] = "A cause is back",
        [ALERT_RULE_EXHAUSTED] = "A rule gave up",
    };
    Arena *arena = source.arena;
    Notice *notice = notice_new(source, "/#/causes/", cause->id);
    notice->subject = cause->id;
    notice->count = cause->open_count;
    notice->title =
        arena_printf(arena, "%s: %s", headings[source.alert->on], phrase(arena, cause->title));
    notice->text = arena_printf(
        arena, "%s in %s\ndlo search cause:%s", letters_in_words(arena, cause->open_count, "open "),
        place_of(arena, cause->origin->broker, cause->origin->queue), cause->id);
    add_cause(arena, notice, cause);
    return notice;
}

static void ask_approvers(Arena *arena, Notice *notice, const Job *job)
{
    notice->title =
        arena_printf(arena, "%s of %s awaits approval", job->erasure ? "An erasure" : "A replay",
                     letters_in_words(arena, job->total, ""));
    notice->text = arena_printf(
        arena, "%s asks, and it expires at %s\ndlo jobs show %s", phrase(arena, job->actor),
        time_format(arena, timestamp_to_us(job->approval->expire_time)), job->id);
}

Notice *notice_of_job(NoticeSource source, const Job *job)
{
    Arena *arena = source.arena;
    Notice *notice = notice_new(source, "/#/jobs/", job->id);
    notice->subject = job->id;
    notice->count = job->pending;
    if (job->state == JOB_STATE__JOB_STATE_AWAITING_APPROVAL) {
        ask_approvers(arena, notice, job);
        return notice;
    }
    notice->title = arena_printf(arena, "A replay paused: %s", phrase(arena, job->detail));
    notice->text =
        arena_printf(arena, "%s still to send, for %s\ndlo jobs show %s",
                     letters_in_words(arena, job->pending, ""), phrase(arena, job->actor), job->id);
    return notice;
}

Notice *notice_of_archive(NoticeSource source, const char *error)
{
    Notice *notice = notice_new(source, "/", "");
    notice->title = "Archiving failed";
    notice->text = arena_printf(source.arena, "%s\nThe letters are still in the store.",
                                phrase(source.arena, error));
    return notice;
}

Notice *notice_of_drain(NoticeSource source, const Drain *drain, bool resolved)
{
    Arena *arena = source.arena;
    Notice *notice = notice_new(source, "/", "");
    notice->subject = arena_printf(arena, "%s/%s", drain->broker, drain->queue);
    notice->resolved = resolved;
    notice->title = arena_printf(
        arena, "The drain of %s is %s", place_of(arena, drain->broker, drain->queue),
        resolved ? (drain->state ? "running again" : "no longer down")
                 : proto_enum_word(arena, &drain_state__descriptor, (int)drain->state));
    if (!resolved && *drain->last_error)
        add_line(arena, notice, phrase(arena, drain->last_error));
    if (!resolved)
        add_line(arena, notice, "Its messages stay on the broker.");
    return notice;
}

Notice *notice_of_count(NoticeSource source, uint64_t count, Cause *const *largest,
                        size_t largest_count, size_t cause_count)
{
    Arena *arena = source.arena;
    const AlertConfig *alert = source.alert;
    bool is_rate = alert->on == ALERT_RATE;
    /* The alert's `match` may quote personal data, so the link leaves it out. */
    Notice *notice = notice_new(source, "/", "");
    notice->count = count;
    notice->resolved = count <= (uint64_t)alert->above;
    notice->title = arena_printf(arena, "%s%s, %s %" PRId64,
                                 letters_in_words(arena, count, is_rate ? "" : "open "),
                                 is_rate ? " in a minute" : "",
                                 notice->resolved ? "no longer above" : "above", alert->above);
    for (size_t i = 0; !notice->resolved && i < largest_count; i++)
        list_cause(arena, notice, largest[i]);
    if (!notice->resolved && cause_count > largest_count)
        add_line(arena, notice, arena_printf(arena, "and %zu more", cause_count - largest_count));
    return notice;
}

static int most_letters_first(const void *a, const void *b)
{
    uint64_t first = (*(Notice *const *)a)->count;
    uint64_t second = (*(Notice *const *)b)->count;
    return (first < second) - (first > second);
}

Notice *notice_digest(NoticeSource source, Notice **notices, size_t count, size_t waiting)
{
    static const char *const headings[] = {
        [ALERT_NEW_CAUSE] = "New causes",
        [ALERT_REGRESSION] = "Causes that are back",
        [ALERT_RULE_EXHAUSTED] = "Causes that rules gave up on",
        [ALERT_JOB_PAUSED] = "Replays that paused",
        [ALERT_APPROVAL_NEEDED] = "Jobs that await approval",
        [ALERT_ARCHIVE_FAILED] = "Failures of archiving",
    };
    Arena *arena = source.arena;
    Notice *digest = notice_new(source, "/", "");
    digest->digest = true;
    digest->count = count;
    digest->title = arena_printf(arena, "%s: %s%zu", headings[source.alert->on],
                                 waiting > 0 ? "at least " : "", count);
    qsort(notices, count, sizeof(Notice *), most_letters_first);
    for (size_t i = 0; i < MIN(count, NOTICE_ITEMS_MAX); i++) {
        if (notices[i]->n_causes > 0)
            list_cause(arena, digest, notices[i]->causes[0]);
        else
            add_line(arena, digest, notices[i]->text);
    }
    if (count > NOTICE_ITEMS_MAX)
        add_line(arena, digest, arena_printf(arena, "and %zu more", count - NOTICE_ITEMS_MAX));
    if (waiting > 0)
        add_line(arena, digest, arena_printf(arena, "Left for the next notice: %zu", waiting));
    return digest;
}

Notice *notice_trial(Arena *arena, const char *public_url)
{
    Notice *notice = notice_new((NoticeSource){arena, NULL, public_url}, "/", "");
    notice->title = "A trial notice";
    notice->text = "Somebody ran dlo doctor --notify. Nothing is wrong.";
    return notice;
}

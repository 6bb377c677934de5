/* search/totals/by.c: a field, or one of the words that a query has a term for. */
#include "search/totals/by.h"

#include "base/clock.h"
#include "letter/amount.h"
#include "letter/quotes.h"

#include <string.h>

static const char *const words[] = {
    [BY_BROKER] = "broker", [BY_QUEUE] = "queue", [BY_CONSUMER] = "consumer",
    [BY_CAUSE] = "cause",   [BY_STATE] = "state", [BY_REASON] = "reason",
    [BY_HOUR] = "hour",     [BY_DAY] = "day",     [BY_FIELD] = NULL,
};

bool totals_by_parse(Arena *arena, const char *text, const BusinessKeys *keys, TotalsBy *out,
                     Error *err)
{
    *out = (TotalsBy){.kind = *text == '\0' ? BY_NOTHING : 0};
    while (out->kind < BY_FIELD && g_ascii_strcasecmp(text, words[out->kind]) != 0)
        out->kind++;
    return out->kind != BY_FIELD ||
           field_parse_besides(arena, text, words, keys, &out->field, err) || error_wrap(err, "by");
}

bool totals_by_needs_content(const TotalsBy *by)
{
    return by->kind == BY_FIELD || by->kind == BY_CONSUMER;
}

static int64_t period_us(const TotalsBy *by)
{
    return by->kind == BY_HOUR ? HOUR_US : DAY_US;
}

static const char *narrow_value(Arena *arena, const TotalsBy *by, const Letter *letter)
{
    Reason reason = letter->failure->reason;
    switch (by->kind) {
    case BY_BROKER:
        return letter->origin->broker;
    case BY_QUEUE:
        return letter->origin->queue;
    case BY_CAUSE:
        return letter->cause_id;
    case BY_STATE:
        return proto_enum_word(arena, &state__descriptor, (int)letter->state);
    case BY_REASON:
        return reason ? proto_enum_word(arena, &reason__descriptor, (int)reason) : "unknown";
    default: {
        int64_t failed_at_us = letter_failed_at_us(letter);
        int64_t into_us = (failed_at_us % period_us(by) + period_us(by)) % period_us(by);
        const char *time = time_format(arena, failed_at_us - into_us);
        return by->kind == BY_HOUR ? time : arena_copy(arena, time, strcspn(time, "T"));
    }
    }
}

Truth totals_by_find(Arena *scratch, const TotalsBy *by, BodyView *view, Bytes *value)
{
    *value = BYTES("");
    if (by->kind == BY_NOTHING)
        return TRUTH_YES;
    if (totals_by_needs_content(by) && letter_is_damaged(view->letter))
        return TRUTH_UNKNOWN;
    if (by->kind == BY_FIELD)
        return field_find_canonical(scratch, &by->field, view, value);
    *value = by->kind == BY_CONSUMER ? view->letter->origin->consumer
                                     : bytes_of_string(narrow_value(scratch, by, view->letter));
    return truth_of(value->len > 0);
}

static const char *period_terms(Arena *arena, const TotalsBy *by, const char *start)
{
    int64_t start_us = 0;
    Error ignored;
    if (!time_parse(start, &start_us, &ignored))
        return NULL;
    return arena_printf(arena, "since:%s until:%s", time_format(arena, start_us),
                        time_format(arena, start_us + period_us(by)));
}

const char *totals_by_terms(Arena *arena, const TotalsBy *by, const char *value)
{
    if (by->kind == BY_NOTHING)
        return "";
    if (by->kind == BY_HOUR || by->kind == BY_DAY)
        return period_terms(arena, by, value);
    if (by->kind == BY_FIELD)
        return value ? arena_printf(arena, "%s:%s", field_spelling(arena, &by->field),
                                    quote_if_needed(arena, value))
                     : amount_terms(arena, &by->field, AMOUNT_MISSING);
    /* In a name, `*` is any text even in quotes. */
    if (value && strchr(value, '*'))
        return NULL;
    return arena_printf(arena, "%s:%s", words[by->kind],
                        quote_if_needed(arena, value ? value : ""));
}

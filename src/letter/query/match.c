/* letter/query/match.c: whether a letter satisfies a query. */
#include "letter/query/query.h"

#include "base/clock.h"
#include "letter/cause/cause.h"
#include "letter/header.h"
#include "letter/query/fold.h"
#include "json/compare.h"

#include <string.h>

/* A letter, and what is worked out from it at most once, however many terms ask. */
typedef struct {
    const Letter *letter;
    Arena *scratch;
    bool folded;
    Bytes folded_type;
    Bytes folded_text;
    const Cause *cause;
    bool scanned;
    JsonValue body; /* Empty when it is not JSON. */
} Subject;

static Arena *scratch(Subject *subject)
{
    if (!subject->scratch)
        subject->scratch = arena_new();
    return subject->scratch;
}

static bool matches_pattern(Bytes text, Bytes pattern)
{
    return memchr(pattern.data, '\0', pattern.len) ? bytes_equal(text, pattern)
                                                   : bytes_match(text, (const char *)pattern.data);
}

/* The type and the code that `dlo causes` shows may come from deep in the trace. */
static const Cause *cause(Subject *subject)
{
    if (!subject->cause)
        subject->cause = cause_of(scratch(subject), subject->letter);
    return subject->cause;
}

static bool mentions(Subject *subject, Bytes folded_words)
{
    if (!subject->folded) {
        subject->folded_type = query_fold(scratch(subject), subject->letter->failure->type);
        subject->folded_text = query_fold(scratch(subject), subject->letter->failure->text);
        subject->folded = true;
    }
    return bytes_contain(subject->folded_type, folded_words) ||
           bytes_contain(subject->folded_text, folded_words);
}

static bool find_in_body(Subject *subject, JsonPointer pointer, JsonValue *found)
{
    if (!subject->scanned)
        json_scan(message_body(subject->letter->message), &subject->body);
    subject->scanned = true;
    return subject->body.len > 0 && json_pointer_find(pointer, subject->body, found);
}

/* A query does not say whether 7 is a number or a string, so it is either. */
static bool json_matches(JsonValue found, Bytes text)
{
    JsonValue typed;
    if (found.data[0] == '"')
        return json_string_is(found, text);
    return json_scan(text, &typed) && json_same(found, typed);
}

static bool header_is(Subject *subject, const Header *header, Bytes text)
{
    return header->value_case != HEADER__VALUE__NOT_SET &&
           header->value_case != HEADER__VALUE_CONTAINER &&
           bytes_equal(header_to_text(scratch(subject), header), text);
}

/* Any header of that name will do, and any item of one that is an array. */
static bool has_header_value(Subject *subject, const char *name, Bytes text)
{
    const Message *message = subject->letter->message;
    bool named = false;
    bool is_array = false;
    for (size_t i = 0; message && i < message->n_headers; i++) {
        const Header *header = message->headers[i];
        if (header->depth == 0) {
            named = bytes_is(header->name, name);
            is_array = header->value_case == HEADER__VALUE_CONTAINER &&
                       header->container == CONTAINER__CONTAINER_ARRAY;
        }
        if (named && header->depth == (is_array ? 1 : 0) && header_is(subject, header, text))
            return true;
    }
    return false;
}

static bool has(Subject *subject, const Field *field)
{
    Bytes found;
    if (field->key || field->kind == FIELD_LABEL)
        return field_read(scratch(subject), field, subject->letter, &found);
    if (field->kind == FIELD_HEADER)
        return header_first(subject->letter->message, field->name) != NULL;
    return find_in_body(subject, field->pointer, &found);
}

/* What the values of a key., label. or body. term are all compared with. */
static bool read_target(Subject *subject, const Term *term, Bytes *target)
{
    const TermValue *first = &term->values[0];
    switch (term->kind) {
    case TERM_KEY:
    case TERM_LABEL:
        return field_read(scratch(subject), &first->field, subject->letter, target);
    case TERM_BODY_POINTER:
        return find_in_body(subject, first->field.pointer, target);
    default:
        return true;
    }
}

static int64_t received_at_us(const Letter *letter)
{
    return letter->receive_time ? timestamp_to_us(letter->receive_time) : 0;
}

static bool value_matches(Subject *subject, const Term *term, Bytes target, const TermValue *value)
{
    const Letter *letter = subject->letter;
    const Message *message = letter->message;
    const char *text = (const char *)value->text.data;
    switch (term->kind) {
    case TERM_ID:
        return g_ascii_strcasecmp(letter->id, text) == 0;
    case TERM_CAUSE:
        return g_ascii_strcasecmp(letter->cause_id, text) == 0;
    case TERM_JOB:
        return g_ascii_strcasecmp(letter->job_id, text) == 0;
    case TERM_TRACE:
        return g_ascii_strcasecmp(letter->trace_id, text) == 0;
    case TERM_BROKER:
        return bytes_match(bytes_of_string(letter->origin->broker), text);
    case TERM_QUEUE:
        return bytes_match(bytes_of_string(letter->origin->queue), text);
    case TERM_CONSUMER:
        return matches_pattern(letter->origin->consumer, value->text);
    case TERM_TYPE:
        return matches_pattern(letter->failure->type, value->text) ||
               (value->text.len > 0 &&
                matches_pattern(bytes_of_string(cause(subject)->type), value->text));
    case TERM_CODE:
        return matches_pattern(letter->failure->code, value->text) ||
               (value->text.len > 0 &&
                matches_pattern(bytes_of_string(cause(subject)->code), value->text));
    case TERM_REASON:
        return letter->failure->reason == value->number;
    case TERM_STATE:
        return letter->state == value->number;
    case TERM_REPLAYS:
        return letter->replay_count >= value->number && letter->replay_count <= value->most;
    case TERM_DOUBTFUL:
        return letter->doubt != DOUBT__DOUBT_UNSPECIFIED;
    case TERM_SINCE:
        return letter_failed_at_us(letter) >= value->number;
    case TERM_UNTIL:
        return letter_failed_at_us(letter) < value->number;
    case TERM_RECEIVED_SINCE:
        return received_at_us(letter) >= value->number;
    case TERM_RECEIVED_UNTIL:
        return received_at_us(letter) < value->number;
    case TERM_MESSAGE_ID:
        return bytes_equal(message ? message->id : BYTES(""), value->text);
    case TERM_CORRELATION_ID:
        return bytes_equal(message ? message->correlation_id : BYTES(""), value->text);
    case TERM_KEY:
    case TERM_LABEL:
        return bytes_equal(target, value->text);
    case TERM_HEADER:
        return has_header_value(subject, term->name, value->text);
    case TERM_BODY_POINTER:
        return json_matches(target, value->text);
    case TERM_HAS:
        return has(subject, &value->field);
    case TERM_BODY:
        return bytes_contain(message_body(message), value->text);
    case TERM_TEXT:
        return mentions(subject, value->text);
    }
    g_assert_not_reached();
}

static bool term_holds(Subject *subject, const Term *term)
{
    Bytes target = {0};
    bool present = read_target(subject, term, &target);
    bool matched = false;
    for (size_t i = 0; present && !matched && i < term->value_count; i++)
        matched = value_matches(subject, term, target, &term->values[i]);
    return matched != term->negated;
}

static bool all_hold(Subject *subject, const Query *query)
{
    bool holding = true;
    for (size_t i = 0; holding && i < query->term_count; i++)
        holding = term_holds(subject, &query->terms[i]);
    return holding;
}

size_t query_first_match(const Query *const *queries, size_t count, const Letter *letter,
                         const Cause *known_cause)
{
    Subject subject = {.letter = letter, .cause = known_cause};
    size_t first = 0;
    while (first < count && !all_hold(&subject, queries[first]))
        first++;
    arena_free(subject.scratch);
    return first;
}

bool query_matches(const Query *query, const Letter *letter)
{
    return query_first_match(&query, 1, letter, NULL) == 0;
}

bool term_matches(const Query *query G_GNUC_UNUSED, const Term *term, const Letter *letter)
{
    return query_matches(&(Query){.terms = (Term *)term, .term_count = 1}, letter);
}

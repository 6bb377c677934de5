/* letter/query/match.c: whether a letter satisfies a query. */
#include "letter/query/query.h"

#include "base/clock.h"
#include "letter/cause/cause.h"
#include "letter/header.h"
#include "letter/query/fold.h"
#include "letter/query/mentions.h"
#include "json/compare.h"

#include <string.h>

/* A letter, and what is worked out from it at most once, however many terms ask. */
typedef struct {
    const Letter *letter;
    BodyView *view;
    Arena *scratch;
    bool folded;
    Bytes folded_type;
    Bytes folded_text;
    const Cause *cause;
} Subject;

static Arena *scratch(Subject *subject)
{
    if (!subject->scratch)
        subject->scratch = arena_new();
    return subject->scratch;
}

static bool is_within(const ExactNumber *number, const Bound *bound, int side)
{
    if (!bound->given)
        return true;
    int order = side * number_compare(number, &bound->number);
    return order > 0 || (order == 0 && bound->inclusive);
}

static bool text_matches(Bytes text, const TermValue *value)
{
    ExactNumber number;
    if (value->form == VALUE_PLAIN)
        return bytes_equal(text, value->text);
    if (value->form == VALUE_NUMBERS)
        return number_parse(text, &number) && is_within(&number, &value->least, 1) &&
               is_within(&number, &value->most, -1);
    g_autoptr(Arena) arena = arena_new();
    return bytes_match_bytes(query_fold(arena, text), value->text);
}

/* In a name, `*` is any text even without a ~. */
static bool name_matches(Bytes name, const TermValue *value)
{
    return value->form == VALUE_PLAIN ? bytes_match_bytes(name, value->text)
                                      : text_matches(name, value);
}

/* The type and the code that `dlo causes` shows may come from deep in the trace. */
static const Cause *cause(Subject *subject)
{
    if (!subject->cause)
        subject->cause = cause_of(scratch(subject), subject->letter);
    return subject->cause;
}

static bool failure_says(Subject *subject, Bytes folded_words)
{
    if (!subject->folded) {
        subject->folded_type = query_fold(scratch(subject), subject->letter->failure->type);
        subject->folded_text = query_fold(scratch(subject), subject->letter->failure->text);
        subject->folded = true;
    }
    return bytes_contain(subject->folded_type, folded_words) ||
           bytes_contain(subject->folded_text, folded_words);
}

static bool is_same_json(JsonValue found, Bytes text)
{
    JsonValue typed;
    return json_scan(text, &typed) && json_same(found, typed);
}

/* A query does not say whether 7 is a number or a string, so it is either. */
static bool json_matches(JsonValue found, const TermValue *value)
{
    if (value->form == VALUE_PLAIN)
        return found.data[0] == '"' ? json_string_is(found, value->text)
                                    : is_same_json(found, value->text);
    g_autoptr(Arena) arena = arena_new();
    return !bytes_is(found, "null") && text_matches(json_text(arena, found), value);
}

static bool header_matches(Subject *subject, const Header *header, const TermValue *value)
{
    if (header->value_case == HEADER__VALUE__NOT_SET ||
        header->value_case == HEADER__VALUE_CONTAINER)
        return false;
    Bytes text = header_to_text(scratch(subject), header);
    JsonValue number;
    if (value->form == VALUE_PLAIN && header_is_number(header) && json_scan(text, &number))
        return is_same_json(number, value->text);
    return text_matches(text, value);
}

static bool has_header_value(Subject *subject, const TermValue *value)
{
    size_t count = 0;
    const Header **headers =
        field_find_headers(scratch(subject), &value->field, subject->letter->message, &count);
    for (size_t i = 0; i < count; i++)
        if (header_matches(subject, headers[i], value))
            return true;
    return false;
}

static Truth has(Subject *subject, const TermValue *value)
{
    const Field *field = &value->field;
    Bytes found;
    if (field->key || field->kind == FIELD_LABEL)
        return field_find(scratch(subject), field, subject->view, &found);
    if (field->kind == FIELD_HEADER)
        return truth_of(field_find_header(scratch(subject), field, subject->letter->message) !=
                        NULL);
    Truth present = body_view_find(subject->view, field->pointer, &found);
    return present == TRUTH_YES && value->json_type
               ? truth_of(json_type_of(found) == value->json_type)
               : present;
}

/* Bytes that are there to see match, whether or not dlo knows what they mean. */
static Truth body_holds(BodyView *view, Bytes text)
{
    const DecodedBody *body = body_view_decode(view);
    if (bytes_contain(body->content, text) || (body->format && bytes_contain(body->fields, text)))
        return TRUTH_YES;
    return body->problem ? TRUTH_UNKNOWN : TRUTH_NO;
}

/* What the values of a key., label. or body. term are all compared with. */
static Truth read_target(Subject *subject, const Term *term, Bytes *target)
{
    const TermValue *first = &term->values[0];
    switch (term->kind) {
    case TERM_KEY:
    case TERM_LABEL:
        return field_find(scratch(subject), &first->field, subject->view, target);
    case TERM_BODY_POINTER:
        return body_view_find(subject->view, first->field.pointer, target);
    default:
        return TRUTH_YES;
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
        return name_matches(bytes_of_string(letter->origin->broker), value);
    case TERM_QUEUE:
        return name_matches(bytes_of_string(letter->origin->queue), value);
    case TERM_CONSUMER:
        return name_matches(letter->origin->consumer, value);
    case TERM_PARTITION:
        return letter->origin->partition_value_case == ORIGIN__PARTITION_VALUE_PARTITION &&
               text_matches(
                   bytes_of_string(arena_printf(scratch(subject), "%d", letter->origin->partition)),
                   value);
    case TERM_TYPE:
        return name_matches(letter->failure->type, value) ||
               (value->text.len > 0 && name_matches(bytes_of_string(cause(subject)->type), value));
    case TERM_CODE:
        return name_matches(letter->failure->code, value) ||
               (value->text.len > 0 && name_matches(bytes_of_string(cause(subject)->code), value));
    case TERM_REASON:
        return letter->failure->reason == value->number;
    case TERM_STATE:
        return letter->state == value->number;
    case TERM_REPLAYS:
        return letter->replay_count >= value->number && letter->replay_count <= value->most_replays;
    case TERM_IS:
        if (value->number == IS_SUCCEEDED)
            return letter->confirmation != NULL;
        return value->number == IS_DOUBTFUL ? letter->doubt != DOUBT__DOUBT_UNSPECIFIED
                                            : body_view_decode(subject->view)->problem != NULL;
    case TERM_SINCE:
        return letter_failed_at_us(letter) >= value->number;
    case TERM_UNTIL:
        return letter_failed_at_us(letter) < value->number;
    case TERM_RECEIVED_SINCE:
        return received_at_us(letter) >= value->number;
    case TERM_RECEIVED_UNTIL:
        return received_at_us(letter) < value->number;
    case TERM_MESSAGE_ID:
        return text_matches(message ? message->id : BYTES(""), value);
    case TERM_CORRELATION_ID:
        return text_matches(message ? message->correlation_id : BYTES(""), value);
    case TERM_KEY:
    case TERM_LABEL:
        return text_matches(target, value);
    case TERM_HEADER:
        return has_header_value(subject, value);
    case TERM_BODY_POINTER:
        return json_matches(target, value);
    case TERM_TEXT:
        return failure_says(subject, value->text);
    case TERM_PLAN:
    case TERM_HAS:
    case TERM_BODY:
    case TERM_MENTIONS:
        break;
    }
    g_assert_not_reached();
}

static Truth any_value_matches(Subject *subject, const Term *term)
{
    if (term->kind == TERM_PLAN)
        return TRUTH_UNKNOWN;
    if (term->kind == TERM_MENTIONS)
        return letter_mentions(subject->view, term);
    Bytes target = {0};
    Truth present = read_target(subject, term, &target);
    if (present != TRUTH_YES)
        return present;
    Truth any = TRUTH_NO;
    for (size_t i = 0; any != TRUTH_YES && i < term->value_count; i++) {
        const TermValue *value = &term->values[i];
        any = truth_or(any, term->kind == TERM_HAS ? has(subject, value)
                            : term->kind == TERM_BODY
                                ? body_holds(subject->view, value->text)
                                : truth_of(value_matches(subject, term, target, value)));
    }
    return any;
}

Truth query_decide_with_cause(const Query *query, BodyView *view, const Cause *known_cause)
{
    Subject subject = {.letter = view->letter, .view = view, .cause = known_cause};
    Truth all = TRUTH_YES;
    for (size_t i = 0; all != TRUTH_NO && i < query->term_count; i++) {
        Truth any = any_value_matches(&subject, &query->terms[i]);
        all = truth_and(all, query->terms[i].negated ? truth_not(any) : any);
    }
    arena_free(subject.scratch);
    return all;
}

Truth query_decide(const Query *query, BodyView *view)
{
    return query_decide_with_cause(query, view, NULL);
}

Truth term_decide(const Term *term, BodyView *view)
{
    return query_decide(&(Query){.terms = (Term *)term, .term_count = 1}, view);
}

BodyView query_view(const Query *query, const Letter *letter)
{
    return (BodyView){query->keys ? query->keys->decoders : NULL, letter, .may_wait = true};
}

bool query_matches(const Query *query, const Letter *letter)
{
    g_auto(BodyView) view = query_view(query, letter);
    view.may_wait = false;
    return query_decide(query, &view) == TRUTH_YES;
}

bool term_matches(const Query *query, const Term *term, const Letter *letter)
{
    return query_matches(&(Query){.terms = (Term *)term, .term_count = 1, .keys = query->keys},
                         letter);
}

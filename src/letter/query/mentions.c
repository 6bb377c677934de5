/* letter/query/mentions.c: what dlo itself adds to a letter, such as its id and its timeline, is
 * left out: a rule, the store and the archive do not have the same of it at hand. */
#include "letter/query/mentions.h"

#include "letter/header.h"
#include "letter/query/fold.h"
#include "json/value.h"

#include <string.h>

enum {
    /* An envelope holds JSON in a string, and an error may quote that envelope. */
    ESCAPE_LEVELS_MAX = 4,
    /* A long body is folded a window at a time. They overlap by more than an escaped value. */
    WINDOW_BYTES = 2 << 20,
    OVERLAP_BYTES = 64 * QUERY_BYTES_MAX
};

static bool holds_as_written(Bytes text, const Term *term)
{
    g_autoptr(Arena) arena = arena_new();
    Bytes folded = query_fold(arena, text);
    for (size_t i = 0; i < term->value_count; i++)
        if (bytes_contain(folded, term->values[i].text))
            return true;
    return false;
}

static bool holds(Bytes text, const Term *term)
{
    if (text.len == 0)
        return false;
    g_autoptr(GString) plain = NULL;
    for (int level = 0; !holds_as_written(text, term); level++) {
        if (level == ESCAPE_LEVELS_MAX || !memchr(text.data, '\\', text.len))
            return false;
        if (!plain)
            plain = g_string_new_len((const char *)text.data, (gssize)text.len);
        if (!json_unescape_all(plain))
            return false;
        text = bytes_of(plain->str, plain->len);
    }
    return true;
}

/* Says false, which ends the walk, at the first value that holds the text. */
static bool lacks(const ProtoPath *path, void *value, void *term)
{
    if (path->field->type == PROTOBUF_C_TYPE_BYTES)
        return !holds(*(Bytes *)value, term);
    if (path->field->type == PROTOBUF_C_TYPE_STRING)
        return !holds(bytes_of_string(*(char **)value), term);
    if (path->field->descriptor != &header__descriptor || header_bytes(*(Header **)value).len > 0)
        return true;
    g_autoptr(Arena) arena = arena_new();
    return !holds(header_to_text(arena, *(Header **)value), term);
}

static bool long_text_holds(Bytes text, const Term *term)
{
    for (size_t at = 0; at < text.len; at += WINDOW_BYTES)
        if (holds(bytes_slice(text, at, at + WINDOW_BYTES + OVERLAP_BYTES), term))
            return true;
    return false;
}

static Truth body_mentions(BodyView *view, const Term *term)
{
    const DecodedBody *body = body_view_decode(view);
    if (long_text_holds(body->content, term) ||
        (body->format && long_text_holds(body->fields, term)))
        return TRUTH_YES;
    return body->problem ? TRUTH_UNKNOWN : TRUTH_NO;
}

static Message *without_body(const Message *message, Message *copy)
{
    if (!message)
        return NULL;
    *copy = *message;
    copy->body = BYTES("");
    return copy;
}

static bool envelope_mentions(const Letter *letter, const Term *term)
{
    Letter sent = LETTER__INIT;
    Message copies[2];
    sent.message = without_body(letter->message, &copies[0]);
    sent.reported_message = without_body(letter->reported_message, &copies[1]);
    sent.failure = letter->failure;
    sent.labels = letter->labels;
    sent.n_labels = letter->n_labels;
    sent.trace_id = letter->trace_id;
    for (size_t d = 0; d < letter->n_deaths; d++)
        for (size_t i = 0; i < letter->deaths[d]->n_routing_keys; i++)
            if (holds(letter->deaths[d]->routing_keys[i], term))
                return true;
    return holds(letter->origin->routing_key, term) || !proto_walk(&sent, lacks, (void *)term);
}

Truth letter_mentions(BodyView *view, const Term *term)
{
    const Letter *letter = view->letter;
    Truth truth = envelope_mentions(letter, term) ? TRUTH_YES : body_mentions(view, term);
    if (truth == TRUTH_YES || !message_has_body(letter->reported_message) ||
        bytes_equal(letter->reported_message->body, message_body(letter->message)))
        return truth;
    Letter reported = *letter;
    reported.message = letter->reported_message;
    g_auto(BodyView) other = {view->decoders, &reported, .may_wait = view->may_wait};
    return truth_or(truth, body_mentions(&other, term));
}

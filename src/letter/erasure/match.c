/* letter/erasure/match.c: each term is put to both copies, and to text that has no fields. */
#include "letter/erasure/match.h"

#include "letter/trace_context.h"

#include <string.h>

Truth query_decide_either_half(const Query *query, BodyView *view)
{
    const Letter *letter = view->letter;
    if (!letter->reported_message)
        return query_decide(query, view);
    g_autoptr(Arena) arena = arena_new();
    Letter reported = *letter;
    reported.message = letter->reported_message;
    reported.trace_id = trace_id_of(arena, reported.message);
    g_auto(BodyView) other = query_view(query, &reported);
    /* A reporter need not repeat how the body is encoded. */
    bool is_same_body = bytes_equal(message_body(reported.message), message_body(letter->message));
    Truth all = TRUTH_YES;
    for (size_t i = 0; all != TRUTH_NO && i < query->term_count; i++) {
        const Term *term = &query->terms[i];
        Truth first = term_decide(term, view);
        Truth second = is_same_body && term_reads_body(term) && term->kind != TERM_HAS
                           ? first
                           : term_decide(term, &other);
        all = truth_and(all, (term->negated ? truth_and : truth_or)(first, second));
    }
    return all;
}

/* Such as "customer": 7, <customer>7< or customer=7, and not customer=71. */
static bool has_named_value(Bytes text, Bytes name, Bytes value)
{
    static const char between[] = "\"'\\:=> \t\r\n";
    const uint8_t *end = text.data + text.len;
    for (const uint8_t *at = text.data;
         name.len > 0 && (at = memmem(at, (size_t)(end - at), name.data, name.len));) {
        for (at += name.len; at < end && memchr(between, *at, sizeof between - 1);)
            at++;
        Bytes rest = bytes_of(at, (size_t)(end - at));
        if (bytes_equal(bytes_slice(rest, 0, value.len), value) &&
            (rest.len == value.len || !g_ascii_isalnum(rest.data[value.len])))
            return true;
    }
    return false;
}

static bool seems_to_hold(const Term *term, Bytes text)
{
    const Field *field = &term->values[0].field;
    if (term->negated || term->kind == TERM_HAS || field->kind != FIELD_BODY ||
        field->pointer.count == 0)
        return false;
    Bytes name = field->pointer.steps[field->pointer.count - 1];
    for (const TermValue *value = term->values; value < term->values + term->value_count; value++)
        if (value->form == VALUE_PLAIN && has_named_value(text, name, value->text))
            return true;
    return false;
}

/* Where one pointer may miss a value that its writer meant: the shape of XML's repeated elements,
 * and of an Avro file's records, depends on how many there are. */
static Bytes text_beyond_pointers(const DecodedBody *body)
{
    if (body->fields.len == 0)
        return body->content;
    bool has_lists = body->format &&
                     (body->format->find ? memchr(body->fields.data, '[', body->fields.len) != NULL
                                         : *body->fields.data == '[');
    return has_lists ? body->fields : BYTES("");
}

bool query_seems_to_match(const Query *query, BodyView *view)
{
    bool asks_for_field = false;
    for (size_t i = 0; i < query->term_count; i++)
        asks_for_field |= query->terms[i].values[0].field.kind == FIELD_BODY;
    const DecodedBody *body = asks_for_field ? body_view_decode(view) : NULL;
    Bytes text = body && !body->problem ? text_beyond_pointers(body) : BYTES("");
    if (text.len == 0)
        return false;
    for (const Term *term = query->terms; term != query_terms_end(query); term++)
        if (!seems_to_hold(term, text) && term_decide(term, view) != TRUTH_YES)
            return false;
    return true;
}

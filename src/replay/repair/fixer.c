/* replay/repair/fixer.c: a FixRequest out and a FixResponse back, as JSON. */
#include "replay/repair/fixer.h"

#include "letter/header.h"
#include "protobuf/json.h"

enum {
    /* An answer may be this much larger than twice the request. */
    ANSWER_GROWTH_BYTES_MAX = 16 << 20,
    SKIP_REASON_BYTES_MAX = 400,
};

static Letter *presentable_copy(Arena *arena, const Letter *letter, Message *message)
{
    Letter shallow = *letter;
    shallow.message = message;
    shallow.reported_message = NULL;
    Letter *copy = proto_copy(arena, &shallow);
    letter_make_presentable(arena, copy);
    return copy;
}

/* A text that was not UTF-8 went out as a readable copy. If that came back, the bytes are meant. */
static bool restore_text(const ProtoPath *path, void *value, void *exact_by_readable)
{
    if (path->field->type != PROTOBUF_C_TYPE_BYTES || proto_field_is_binary(path->field))
        return true;
    Bytes *text = value;
    const ExactText *exact = g_tree_lookup(exact_by_readable, text);
    if (exact)
        *text = exact->bytes;
    return true;
}

static int compare_texts(const void *a, const void *b)
{
    return bytes_compare(*(const Bytes *)a, *(const Bytes *)b);
}

static void restore_exact_texts(Arena *arena, const Letter *sent, Message *answered)
{
    g_autoptr(GTree) exact_by_readable = g_tree_new(compare_texts);
    for (size_t i = 0; i < sent->n_exact_texts; i++) {
        Bytes *readable = ARENA_NEW(arena, Bytes, 1);
        *readable = bytes_of_string(bytes_to_text(arena, sent->exact_texts[i]->bytes));
        g_tree_insert(exact_by_readable, readable, sent->exact_texts[i]);
    }
    proto_walk(answered, restore_text, exact_by_readable);
}

static bool read_answer(const HttpAnswer *answer, const Letter *sent, Arena *arena,
                        RepairResult *result, Error *err)
{
    if (answer->status != 200) {
        bool passes = answer->status == 429 || (answer->status >= 502 && answer->status <= 504);
        return error_set(err, passes ? ERROR_UNAVAILABLE : ERROR_INVALID, "it answered HTTP %ld",
                         answer->status);
    }
    FixResponse *response = NULL;
    if (!proto_json_parse(arena, &fix_response__descriptor, answer->body, &response, err))
        return error_wrap(err, "its answer");
    switch (response->result_case) {
    case FIX_RESPONSE__RESULT_MESSAGE:
        restore_exact_texts(arena, sent, response->message);
        result->repaired = response->message;
        return headers_check(response->message, err);
    case FIX_RESPONSE__RESULT_BODY:
        message_set_body(result->repaired, response->body);
        return true;
    case FIX_RESPONSE__RESULT_SKIP:
        result->outcome = REPAIR_DECLINED;
        result->problem = bytes_to_text(
            arena, bytes_slice(bytes_of_string(response->skip), 0, SKIP_REASON_BYTES_MAX));
        return true;
    default:
        return error_set(err, ERROR_INVALID, "its answer has none of message, body and skip");
    }
}

bool fixer_ask(HttpClient *http, const FixerConfig *fixer, const Letter *letter, bool preview,
               Arena *arena, RepairResult *result, Error *err)
{
    FixRequest question = FIX_REQUEST__INIT;
    question.letter = presentable_copy(arena, letter, result->repaired);
    question.preview = preview;
    Bytes body = proto_json_format(arena, &question, PROTO_JSON_CANONICAL);
    HttpRequest request = {
        .method = "POST",
        .url = fixer->url,
        .headers = (const char *const[]){"Content-Type: application/json", NULL},
        .body = body,
        .timeout_us = fixer->timeout_us,
        .answer_bytes_max = 2 * body.len + ANSWER_GROWTH_BYTES_MAX,
    };
    HttpAnswer answer;
    Error problem;
    if (http_client_send(http, &request, arena, &answer, &problem) &&
        read_answer(&answer, question.letter, arena, result, &problem))
        return true;
    error_wrap(&problem, "the fixer %s", fixer->name);
    if (problem.code == ERROR_UNAVAILABLE) {
        *err = problem;
        return false;
    }
    result->outcome = REPAIR_FAILED;
    result->problem = arena_strdup(arena, problem.message);
    return true;
}

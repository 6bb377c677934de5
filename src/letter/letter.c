/* letter/letter.c: accessors, and the passage between exact bytes and valid UTF-8. */
#include "letter/letter.h"

#include "base/clock.h"

#include <string.h>

Letter *letter_new(Arena *arena)
{
    Letter *letter = PROTO_NEW(arena, letter);
    letter->origin = PROTO_NEW(arena, origin);
    letter->failure = PROTO_NEW(arena, failure);
    return letter;
}

int64_t letter_failed_at_us(const Letter *letter)
{
    const Timestamp *failed = letter->failure->time;
    int64_t received_us = letter->receive_time ? timestamp_to_us(letter->receive_time) : 0;
    return failed ? MIN(timestamp_to_us(failed), received_us) : received_us;
}

Bytes letter_message_id(const Letter *letter)
{
    if (letter->message && letter->message->id.len > 0)
        return letter->message->id;
    return letter->reported_message ? letter->reported_message->id : BYTES("");
}

const char *letter_label(const Letter *letter, const char *name)
{
    /* Of repeated map keys, protobuf takes the last. */
    for (size_t i = letter->n_labels; i-- > 0;)
        if (strcmp(letter->labels[i]->key, name) == 0)
            return letter->labels[i]->value;
    return NULL;
}

bool letter_is_damaged(const Letter *letter)
{
    return letter->source && g_str_has_prefix(letter->source->defect, LETTER_DAMAGED);
}

const Letter *letter_with_message(Arena *arena, const Letter *letter, const Message *message)
{
    if (message == letter->message)
        return letter;
    Letter *copy = arena_copy(arena, letter, sizeof *letter);
    copy->message = (Message *)message;
    return copy;
}

bool message_has_body(const Message *message)
{
    return message && message->body_value_case == MESSAGE__BODY_VALUE_BODY;
}

Bytes message_body(const Message *message)
{
    return message_has_body(message) ? message->body : BYTES("");
}

void message_set_body(Message *message, Bytes body)
{
    message->body_value_case = MESSAGE__BODY_VALUE_BODY;
    message->body = body;
}

void message_set_key(Message *message, Bytes key)
{
    message->key_value_case = MESSAGE__KEY_VALUE_KEY;
    message->key = key;
}

static bool is_text(const ProtobufCFieldDescriptor *field)
{
    return field->type == PROTOBUF_C_TYPE_BYTES && !proto_field_is_binary(field);
}

typedef struct {
    Arena *arena;
    ExactText **texts;
    size_t count;
} Keeper;

static bool keep_exact_text(const ProtoPath *path, void *value, void *context)
{
    Keeper *keeper = context;
    Bytes *text = value;
    if (!is_text(path->field) || bytes_are_utf8(*text))
        return true;
    ExactText *exact = PROTO_NEW(keeper->arena, exact_text);
    exact->path = proto_path_format(keeper->arena, path);
    exact->bytes = *text;
    ARENA_APPEND(keeper->arena, keeper->texts, keeper->count, exact);
    *text = bytes_of_string(bytes_to_text(keeper->arena, *text));
    return true;
}

void letter_make_presentable(Arena *arena, Letter *letter)
{
    Keeper keeper = {.arena = arena};
    proto_walk(letter, keep_exact_text, &keeper);
    if (keeper.count > 0) {
        letter->exact_texts = keeper.texts;
        letter->n_exact_texts = keeper.count;
    }
}

static bool restore_exact_text(const ProtoPath *path, void *value, void *texts_by_path)
{
    if (!is_text(path->field))
        return true;
    g_autoptr(Arena) arena = arena_new();
    const ExactText *exact = g_tree_lookup(texts_by_path, proto_path_format(arena, path));
    if (exact)
        *(Bytes *)value = exact->bytes;
    return true;
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(a, b);
}

void letter_restore_exact_texts(Letter *letter)
{
    if (letter->n_exact_texts == 0)
        return;
    g_autoptr(GTree) texts_by_path = g_tree_new(compare_paths);
    for (size_t i = 0; i < letter->n_exact_texts; i++)
        g_tree_insert(texts_by_path, (char *)letter->exact_texts[i]->path, letter->exact_texts[i]);
    letter->n_exact_texts = 0;
    proto_walk(letter, restore_exact_text, texts_by_path);
}

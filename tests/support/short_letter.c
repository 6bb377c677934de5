/* support/short_letter.c: one branch for each word. */
#include "support/short_letter.h"

#include "letter/header.h"
#include "letter/replay_mark.h"
#include "protobuf/proto.h"

#include <string.h>

Id short_letter_id(int number)
{
    return id_floor(SHORT_LETTER_EPOCH_US + number * SECOND_US);
}

Id short_letter_job(int number)
{
    return id_floor(SHORT_LETTER_EPOCH_US + number * SECOND_US + SECOND_US / 2);
}

static Bytes *text_named(Letter *letter, const char *name)
{
    Message *message = letter->message;
    const struct {
        const char *name;
        Bytes *text;
    } texts[] = {
        {"body", &message->body},
        {"id", &message->id},
        {"correlation", &message->correlation_id},
        {"type", &message->type},
        {"content-type", &message->content_type},
        {"consumer", &letter->origin->consumer},
        {"routing-key", &letter->origin->routing_key},
        {"error", &letter->failure->text},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        if (g_str_equal(name, texts[i].name))
            return texts[i].text;
    return NULL;
}

static void set(Arena *arena, Letter *letter, const char *name, const char *value)
{
    Origin *origin = letter->origin;
    int number = (int)g_ascii_strtoll(value, NULL, 10);
    Timestamp *time = timestamp_new(arena, SHORT_LETTER_EPOCH_US + number * MILLISECOND_US);
    Bytes *text = text_named(letter, name);
    if (text) {
        *text = bytes_of_string(value);
    } else if (name[1] == '.') {
        Header *header = header_new_text(arena, bytes_of_string(name + 2), bytes_of_string(value));
        if (*name == 'n')
            *header = (Header){header->base, header->name, .value_case = HEADER__VALUE_INT32,
                               .int32 = number};
        header_add(arena, letter->message, header);
    } else if (g_str_equal(name, "key")) {
        message_set_key(letter->message, bytes_of_string(value));
    } else if (g_str_equal(name, "sent")) {
        letter->message->time = time;
    } else if (g_str_equal(name, "at")) {
        letter->failure->time = time;
    } else if (g_str_equal(name, "broker")) {
        origin->broker = value;
    } else if (g_str_equal(name, "queue")) {
        origin->queue = value;
    } else if (g_str_equal(name, "offset")) {
        origin->partition_value_case = ORIGIN__PARTITION_VALUE_PARTITION;
        origin->offset_value_case = ORIGIN__OFFSET_VALUE_OFFSET;
        origin->offset = number;
    } else if (g_str_equal(name, "from")) {
        letter->source = PROTO_NEW(arena, source);
        letter->source->queue = value;
    } else if (g_str_equal(name, "reason")) {
        letter->failure->reason = (Reason)number;
    } else {
        g_assert(g_str_equal(name, "replay"));
        replay_mark_write(arena, letter->message, REPLAY_HEADER,
                          &(ReplayMark){short_letter_id(number), short_letter_job(number), 1});
    }
}

Letter *short_letter(Arena *arena, const char *words)
{
    Letter *letter = letter_new(arena);
    letter->origin->broker = "rabbit";
    letter->origin->queue = "pay";
    letter->message = PROTO_NEW(arena, message);
    message_set_body(letter->message, BYTES("10"));
    char *rest = arena_strdup(arena, words);
    for (char *word = NULL; (word = strsep(&rest, " ")) && *word;) {
        const char *name = strsep(&word, "=");
        set(arena, letter, name, word);
    }
    return letter;
}

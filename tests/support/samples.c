/* support/samples.c: each call makes its own. */
#include "support/samples.h"

#include "support/test.h"

BusinessKeys *sample_keys(Arena *arena)
{
    static const char *const specs[][2] = {{"order", "body./id"},
                                           {"price", "body./price"},
                                           {"tag", "header.tag"},
                                           {"version", "label.version"}};
    BusinessKeys *keys = ARENA_NEW(arena, BusinessKeys, 1);
    Error err;
    for (size_t i = 0; i < G_N_ELEMENTS(specs); i++) {
        BusinessKey key = {.name = specs[i][0]};
        assert_ok(field_parse_definition(arena, specs[i][1], NULL, &key.field, &err));
        ARENA_APPEND(arena, keys->items, keys->count, key);
    }
    return keys;
}

Query *sample_query(Arena *arena, const char *text)
{
    Query *query = NULL;
    Error err;
    assert_ok(query_parse(arena, text, sample_keys(arena), SAMPLE_NOW_US, &query, &err));
    return query;
}

Letter *sample_letter(Arena *arena)
{
    Letter *letter = letter_new(arena);
    letter->id = SAMPLE_LETTER_ID;
    letter->job_id = SAMPLE_JOB_ID;
    letter->cause_id = "9f2c41d07a6b8e35";
    letter->trace_id = "4bf92f3577b34da6a3ce929d0e0e4736";
    letter->state = STATE__STATE_DIED_AGAIN;
    letter->replay_count = 2;
    letter->receive_time = timestamp_new(arena, SAMPLE_NOW_US - HOUR_US);
    letter->origin->broker = "rabbit";
    letter->origin->queue = "order.pay queue";
    letter->failure->reason = REASON__REASON_DELIVERY_LIMIT;
    letter->failure->type = BYTES("java.net.SocketException");
    letter->failure->text = BYTES("Error: timeout, can't open C:\\temp");
    letter->failure->stack_trace = BYTES("at com.shop.Gateway");
    letter->failure->code = BYTES("E42");
    letter->failure->time = timestamp_new(arena, SAMPLE_NOW_US - 12 * HOUR_US);
    letter->message = PROTO_NEW(arena, message);
    letter->message->id = BYTES("ID:host-1:7");
    letter->message->correlation_id = BYTES("c-1");
    letter->message->type = BYTES("OrderPlaced");
    Letter__LabelsEntry *label = PROTO_NEW(arena, letter__labels_entry);
    label->key = "version";
    label->value = "2.4.1";
    ARENA_APPEND(arena, letter->labels, letter->n_labels, label);
    return letter;
}

Letter *sample_with_body(Arena *arena, Bytes body)
{
    Letter *letter = sample_letter(arena);
    message_set_body(letter->message, body);
    return letter;
}

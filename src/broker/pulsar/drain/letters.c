/* broker/pulsar/drain/letters.c: the source and the identity of a message. */
#include "broker/pulsar/drain/letters.h"

#include "base/digest.h"
#include "broker/pulsar/pulsar.h"

#include <inttypes.h>

static Source *read_source(Arena *arena, const char *broker, PulsarPartition partition,
                           const PulsarContents *contents)
{
    Source *source = PROTO_NEW(arena, source);
    source->broker = broker;
    source->queue = arena_strdup(arena, partition.topic);
    if (partition.index >= 0) {
        source->partition_value_case = SOURCE__PARTITION_VALUE_PARTITION;
        source->partition = partition.index;
    }
    PulsarPlace place = contents->parcel->place;
    source->message_id =
        contents->is_batch ? arena_printf(arena, "%" PRIu64 ":%" PRIu64 ":%d", place.ledger,
                                          place.entry, contents->taken)
                           : arena_printf(arena, "%" PRIu64 ":%" PRIu64, place.ledger, place.entry);
    if (contents->defect)
        source->defect = arena_printf(arena, "%s, so it is kept as it came", contents->defect);
    return source;
}

/* The id alone would not do: ledgers are numbered from 0 again in a cluster that is made anew. */
static Id identity_of(const Letter *letter)
{
    const Source *source = letter->source;
    const Message *message = letter->message;
    const PulsarProperties *pulsar = message->pulsar;
    g_autofree char *place =
        g_strdup_printf("%" PRId32 " %s %" PRIu64 " %" PRIu64, source->partition,
                        source->message_id, pulsar->publish_time, pulsar->event_time);
    g_autofree Bytes *fields = g_new(Bytes, 8 + 2 * message->n_headers);
    size_t count = 0;
    fields[count++] = BYTES("pulsar");
    fields[count++] = bytes_of_string(source->broker);
    fields[count++] = bytes_of_string(source->queue);
    fields[count++] = bytes_of_string(place);
    fields[count++] = pulsar->producer_name;
    fields[count++] = pulsar->ordering_key;
    fields[count++] = message->key;
    fields[count++] = message->body;
    for (size_t i = 0; i < message->n_headers; i++) {
        fields[count++] = message->headers[i]->name;
        fields[count++] = message->headers[i]->text;
    }
    return digest_id(digest_of(fields, count));
}

bool pulsar_read_arrival(PulsarContents *contents, PulsarPartition partition,
                         PulsarSchemas *schemas, const Interpreter *interpreter, Arena *arena,
                         Arrival *out, Error *err)
{
    Letter *letter = letter_new(arena);
    letter->source = read_source(arena, interpreter->broker, partition, contents);
    letter->message = pulsar_contents_next(contents, arena);
    Id key = identity_of(letter);
    if (!pulsar_schemas_attach(schemas, contents->parcel->consumer_id, arena, letter, err))
        return false;
    pulsar_driver.interpret(arena, interpreter, letter);
    *out = (Arrival){.letter = letter, .identity = IDENTITY_CERTAIN, .key = key};
    return true;
}

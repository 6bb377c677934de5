/* broker/rabbitmq/drain/inspect.c: a look at a drained queue or stream, which takes nothing. */
#include "broker/rabbitmq/drain/inspect.h"

#include "broker/rabbitmq/stream/peek.h"
#include "broker/rabbitmq/stream/stream.h"

static bool find_queue(const RabbitSettings *settings, const char *queue, QueueFacts *out,
                       bool *is_stream, Error *err)
{
    g_autoptr(Link) link = NULL;
    return link_open(settings, "dlo drain check", settings->heartbeat_s, &link, err) &&
           link_find_queue(link, bytes_of_string(queue), out, err) &&
           (out->exists == FACT_NO || stream_detect(link, queue, is_stream, err));
}

bool rabbit_inspect_drain(const BrokerConfig *broker, const DrainConfig *drain,
                          const DrainMemory *memory, Arena *arena, QueueFacts *out, Error *err)
{
    RabbitSettings settings;
    bool is_stream = false;
    if (!rabbit_settings_read(arena, broker, &settings, err) ||
        !find_queue(&settings, drain->from, out, &is_stream, err))
        return false;
    if (!is_stream)
        return true;

    g_autoptr(Stream) stream = NULL;
    bool is_at_end = false;
    if (!stream_open(&settings, drain->from, memory ? memory->position : STREAM_BEGINNING, &stream,
                     err) ||
        !stream_is_at_end(stream, &is_at_end, err))
        return false;
    StreamExtent extent;
    Error ignored;
    if (stream_begin_measure(stream, is_at_end))
        stream_end_measure(
            stream, stream_measure(&settings, drain->from, &extent, &ignored) ? &extent : NULL);
    stream_inspect(stream, is_at_end, arena, out);
    if (!memory)
        out->depth = -1;
    return true;
}

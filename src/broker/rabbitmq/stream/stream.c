/* broker/rabbitmq/stream/stream.c: the position, the identity that it gives a message, and the
 * backlog. */
#include "broker/rabbitmq/stream/stream.h"

#include "base/clock.h"
#include "base/digest.h"
#include "broker/rabbitmq/stream/peek.h"
#include "broker/rabbitmq/stream/resume.h"

#include <inttypes.h>

/* Longer than the 5 seconds for which a stream's count may be out of date. */
#define LONG_WAIT_US (6 * SECOND_US)
#define SHORT_WAIT_US SECOND_US
#define MEASURE_INTERVAL_US (2 * SECOND_US)

struct Stream {
    const RabbitSettings *settings;
    char *queue;
    bool drops_dead_letters;
    StreamPosition position;
    StreamExtent extent; /* Its end is -1 while it is not known. */
    int64_t measure_at_us;
    /* Where deliveries have jumped from, or -1, and to, until a measure has found out why. */
    int64_t jumped_at;
    int64_t jumped_to;
    bool measures_jump; /* The measure under way began after that jump. */
    char *gap;          /* A warning of the latest one, or NULL. */
};

static bool connect_to(const RabbitSettings *settings, const char *queue, Link **link, Error *err)
{
    g_autofree char *name = g_strdup_printf("dlo look at %s", queue);
    QueueFacts ignored;
    if (!link_open(settings, name, 0, link, err) ||
        !link_find_queue(*link, bytes_of_string(queue), &ignored, err))
        return false;
    delivery_allow_large_frames(*link);
    return true;
}

static bool count_and_find_first(Link *link, const char *queue, int64_t *count, int64_t *first,
                                 Error *err)
{
    QueueFacts facts;
    StreamPosition found;
    if (!link_find_queue(link, bytes_of_string(queue), &facts, err) ||
        !stream_peek(link, queue, STREAM_FIRST, facts.depth > 0 ? LONG_WAIT_US : SHORT_WAIT_US,
                     &found, err))
        return false;
    *count = facts.depth;
    *first = found.offset;
    return true;
}

static void note_gap(Stream *stream, int64_t from, int64_t first_left)
{
    g_free(stream->gap);
    stream->gap = g_strdup_printf("RabbitMQ deleted offsets %" PRId64 " to %" PRId64
                                  " of stream %s before dlo had read them: if they held messages, "
                                  "those are lost; raise its retention",
                                  from, first_left - 1, stream->queue);
}

static bool resume(Stream *stream, Link *link, Error *err)
{
    StreamPosition *position = &stream->position;
    StreamPosition found;
    if (!stream_peek(link, stream->queue, position->offset, LONG_WAIT_US, &found, err))
        return false;
    StreamOffsets seen = {.found = found.offset, .found_digest = found.digest};
    if (!count_and_find_first(link, stream->queue, &seen.count, &seen.first, err))
        return false;
    StreamResume verdict = stream_resume(*position, seen);
    if (verdict == RESUME_AFTER_GAP)
        note_gap(stream, position->offset + 1, seen.first);
    if (verdict == RESUME_ANEW)
        *position = (StreamPosition){.generation = position->generation + 1, .offset = -1};
    return verdict != RESUME_UNCLEAR ||
           error_set(err, ERROR_CONFLICT,
                     "stream %s has no message at offset %" PRId64 ", which dlo stored last, and "
                     "does not seem to be made anew: its replica on this node may be behind",
                     stream->queue, position->offset);
}

bool stream_open(const RabbitSettings *settings, const char *queue, StreamPosition stored,
                 Stream **out, Error *err)
{
    g_autoptr(Stream) stream = g_new(Stream, 1);
    *stream = (Stream){.settings = settings,
                       .queue = g_strdup(queue),
                       .position = stored,
                       .extent = {-1, -1},
                       .jumped_at = -1};
    g_autoptr(Link) link = NULL;
    if (!connect_to(settings, queue, &link, err) ||
        (stored.offset >= 0 && !resume(stream, link, err)))
        return false;
    stream->drops_dead_letters = !rabbit_is_at_least(link, 3, 12);
    *out = g_steal_pointer(&stream);
    return true;
}

void stream_close(Stream *stream)
{
    if (!stream)
        return;
    g_free(stream->queue);
    g_free(stream->gap);
    g_free(stream);
}

static int64_t next_start(const Stream *stream)
{
    return stream->position.offset < 0 ? STREAM_FIRST : stream->position.offset + 1;
}

amqp_table_entry_t stream_next_argument(const Stream *stream)
{
    return stream_start_argument(next_start(stream));
}

bool stream_take(Stream *stream, Delivery *delivery, const Interpreter *interpreter, Arrival *out,
                 Error *err)
{
    int64_t expected = next_start(stream);
    if (!stream_read_position(delivery, &stream->position, err))
        return false;
    /* The stream's own bookkeeping takes offsets too: one at the start of each segment. */
    if (expected >= 0 && stream->position.offset > expected + 1 && stream->jumped_at < 0) {
        stream->jumped_at = expected;
        stream->jumped_to = stream->position.offset;
    }

    Source *source = delivery->letter->source;
    source->offset_value_case = SOURCE__OFFSET_VALUE_OFFSET;
    source->offset = stream->position.offset;
    *out = delivery_to_arrival(delivery, interpreter);
    /* Its key takes in the queue, the content and, as a header, the offset. */
    out->identity = IDENTITY_CERTAIN;
    /* Without an id, equal bytes may be two payments. */
    if (delivery->letter->message->id.len > 0)
        out->copy_key = delivery_key(delivery->letter, STREAM_OFFSET);
    if (stream->position.generation > 0) {
        const char *generation =
            arena_printf(delivery->arena, "%" PRId64, stream->position.generation);
        out->key =
            digest_id(DIGEST_OF(bytes_of(&out->key, sizeof out->key), bytes_of_string(generation)));
    }
    return true;
}

StreamPosition stream_position(const Stream *stream)
{
    return stream->position;
}

/* The count lags by seconds, and STREAM_LAST by what was written in one go: take the higher. */
bool stream_measure(const RabbitSettings *settings, const char *queue, StreamExtent *out,
                    Error *err)
{
    g_autoptr(Link) link = NULL;
    int64_t count = 0;
    int64_t first = -1;
    StreamPosition last = STREAM_BEGINNING;
    if (!connect_to(settings, queue, &link, err) ||
        !count_and_find_first(link, queue, &count, &first, err) ||
        (first >= 0 && !stream_peek(link, queue, STREAM_LAST, SHORT_WAIT_US, &last, err)))
        return false;
    *out = (StreamExtent){first, MAX(first + count, last.offset + 1)};
    return true;
}

bool stream_begin_measure(Stream *stream, bool is_at_end)
{
    stream->measures_jump = stream->jumped_at >= 0;
    return (!is_at_end || stream->measures_jump) && clock_steady_us() >= stream->measure_at_us;
}

void stream_end_measure(Stream *stream, const StreamExtent *extent)
{
    stream->measure_at_us = clock_steady_us() + MEASURE_INTERVAL_US;
    stream->extent = extent ? *extent : (StreamExtent){-1, -1};
    if (!extent || !stream->measures_jump)
        return;
    if (extent->first > stream->jumped_at)
        note_gap(stream, stream->jumped_at, MIN(extent->first, stream->jumped_to));
    stream->jumped_at = -1;
}

/* -1 when it cannot be told, which does not stop the drain. */
static int64_t backlog(const Stream *stream, bool is_at_end)
{
    if (is_at_end)
        return 0;
    if (stream->extent.end < 0)
        return -1;
    return MAX(stream->extent.end - MAX(stream->extent.first, stream->position.offset + 1), 0);
}

void stream_inspect(const Stream *stream, bool is_at_end, Arena *arena, QueueFacts *facts)
{
    facts->depth = backlog(stream, is_at_end);
    facts->consumers = -1; /* Others take nothing away. */
    if (stream->gap)
        ARENA_APPEND(arena, facts->warnings, facts->warning_count,
                     arena_strdup(arena, stream->gap));
    if (stream->drops_dead_letters)
        ARENA_APPEND(arena, facts->warnings, facts->warning_count,
                     "RabbitMQ before 3.12 discards what it would dead-letter into a stream, so "
                     "only what is published to this one reaches dlo: upgrade RabbitMQ, or "
                     "dead-letter into a queue");
}

bool stream_is_at_end(Stream *stream, bool *is_at_end, Error *err)
{
    StreamPosition next;
    g_autoptr(Link) link = NULL;
    if (!connect_to(stream->settings, stream->queue, &link, err) ||
        !stream_peek(link, stream->queue, next_start(stream), SHORT_WAIT_US, &next, err))
        return false;
    *is_at_end = next.offset < 0;
    return true;
}

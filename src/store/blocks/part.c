/* store/blocks/part.c: the envelope and the headers are packed messages, and the body is itself. */
#include "store/blocks/part.h"

#include "store/blocks/cut_trace.h"

PartKind part_kind_of(const Letter *letter)
{
    return letter->source ? PART_DRAINED : PART_REPORT;
}

static void copy_content(Letter *to, const Letter *from)
{
    to->origin = from->origin;
    to->message = from->message;
    to->failure = from->failure;
    to->deaths = from->deaths;
    to->n_deaths = from->n_deaths;
    to->labels = from->labels;
    to->n_labels = from->n_labels;
    to->source = from->source;
    to->reported_message = from->reported_message;
    to->trace_id = from->trace_id;
    to->body_schema = from->body_schema;
}

static void cut_headers(Arena *arena, SplitPart *part, Bytes dictionary)
{
    Bytes *headers = &part->pieces[PIECE_HEADERS];
    if (dictionary.len == 0 || headers->len < dictionary.len / 2)
        return;
    Bytes cut = trace_cut(arena, *headers, dictionary);
    part->has_cut_headers = cut.len < headers->len;
    *headers = part->has_cut_headers ? cut : *headers;
}

SplitPart part_split(Arena *arena, const Letter *letter, Bytes dictionary)
{
    Letter envelope = LETTER__INIT;
    Failure failure = *letter->failure;
    Message message = MESSAGE__INIT;
    Message headers = MESSAGE__INIT;
    copy_content(&envelope, letter);
    envelope.failure = &failure;
    failure.stack_trace = BYTES("");
    if (letter->message) {
        message = *letter->message;
        headers.headers = message.headers;
        headers.n_headers = message.n_headers;
        message.n_headers = 0;
        message.body = BYTES("");
        envelope.message = &message;
    }
    SplitPart part = {
        .pieces = {
            [PIECE_ENVELOPE] = proto_pack(arena, &envelope),
            [PIECE_HEADERS] = proto_pack(arena, &headers),
            [PIECE_TRACE] = trace_cut(arena, letter->failure->stack_trace, dictionary),
            [PIECE_BODY] = message_body(letter->message),
        }};
    cut_headers(arena, &part, dictionary);
    return part;
}

Bytes part_schema_dictionary(Arena *arena, const Letter *letter)
{
    return letter->body_schema ? proto_pack(arena, letter->body_schema) : BYTES("");
}

SplitPart part_split_without_schema(Arena *arena, const Letter *letter)
{
    Letter rest = *letter;
    rest.body_schema = NULL;
    SplitPart part = part_split(arena, &rest, BYTES(""));
    part.has_cut_schema = true;
    return part;
}

size_t part_size(const SplitPart *part)
{
    size_t size = 0;
    for (Piece piece = 0; piece < PIECE_COUNT; piece++)
        size += part->pieces[piece].len;
    return size;
}

static Letter *blank_envelope(Arena *arena)
{
    Letter *letter = letter_new(arena);
    letter->message = PROTO_NEW(arena, message);
    message_set_body(letter->message, BYTES(""));
    return letter;
}

static const Message *read_headers(Arena *arena, const SplitPart *part, Bytes dictionary)
{
    Bytes packed = part->pieces[PIECE_HEADERS];
    g_autoptr(Arena) scratch = part->has_cut_headers ? arena_new() : NULL;
    if (part->has_cut_headers && !trace_restore(scratch, packed, dictionary, &packed))
        return NULL;
    return proto_unpack_own(arena, &message__descriptor, packed);
}

bool part_join(Arena *arena, const SplitPart *part, Pieces pieces, Bytes dictionary, Letter **out,
               Error *err)
{
    Letter *letter =
        pieces & PIECES_OF(PIECE_ENVELOPE)
            ? proto_unpack_own(arena, &letter__descriptor, part->pieces[PIECE_ENVELOPE])
            : blank_envelope(arena);
    if (!letter || !letter->origin || !letter->failure)
        return error_set(err, ERROR_CORRUPT, "it is not a letter");
    if (part->has_cut_schema && pieces & PIECES_OF(PIECE_ENVELOPE)) {
        letter->body_schema = proto_unpack_own(arena, &body_schema__descriptor, dictionary);
        if (dictionary.len == 0 || !letter->body_schema)
            return error_set(err, ERROR_CORRUPT, "its schema is missing");
    }
    if (letter->message && pieces & PIECES_OF(PIECE_HEADERS)) {
        const Message *headers = read_headers(arena, part, dictionary);
        if (!headers)
            return error_set(err, ERROR_CORRUPT, "its headers cannot be read");
        letter->message->headers = headers->headers;
        letter->message->n_headers = headers->n_headers;
    }
    if (message_has_body(letter->message) && pieces & PIECES_OF(PIECE_BODY))
        message_set_body(letter->message, bytes_copy(arena, part->pieces[PIECE_BODY]));
    if (pieces & PIECES_OF(PIECE_TRACE) &&
        !trace_restore(arena, part->pieces[PIECE_TRACE], dictionary, &letter->failure->stack_trace))
        return error_set(err, ERROR_CORRUPT, "its stack trace does not fit its dictionary");
    *out = letter;
    return true;
}

void parts_merge(Letter *letter, const Letter *report, const Letter *drained)
{
    if (report || drained)
        copy_content(letter, drained ? drained : report);
    if (!report || !drained)
        return;
    letter->failure = report->failure;
    letter->labels = report->labels;
    letter->n_labels = report->n_labels;
    letter->reported_message = report->message;
    if (letter->n_deaths == 0) {
        letter->deaths = report->deaths;
        letter->n_deaths = report->n_deaths;
    }
    if (*letter->origin->queue == '\0')
        letter->origin->queue = report->origin->queue;
    if (letter->origin->consumer.len == 0)
        letter->origin->consumer = report->origin->consumer;
    if (*letter->trace_id == '\0')
        letter->trace_id = report->trace_id;
}

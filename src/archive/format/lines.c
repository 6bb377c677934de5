/* archive/format/lines.c: one line from and to a Letter, and a stream of lines. */
#include "archive/format/lines.h"

#include "protobuf/json.h"

#include <errno.h>
#include <string.h>
#include <zstd.h>

enum {
    BLOCK_BYTES = 128 << 10,
    ID_CHARACTERS = 36,
    CAUSE_ID_CHARACTERS = 16
};

void line_append(GString *out, const Letter *letter)
{
    proto_json_append(out, letter, PROTO_JSON_CANONICAL);
}

bool line_parse(Arena *arena, Bytes line, Letter **out, Error *err)
{
    Letter *letter = NULL;
    if (!proto_json_parse(arena, &letter__descriptor, line, &letter, err))
        return false;
    Id id;
    if (!id_parse(letter->id, &id, err) ||
        (*letter->job_id && !id_parse(letter->job_id, &id, err)) ||
        (*letter->previous_id && !id_parse(letter->previous_id, &id, err)))
        return false;
    if (strlen(letter->cause_id) != CAUSE_ID_CHARACTERS ||
        strspn(letter->cause_id, "0123456789abcdef") != CAUSE_ID_CHARACTERS || !letter->origin ||
        !letter->failure || letter->state == STATE__STATE_UNSPECIFIED ||
        letter->state == STATE__STATE_REPLAYING)
        return error_set(err, ERROR_CORRUPT, "letter %s is not as dlo archives one", letter->id);
    letter_restore_exact_texts(letter);
    *out = letter;
    return true;
}

Id line_id(Bytes line)
{
    static const char opening[] = "{\"id\":\"";
    char text[ID_CHARACTERS + 1] = {0};
    Id id = {0};
    Error ignored;
    if (!bytes_has_prefix(line, opening) || line.len < strlen(opening) + ID_CHARACTERS)
        return id;
    memcpy(text, line.data + strlen(opening), ID_CHARACTERS);
    return id_parse(text, &id, &ignored) ? id : (Id){0};
}

struct LineReader {
    FILE *file;
    size_t line_bytes_max;
    uint64_t number;
    GString *line;
    Bytes pending; /* Text that is not in a line yet. */
    bool started;

    ZSTD_DCtx *zstd; /* NULL for a plain file. */
    ZSTD_inBuffer compressed;
    bool within_frame;
    bool may_hold_text; /* zstd filled the last block, and may have more without further input. */
    uint8_t input[BLOCK_BYTES];
    uint8_t output[BLOCK_BYTES];
};

LineReader *line_reader_new(FILE *file, size_t line_bytes_max)
{
    LineReader *reader = g_new0(LineReader, 1);
    reader->file = file;
    reader->line_bytes_max = line_bytes_max;
    reader->line = g_string_new(NULL);
    return reader;
}

LineReader *line_reader_of(Bytes content)
{
    FILE *file = fmemopen(content.data, content.len, "r");
    g_assert(file);
    return line_reader_new(file, SIZE_MAX);
}

void line_reader_free(LineReader *reader)
{
    if (!reader)
        return;
    (void)fclose(reader->file);
    ZSTD_freeDCtx(reader->zstd);
    g_string_free(reader->line, true);
    g_free(reader);
}

bool lines_are_compressed(Bytes start)
{
    /* The second is the skippable frame with which pzstd begins. */
    return bytes_has_prefix(start, "\x28\xb5\x2f\xfd") ||
           bytes_has_prefix(start, "\x50\x2a\x4d\x18");
}

static bool recognise(LineReader *reader, Bytes start, Error *err)
{
    reader->started = true;
    if (bytes_has_prefix(start, "\xff\xfe") || bytes_has_prefix(start, "\xfe\xff"))
        return error_set(err, ERROR_CORRUPT, "it is UTF-16: save it as UTF-8");
    if (bytes_has_prefix(start, "\x1f\x8b"))
        return error_set(err, ERROR_CORRUPT, "it is compressed with gzip: pipe it through zcat");
    if (lines_are_compressed(start))
        reader->zstd = ZSTD_createDCtx();
    return true;
}

static bool read_block(LineReader *reader, Error *err)
{
    size_t size = fread(reader->input, 1, BLOCK_BYTES, reader->file);
    if (ferror(reader->file))
        return error_set(err, ERROR_NOT_FOUND, "%s", g_strerror(errno));
    reader->compressed = (ZSTD_inBuffer){reader->input, size, 0};
    return reader->started || recognise(reader, bytes_of(reader->input, size), err);
}

/* Leaves `pending` empty only at the end of the file. */
static bool refill(LineReader *reader, Error *err)
{
    ZSTD_inBuffer *input = &reader->compressed;
    while (reader->pending.len == 0) {
        if (input->pos == input->size && !reader->may_hold_text) {
            if (!read_block(reader, err))
                return false;
            if (input->size == 0)
                return !reader->within_frame || error_set(err, ERROR_CORRUPT, "it is cut short");
        }
        if (!reader->zstd) {
            reader->pending = bytes_of(reader->input, input->pos = input->size);
            continue;
        }
        ZSTD_outBuffer output = {reader->output, BLOCK_BYTES, 0};
        size_t left = ZSTD_decompressStream(reader->zstd, &output, input);
        if (ZSTD_isError(left))
            return error_set(err, ERROR_CORRUPT, "zstd: %s", ZSTD_getErrorName(left));
        reader->within_frame = left > 0;
        reader->may_hold_text = left > 0 && output.pos == output.size;
        reader->pending = bytes_of(reader->output, output.pos);
    }
    return true;
}

static bool read_line(LineReader *reader, Line *line, Error *err)
{
    GString *text = g_string_truncate(reader->line, 0);
    *line = (Line){0};
    for (const uint8_t *end = NULL; !end;) {
        if (!refill(reader, err))
            return false;
        Bytes pending = reader->pending;
        if (pending.len == 0)
            break;
        line->number = reader->number + 1;
        end = memchr(pending.data, '\n', pending.len);
        size_t size = end ? (size_t)(end - pending.data) : pending.len;
        line->too_long |= size > reader->line_bytes_max - text->len;
        if (!line->too_long)
            g_string_append_len(text, (const char *)pending.data, (gssize)size);
        reader->pending = bytes_slice(pending, size + 1, pending.len);
    }
    reader->number++;
    /* Files that were joined have a byte-order mark on any line. */
    size_t start = g_str_has_prefix(text->str, "\xef\xbb\xbf") ? 3 : 0;
    start += strspn(text->str + start, " \t\r");
    line->text = bytes_of(text->str + start, text->len - start);
    return true;
}

bool line_reader_next(LineReader *reader, Line *out, Error *err)
{
    do {
        if (!read_line(reader, out, err))
            return false;
    } while (out->number > 0 && out->text.len == 0 && !out->too_long);
    return true;
}

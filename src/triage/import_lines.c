/* triage/import_lines.c: an import of lines as a file has them. */
#include "triage/triage.h"

#include "archive/format/import_file.h"
#include "protobuf/json.h"

#include <string.h>

enum {
    LINES_MAX = 1000
};

typedef struct {
    Letter *letters[LINES_MAX];
    ImportResult *results[LINES_MAX]; /* Of those letters. */
    size_t count;
    Digest digest;
} Parsed;

static bool parse_lines(Arena *arena, const ImportLines *lines, Parsed *parsed,
                        ImportLettersResponse *out, Error *err)
{
    g_autoptr(LineReader) reader = line_reader_of(lines->content);
    for (Line line; line_reader_next(reader, &line, err);) {
        if (line.number == 0)
            return true;
        if (line.number > LINES_MAX)
            return error_set(err, ERROR_TOO_LARGE, "lines: the limit is %d in one request",
                             LINES_MAX);
        ImportResult *result = PROTO_NEW(arena, import_result);
        result->line = lines->offset + line.number;
        if (result->line == 1 && !import_file_check_start(line, "the file", err))
            break;
        Letter *letter = NULL;
        Error problem;
        if (proto_json_parse(arena, &letter__descriptor, line.text, &letter, &problem)) {
            import_file_add(arena, &parsed->digest, letter);
            parsed->letters[parsed->count] = letter;
            parsed->results[parsed->count++] = result;
        } else {
            result->outcome = IMPORT_OUTCOME__IMPORT_OUTCOME_REFUSED;
            result->error = arena_strdup(arena, problem.message);
        }
        if (result->outcome || !lines->dry_run)
            ARENA_APPEND(arena, out->results, out->n_results, result);
    }
    /* It is the caller's file that is at fault, not anything that dlo keeps. */
    err->code = ERROR_INVALID;
    return false;
}

bool triage_import_lines(Reader *reader, const ImportLettersRequest *request,
                         ImportLettersResponse *out, Error *err)
{
    const ImportLines *lines = request->lines;
    Parsed *parsed = ARENA_NEW(reader->arena, Parsed, 1);
    if (request->n_letters > 0 || request->piece)
        return error_set(err, ERROR_INVALID, "give only one of letters, a piece and lines");
    if (lines->content.len == 0)
        return error_set(err, ERROR_INVALID, "the file is empty");
    if (lines_are_compressed(lines->content))
        return error_set(err, ERROR_INVALID,
                         "the file is compressed: unpack it with zstd -d, or use dlo import");
    if (lines->digest.len == sizeof(Digest))
        memcpy(&parsed->digest, lines->digest.data, sizeof(Digest));
    else if (lines->digest.len > 0)
        return error_set(err, ERROR_INVALID, "lines.digest is not from an earlier answer");
    if (!parse_lines(reader->arena, lines, parsed, out, err))
        return false;
    out->letter_count = parsed->count;
    if (lines->dry_run) {
        out->digest = bytes_of(&parsed->digest, sizeof(Digest));
        out->file_id = import_file_id(reader->arena, &parsed->digest);
        return true;
    }
    ImportLettersRequest of_letters = *request;
    ImportLettersResponse stored = IMPORT_LETTERS_RESPONSE__INIT;
    of_letters.letters = parsed->letters;
    of_letters.n_letters = parsed->count;
    if (!triage_import(reader, &of_letters, &stored, err))
        return false;
    for (size_t i = 0; i < parsed->count; i++) {
        stored.results[i]->line = parsed->results[i]->line;
        *parsed->results[i] = *stored.results[i];
    }
    out->import_id = stored.import_id;
    out->doubtful_count = stored.doubtful_count;
    return true;
}

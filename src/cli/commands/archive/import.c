/* cli/commands/triage/import.c: `dlo import`: lines into batches, and a word on each line that is
 * refused. */
#include "archive/format/lines.h"
#include "cli/commands/archive/client.h"
#include "cli/terminal/input.h"
#include "protobuf/json.h"

#include <errno.h>
#include <inttypes.h>

enum {
    LINE_MIB_MAX = 128,
    BATCH_LETTERS = 1000,
    BATCH_BYTES = 2 << 20,
};

typedef struct {
    Cli *cli;
    const char *import_id;
    uint64_t counts[IMPORT_OUTCOME__IMPORT_OUTCOME_REFUSED + 1];

    Arena *arena; /* Of the batch. */
    Letter *letters[BATCH_LETTERS];
    uint64_t line_numbers[BATCH_LETTERS];
    size_t count;
    size_t bytes;
} Importer;

static void refuse(Importer *importer, uint64_t line_number, const char *why)
{
    importer->counts[IMPORT_OUTCOME__IMPORT_OUTCOME_REFUSED]++;
    output_line(importer->cli->messages, "line %" PRIu64 ": %s", line_number, why);
}

/* A request that is too large for the server is halved, down to the letter that is to blame. */
static bool send_letters(Importer *importer, size_t first, size_t count, Error *err)
{
    Cli *cli = importer->cli;
    ImportLettersRequest request = IMPORT_LETTERS_REQUEST__INIT;
    ImportLettersResponse *response;
    request.letters = importer->letters + first;
    request.n_letters = count;
    request.import_id = importer->import_id;
    request.note = flag_text_or(cli, "note", "");
    if (!archive_call(cli, "ImportLetters", &request, importer->arena, &response, err)) {
        if (err->code != ERROR_TOO_LARGE)
            return error_wrap(err, "stopped at line %" PRIu64 "; it is safe to run this again",
                              importer->line_numbers[first]);
        if (count == 1)
            refuse(importer, importer->line_numbers[first], err->message);
        return count == 1 || (send_letters(importer, first, count / 2, err) &&
                              send_letters(importer, first + count / 2, count - count / 2, err));
    }
    if (*importer->import_id == '\0')
        importer->import_id = arena_strdup(cli->arena, response->import_id);
    for (size_t i = 0; i < MIN(count, response->n_results); i++) {
        const ImportResult *result = response->results[i];
        if (result->outcome >= IMPORT_OUTCOME__IMPORT_OUTCOME_REFUSED)
            refuse(importer, importer->line_numbers[first + i], result->error);
        else
            importer->counts[result->outcome]++;
    }
    output_status(cli->messages, "Importing: line %s",
                  text_count(importer->arena, importer->line_numbers[first + count - 1]));
    return true;
}

static bool flush(Importer *importer, Error *err)
{
    bool sent = importer->count == 0 || send_letters(importer, 0, importer->count, err);
    arena_free(importer->arena);
    importer->arena = arena_new();
    importer->count = importer->bytes = 0;
    return sent;
}

static bool import_lines(Importer *importer, LineReader *reader, const char *name, Error *err)
{
    for (;;) {
        Line line;
        Error problem;
        if (!line_reader_next(reader, &line, &problem))
            return flush(importer, err) &&
                   error_set(err, problem.code, "cannot read %s: %s", name, problem.message);
        if (line.number == 0)
            return flush(importer, err);
        if (line.number == 1 && bytes_has_prefix(line.text, "["))
            return error_set(err, ERROR_CORRUPT,
                             "%s is a JSON array, not one letter a line: pipe it through "
                             "jq -c '.[]'",
                             name);
        if ((importer->count == BATCH_LETTERS || importer->bytes + line.text.len > BATCH_BYTES) &&
            !flush(importer, err))
            return false;
        importer->bytes += line.text.len;
        if (line.too_long)
            refuse(importer, line.number,
                   arena_printf(importer->arena, "it is longer than the limit of %d MiB",
                                LINE_MIB_MAX));
        else if (proto_json_parse(importer->arena, &letter__descriptor, line.text,
                                  &importer->letters[importer->count], &problem))
            importer->line_numbers[importer->count++] = line.number;
        else
            refuse(importer, line.number, problem.message);
    }
}

static void show_counts(Cli *cli, const uint64_t *counts)
{
    static const char *const names[] = {"", "stored", "updated", "known", "erased", "refused"};
    static const char *const words[] = {"",       "", "updated", "already known", "erased earlier",
                                        "refused"};
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = IMPORT_OUTCOME__IMPORT_OUTCOME_STORED; i < G_N_ELEMENTS(names); i++) {
        if (cli->json)
            g_string_append_printf(text, "%c\"%s\":%" PRIu64, text->len ? ',' : '{', names[i],
                                   counts[i]);
        else if (text->len == 0)
            g_string_printf(text, "Imported %s", text_plural(cli->arena, counts[i], "letter"));
        else if (counts[i] > 0)
            g_string_append_printf(text, "; %s %s", text_count(cli->arena, counts[i]), words[i]);
    }
    output_line(cli->out, "%s%c", text->str, cli->json ? '}' : '.');
}

static bool run_import(Cli *cli, Error *err)
{
    const char *path = cli->operands.items[0];
    bool is_stdin = g_str_equal(path, "-");
    FILE *file = is_stdin ? stdin : fopen(path, "rbe");
    if (!file)
        return error_set(err, ERROR_NOT_FOUND, "cannot read %s: %s", path, g_strerror(errno));
    g_autoptr(LineReader) reader = line_reader_new(file, (size_t)LINE_MIB_MAX << 20);
    /* It only adds what the file names, so a script needs no --yes. */
    if (!is_stdin && input_is_interactive() &&
        !input_confirm(cli, arena_printf(cli->arena, "Import the letters of %s?", path), err))
        return false;
    Importer importer = {.cli = cli, .import_id = "", .arena = arena_new()};
    bool done = import_lines(&importer, reader, is_stdin ? "stdin" : path, err);
    arena_free(importer.arena);
    output_clear_status(cli->messages);
    show_counts(cli, importer.counts);
    cli->exit_status = importer.counts[IMPORT_OUTCOME__IMPORT_OUTCOME_REFUSED] > 0;
    return done;
}

const Command import_command = {
    .name = "import",
    .operands = "FILE",
    .summary = "Store the letters of an export or an archived file",
    .description =
        "FILE is JSON Lines, plain or compressed with zstd, or - for stdin. Importing it\n"
        "again stores nothing twice. A bad line is named, the rest are stored, and the\n"
        "exit status is 1.",
    .examples = "dlo import payments.jsonl.zst",
    .traits = COMMAND_NOTE | COMMAND_ASKS,
    .run = run_import,
};

/* cli/commands/archive/import.c: `dlo import`: lines into batches, and a word on each line that is
 * refused. Letters without ids go last, because the server needs a digest of their whole file. */
#include "archive/format/import_file.h"
#include "cli/commands/archive/client.h"
#include "cli/commands/archive/spool.h"
#include "cli/terminal/input.h"
#include "cli/terminal/progress.h"
#include "protobuf/json.h"

#include <errno.h>
#include <inttypes.h>

enum {
    /* The server's largest letter, in base64. */
    LINE_MIB_MAX = 1400,
    BATCH_LETTERS = 1000,
    BATCH_BYTES = 2 << 20,
    PIECE_BYTES_MIN = 128,
};

typedef struct {
    Cli *cli;
    Progress *progress;
    const char *import_id;
    const char *file_id;
    uint64_t counts[IMPORT_OUTCOME__IMPORT_OUTCOME_REFUSED + 1];
    uint64_t doubtful; /* Of those that were stored. */
    Digest digest;     /* Of the letters so far, however the file spells them. */
    Spool *nameless;
    bool has_nameless;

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

/* `request` has the batch's letters from `first` on, or a piece of that one. */
static bool call(Importer *importer, ImportLettersRequest request, size_t first, Error *err)
{
    Cli *cli = importer->cli;
    ImportLettersResponse *response;
    request.import_id = importer->import_id;
    request.file_id = importer->file_id;
    request.note = flag_text_or(cli, "note", "");
    if (!archive_call(cli, "ImportLetters", &request, importer->arena, &response, err))
        return false;
    if (*importer->import_id == '\0')
        importer->import_id = arena_strdup(cli->arena, response->import_id);
    for (size_t i = 0; i < MIN(importer->count - first, response->n_results); i++) {
        const ImportResult *result = response->results[i];
        if (result->outcome >= IMPORT_OUTCOME__IMPORT_OUTCOME_REFUSED)
            refuse(importer, importer->line_numbers[first + i], result->error);
        else
            importer->counts[result->outcome]++;
    }
    importer->doubtful += response->doubtful_count;
    progress_add(importer->progress, response->n_results);
    return true;
}

/* Pieces are halved until the server takes them. */
static bool send_in_pieces(Importer *importer, size_t index, Error *err)
{
    Bytes packed = proto_pack(importer->arena, importer->letters[index]);
    ImportLettersRequest request = IMPORT_LETTERS_REQUEST__INIT;
    LetterPiece piece = LETTER_PIECE__INIT;
    piece.upload_id = id_format(importer->arena, id_new(clock_now_us()));
    piece.size = packed.len;
    request.piece = &piece;
    for (size_t most = BATCH_BYTES; piece.offset < piece.size;) {
        piece.bytes = bytes_slice(packed, piece.offset, piece.offset + most);
        bool is_last = piece.offset > 0 && piece.offset + piece.bytes.len == piece.size;
        if (call(importer, request, index, err))
            piece.offset += piece.bytes.len;
        else if (err->code == ERROR_TOO_LARGE && most > PIECE_BYTES_MIN && !is_last)
            most /= 2;
        else
            return false;
    }
    return true;
}

/* A request that is too large for the server is halved, down to one letter and then its pieces. */
static bool send_letters(Importer *importer, size_t first, size_t count, Error *err)
{
    ImportLettersRequest request = IMPORT_LETTERS_REQUEST__INIT;
    request.letters = importer->letters + first;
    request.n_letters = count;
    if (count > 1 || letter__get_packed_size(importer->letters[first]) <= BATCH_BYTES) {
        if (call(importer, request, first, err))
            return true;
        if (err->code != ERROR_TOO_LARGE)
            return false;
    }
    if (count > 1)
        return send_letters(importer, first, count / 2, err) &&
               send_letters(importer, first + count / 2, count - count / 2, err);
    if (send_in_pieces(importer, first, err))
        return true;
    if (err->code != ERROR_TOO_LARGE)
        return false;
    refuse(importer, importer->line_numbers[first], err->message);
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

static bool make_room(Importer *importer, size_t bytes, Error *err)
{
    if ((importer->count == BATCH_LETTERS || importer->bytes + bytes > BATCH_BYTES) &&
        !flush(importer, err))
        return false;
    importer->bytes += bytes;
    return true;
}

static void add_to_batch(Importer *importer, uint64_t line_number, Letter *letter)
{
    importer->letters[importer->count] = letter;
    importer->line_numbers[importer->count++] = line_number;
}

static bool take_line(Importer *importer, Line line, Error *err)
{
    Letter *letter = NULL;
    Error problem;
    if (!make_room(importer, line.text.len, err))
        return false;
    if (line.too_long)
        error_set(&problem, ERROR_TOO_LARGE, "it is longer than the limit of %d MiB", LINE_MIB_MAX);
    if (line.too_long ||
        !proto_json_parse(importer->arena, &letter__descriptor, line.text, &letter, &problem)) {
        refuse(importer, line.number, problem.message);
        return true;
    }
    bool has_id = *letter->id != '\0';
    Bytes known_by = import_file_add(importer->arena, &importer->digest, letter);
    importer->has_nameless |= !has_id;
    if (has_id)
        add_to_batch(importer, line.number, letter);
    return has_id || spool_add(importer->nameless, line.number, known_by, err);
}

static bool stop(const Importer *importer, Error *err)
{
    return progress_fail(importer->progress, err,
                         "import the same file again for the rest, which stores nothing twice");
}

static bool read_lines(Importer *importer, LineReader *reader, const char *name, Error *err)
{
    for (;;) {
        Line line;
        Error problem;
        bool is_read = line_reader_next(reader, &line, &problem);
        if (!progress_check(err) || ((!is_read || line.number == 0) && !flush(importer, err)))
            return stop(importer, err);
        if (!is_read)
            return error_set(err, problem.code, "cannot read %s: %s%s", name, problem.message,
                             importer->has_nameless ? "; no line without an id was imported" : "");
        if (line.number == 0)
            return true;
        if (line.number == 1 && !import_file_check_start(line, name, err))
            return false;
        if (!take_line(importer, line, err))
            return stop(importer, err);
        /* Lines that are put aside make no call, which would keep the progress moving. */
        progress_add(importer->progress, 0);
    }
}

static bool send_nameless(Importer *importer, Error *err)
{
    Cli *cli = importer->cli;
    importer->file_id = flag_text_or(cli, "as", import_file_id(cli->arena, &importer->digest));
    for (;;) {
        uint64_t line_number = 0;
        Bytes packed;
        if (!spool_next(importer->nameless, &line_number, &packed, err))
            return false;
        if (line_number == 0)
            return flush(importer, err);
        if (!make_room(importer, packed.len, err))
            return false;
        Letter *letter = proto_unpack_own(importer->arena, &letter__descriptor, packed);
        if (!letter)
            return error_set(err, ERROR_CORRUPT, "the temporary file was damaged");
        add_to_batch(importer, line_number, letter);
    }
}

static void show_counts(Cli *cli, const uint64_t *counts, uint64_t doubtful)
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
    if (cli->json)
        g_string_append_printf(text, ",\"doubtful\":%" PRIu64, doubtful);
    else if (doubtful > 0)
        g_string_append_printf(text, "; %s stored as doubtful: see `dlo search is:doubtful`",
                               text_count(cli->arena, doubtful));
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
    g_autoptr(Spool) nameless = spool_new();
    g_autoptr(Progress) progress = progress_start(cli, PROGRESS_CHANGES, "Importing", 0);
    Importer importer = {.cli = cli,
                         .progress = progress,
                         .import_id = "",
                         .file_id = "",
                         .nameless = nameless,
                         .arena = arena_new()};
    bool done = read_lines(&importer, reader, is_stdin ? "stdin" : path, err) &&
                (send_nameless(&importer, err) || stop(&importer, err));
    arena_free(importer.arena);
    g_clear_pointer(&progress, progress_end);
    show_counts(cli, importer.counts, importer.doubtful);
    cli->exit_status = importer.counts[IMPORT_OUTCOME__IMPORT_OUTCOME_REFUSED] > 0;
    if (done && cli->exit_status != 0 && importer.has_nameless)
        output_line(cli->messages,
                    "To import the corrected file without storing its other lines twice, add "
                    "--as %s",
                    text_line(cli->arena, bytes_of_string(importer.file_id)));
    return done;
}

const Command import_command = {
    .name = "import",
    .operands = "FILE",
    .summary = "Store the letters of an export or an archived file",
    .description =
        "FILE is JSON Lines, plain or compressed with zstd, or - for stdin. Importing it\n"
        "again stores nothing twice. A bad line is named, the rest are stored, and the\n"
        "exit status is 1. A line without an id that another file had too may be another\n"
        "message, so it is stored as doubtful.",
    .examples = "dlo import payments.jsonl.zst",
    .flags = (const Flag[]){{.name = "as",
                             .value = "NAME",
                             .help = "Take files imported under one NAME for versions of one file"},
                            {0}},
    .traits = COMMAND_NOTE | COMMAND_ASKS,
    .run = run_import,
};

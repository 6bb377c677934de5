/* cli/commands/archive/export.c: `dlo export`, as JSON Lines or as CSV. */
#include "cli/commands/archive/client.h"
#include "cli/commands/letters/listing.h"
#include "cli/terminal/progress.h"

typedef struct {
    ExportLettersRequest request;
    Listing listing;
    Id last;
    uint64_t schemaless_count;
    ExportNote **notes;
    size_t note_count;
} Export;

static void add_note(Arena *arena, Export *export, const ExportNote *note)
{
    for (size_t i = 0; i < export->note_count; i++) {
        ExportNote *sum = export->notes[i];
        if (g_str_equal(sum->column, note->column) && g_str_equal(sum->text, note->text)) {
            sum->count += note->count;
            return;
        }
    }
    ARENA_APPEND(arena, export->notes, export->note_count, proto_copy(arena, note));
}

/* Escaped only on a terminal: a file gets the exact bytes. */
static void write_content(Output *out, Bytes content)
{
    if (!out->is_terminal) {
        output_bytes(out, content);
        return;
    }
    Bytes shown =
        bytes_slice(content, bytes_has_prefix(content, "\xef\xbb\xbf") ? 3 : 0, content.len);
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < shown.len; i++)
        if (!bytes_has_prefix(bytes_slice(shown, i, shown.len), "\r\n"))
            g_string_append_c(text, (char)shown.data[i]);
    output_styled(out, STYLE_PLAIN, "%s", text->str);
}

static bool export_page(Cli *cli, Export *export, bool *more, Error *err)
{
    Listing *listing = &export->listing;
    g_autoptr(Arena) arena = arena_new();
    ExportLettersResponse *page;
    export->request.page_size = listing_page_size(listing);
    export->request.page_token = listing->token;
    if (!archive_call(cli, "ExportLetters", &export->request, arena, &page, err))
        return false;
    if (page->n_letters > 0)
        return error_set(err, ERROR_UNIMPLEMENTED,
                         "the server is older than this dlo; upgrade it, or use its own dlo");
    output_clear_status(cli->messages);
    write_content(cli->out, page->content);
    listing->shown += page->letter_count;
    listing_add_months(cli, listing, page->archived_months, page->n_archived_months);
    listing->unknown_count += page->unknown_count;
    export->schemaless_count += page->schemaless_count;
    for (size_t i = 0; i < page->n_notes; i++)
        add_note(cli->arena, export, page->notes[i]);
    *more = listing_continue(cli, listing, page->next_page_token);
    if (page->letter_count > 0)
        export->last = id_of(page->last_id);
    return output_flush(cli->out, err);
}

/* Many letters may share a receive time, so only an id says where the rest begins. */
static bool stop(Cli *cli, const Progress *progress, Id last, Error *err)
{
    if (cli->out->write_errno != 0)
        return false;
    if (!id_is_set(last))
        return progress_fail(progress, err, "run this again");
    return progress_fail(progress, err,
                         "the output is not complete; for the rest, run this again with --after %s",
                         id_format(cli->arena, last));
}

static bool run_export(Cli *cli, Error *err)
{
    bool has_csv_flag = flag_is_set(cli, "columns") || flag_is_set(cli, "spreadsheet");
    const char *format = flag_text_or(cli, "format", has_csv_flag ? "csv" : "jsonl");
    bool as_csv = g_ascii_strcasecmp(format, "csv") == 0;
    if (!as_csv && g_ascii_strcasecmp(format, "jsonl") != 0)
        return error_set(err, ERROR_INVALID, "--format is jsonl or csv");
    if (!as_csv && has_csv_flag)
        return error_set(err, ERROR_INVALID, "--columns and --spreadsheet need --format csv");
    Export export = {EXPORT_LETTERS_REQUEST__INIT, .listing.token = ""};
    TextList columns = flag_texts(cli, "columns");
    export.request.query = cli->query;
    export.request.after_id = flag_text_or(cli, "after", "");
    export.request.format =
        as_csv ? EXPORT_FORMAT__EXPORT_FORMAT_CSV : EXPORT_FORMAT__EXPORT_FORMAT_JSONL;
    export.request.spreadsheet = flag_is_set(cli, "spreadsheet");
    export.request.columns = columns.items;
    export.request.n_columns = columns.count;
    g_autoptr(Progress) progress = progress_start(cli, PROGRESS_READS, "Exporting", 0);
    for (bool more = true; more;) {
        if (!export_page(cli, &export, &more, err))
            return stop(cli, progress, export.last, err);
        progress_set(progress, "Exporting", export.listing.shown, 0);
    }
    g_clear_pointer(&progress, progress_end);
    listing_finish(cli, &export.listing);
    for (size_t i = 0; i < export.note_count; i++) {
        const ExportNote *note = export.notes[i];
        output_warning(cli->messages, "%s: %s %s",
                       text_line(cli->arena, bytes_of_string(note->column)),
                       text_plural(cli->arena, note->count, "cell"), note->text);
    }
    if (export.schemaless_count > 0)
        output_warning(cli->messages,
                       "%s %s, which the registry has not given; `dlo show` says why",
                       text_plural(cli->arena, export.schemaless_count, "letter"),
                       export.schemaless_count == 1 ? "was exported without its schema"
                                                    : "were exported without their schemas");
    return true;
}

const Command export_command = {
    .name = "export",
    .operands = "[QUERY]",
    .summary = "Write the store's letters to stdout, oldest first",
    .description =
        "Each line is a whole letter with its timeline, as in the archive.\n"
        "A column of a CSV is header.X, label.X, key.X, body./P, or one of: id, state,\n"
        "doubtful, received, failed (or time), broker, queue, consumer, partition,\n"
        "offset, cause, reason, type, code, text (or error), message_id, correlation_id,\n"
        "content_type, record_key, trace, job, previous, replay_count, body_bytes, body,\n"
        "succeeded.",
    .examples = "dlo export queue:payments | zstd > payments.jsonl.zst\n"
                "dlo export state:open --format csv --columns id,key.order,body./amount > open.csv",
    .flags =
        (const Flag[]){
            {.name = "format",
             .value = "FORMAT",
             .help = "jsonl (the default), or csv for a table that cannot be imported"},
            {.name = "columns",
             .value = "A,B",
             .help = "The columns of the CSV; a name with a comma is header.\"a,b\"",
             .repeats = true},
            {.name = "spreadsheet",
             .help = "Put ' before numbers that a spreadsheet would change, such as long ids"},
            {.name = "after",
             .value = "ID",
             .help = "Begin after this letter, to go on with an export"},
            {0},
        },
    .traits = COMMAND_QUERY,
    .run = run_export,
};

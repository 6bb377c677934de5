/* cli/commands/archive/export.c: `dlo export`, as JSON Lines or as CSV. */
#include "archive/format/lines.h"
#include "cli/commands/archive/client.h"
#include "cli/commands/archive/csv.h"
#include "cli/commands/letters/listing.h"
#include "cli/terminal/progress.h"

typedef struct {
    Csv csv; /* With no columns for JSON Lines. */
    Listing listing;
    Id last;
    uint64_t schemaless_count;
} Export;

static bool add_lines(Export *export, const ExportLettersResponse *page, GString *text, Error *err)
{
    Csv *csv = &export->csv;
    if (csv->columns.count > 0 && page->n_letters > 0)
        return error_set(err, ERROR_UNIMPLEMENTED,
                         "the server is older than this dlo; upgrade it, or use its own dlo");
    if (csv->columns.count > 0 && *export->listing.token == '\0')
        csv_add_heading(csv, text);
    for (size_t i = 0; i < page->n_rows; i++)
        if (!csv_add_row(csv, page->rows[i], text, err))
            return false;
    for (size_t i = 0; i < page->n_letters; i++) {
        line_append(text, page->letters[i]);
        g_string_append_c(text, '\n');
    }
    return true;
}

static bool export_page(Cli *cli, Export *export, bool *more, Error *err)
{
    Listing *listing = &export->listing;
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GString) text = g_string_new(NULL);
    ExportLettersRequest request = EXPORT_LETTERS_REQUEST__INIT;
    ExportLettersResponse *page;
    request.query = cli->query;
    request.after_id = flag_text_or(cli, "after", "");
    request.page_size = listing_page_size(listing);
    request.page_token = listing->token;
    request.columns = export->csv.columns.items;
    request.n_columns = export->csv.columns.count;
    if (!archive_call(cli, "ExportLetters", &request, arena, &page, err) ||
        !add_lines(export, page, text, err))
        return false;
    output_clear_status(cli->messages);
    /* Escaped only on a terminal: a file gets the exact bytes. */
    if (cli->out->is_terminal)
        output_styled(cli->out, STYLE_PLAIN, "%s", text->str);
    else
        output_bytes(cli->out, bytes_of(text->str, text->len));
    listing->shown += page->n_letters + page->n_rows;
    listing_add_months(cli, listing, page->archived_months, page->n_archived_months);
    listing->unknown_count += page->unknown_count;
    export->schemaless_count += page->schemaless_count;
    *more = listing_continue(cli, listing, page->next_page_token);
    if (page->n_letters > 0)
        export->last = id_of(page->letters[page->n_letters - 1]->id);
    if (page->n_rows > 0)
        export->last = id_of(page->rows[page->n_rows - 1]->id);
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
    Export export = {.listing.token = ""};
    if (as_csv && !csv_start(cli, &export.csv, err))
        return false;
    g_autoptr(Progress) progress = progress_start(cli, PROGRESS_READS, "Exporting", 0);
    for (bool more = true; more;) {
        if (!export_page(cli, &export, &more, err))
            return stop(cli, progress, export.last, err);
        progress_set(progress, "Exporting", export.listing.shown, 0);
    }
    g_clear_pointer(&progress, progress_end);
    listing_finish(cli, &export.listing);
    if (as_csv)
        csv_finish(&export.csv);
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

/* cli/commands/archive/export.c: `dlo export`, as JSON Lines or as a summary for spreadsheets. */
#include "archive/format/lines.h"
#include "cli/commands/archive/client.h"
#include "cli/commands/letters/listing.h"
#include "cli/terminal/progress.h"

#include <string.h>

enum {
    CELL_BYTES_MAX = 1000
};

/* The byte-order mark makes Excel read UTF-8. */
static const char csv_heading[] =
    "\xef\xbb\xbf"
    "id,state,doubtful,received,failed,broker,queue,cause,reason,type,code,text,message_id,"
    "correlation_id,replay_count,body_bytes\r\n";

/* A spreadsheet that splits at semicolons ignores the quotes, and begins a cell after each. So an
 * apostrophe goes wherever a cell could begin with a sign. Tabs and line breaks are escaped. */
static void add_text(GString *row, Arena *arena, Bytes text)
{
    size_t size = MIN(text.len, CELL_BYTES_MAX);
    while (size > 0 && size < text.len && (text.data[size] & 0xc0) == 0x80)
        size--;
    bool may_begin_cell = true;
    g_string_append(row, ",\"");
    for (const char *at = text_line(arena, bytes_slice(text, 0, size)); *at;
         at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (may_begin_cell && g_utf8_strchr("=+-@＝＋－＠", -1, character))
            g_string_append_c(row, '\'');
        if (character == '"')
            g_string_append_c(row, '"');
        g_string_append_unichar(row, character);
        may_begin_cell = character == ';' ||
                         (may_begin_cell && (character == '"' || g_unichar_isspace(character)));
    }
    g_string_append_c(row, '"');
}

static void add_row(GString *row, Arena *arena, const Letter *letter)
{
    const Failure *failure = letter->failure;
    const Message *message = letter->message;
    g_string_append_printf(row, "%s,%s,%s,%s,%s", letter->id,
                           proto_enum_word(arena, &state__descriptor, (int)letter->state),
                           letter->doubt ? "true" : "false", text_time(arena, letter->receive_time),
                           time_format(arena, letter_failed_at_us(letter)));
    add_text(row, arena, bytes_of_string(letter->origin->broker));
    add_text(row, arena, bytes_of_string(letter->origin->queue));
    g_string_append_printf(row, ",%s,%s", letter->cause_id,
                           proto_enum_word(arena, &reason__descriptor, (int)failure->reason));
    add_text(row, arena, failure->type);
    add_text(row, arena, failure->code);
    add_text(row, arena, failure->text);
    add_text(row, arena, message ? message->id : BYTES(""));
    add_text(row, arena, message ? message->correlation_id : BYTES(""));
    g_string_append_printf(row, ",%u,%zu\r", letter->replay_count, message_body(message).len);
}

typedef struct {
    bool as_csv;
    Listing listing;
    Id last;
    uint64_t schemaless_count;
} Export;

static bool export_page(Cli *cli, Export *export, bool *more, Error *err)
{
    Listing *listing = &export->listing;
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GString) text =
        g_string_new(export->as_csv && *listing->token == '\0' ? csv_heading : "");
    ExportLettersRequest request = EXPORT_LETTERS_REQUEST__INIT;
    ExportLettersResponse *page;
    request.query = cli->query;
    request.after_id = flag_text_or(cli, "after", "");
    request.page_size = listing_page_size(listing);
    request.page_token = listing->token;
    if (!archive_call(cli, "ExportLetters", &request, arena, &page, err))
        return false;
    for (size_t i = 0; i < page->n_letters; i++) {
        if (export->as_csv)
            add_row(text, arena, page->letters[i]);
        else
            line_append(text, page->letters[i]);
        g_string_append_c(text, '\n');
    }
    output_clear_status(cli->messages);
    /* Escaped only on a terminal: a file gets the exact bytes. */
    if (cli->out->is_terminal)
        output_styled(cli->out, STYLE_PLAIN, "%s", text->str);
    else
        output_bytes(cli->out, bytes_of(text->str, text->len));
    listing->shown += page->n_letters;
    listing_add_months(cli, listing, page->archived_months, page->n_archived_months);
    listing->unknown_count += page->unknown_count;
    export->schemaless_count += page->schemaless_count;
    *more = listing_continue(cli, listing, page->next_page_token);
    if (page->n_letters > 0)
        export->last = id_of(page->letters[page->n_letters - 1]->id);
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
    const char *format = flag_text_or(cli, "format", "jsonl");
    bool as_csv = g_ascii_strcasecmp(format, "csv") == 0;
    if (!as_csv && g_ascii_strcasecmp(format, "jsonl") != 0)
        return error_set(err, ERROR_INVALID, "--format is jsonl or csv");
    Export export = {as_csv, .listing.token = ""};
    g_autoptr(Progress) progress = progress_start(cli, PROGRESS_READS, "Exporting", 0);
    for (bool more = true; more;) {
        if (!export_page(cli, &export, &more, err))
            return stop(cli, progress, export.last, err);
        progress_set(progress, "Exporting", export.listing.shown, 0);
    }
    g_clear_pointer(&progress, progress_end);
    listing_finish(cli, &export.listing);
    if (export.schemaless_count > 0 && !as_csv)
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
    .description = "Each line is a whole letter with its timeline, as in the archive.",
    .examples = "dlo export queue:payments | zstd > payments.jsonl.zst\n"
                "dlo export state:open --format csv > open.csv",
    .flags =
        (const Flag[]){
            {.name = "format",
             .value = "FORMAT",
             .help = "jsonl (the default), or csv for a summary that cannot be imported"},
            {.name = "after",
             .value = "ID",
             .help = "Begin after this letter, to go on with an export"},
            {0},
        },
    .traits = COMMAND_QUERY,
    .run = run_export,
};

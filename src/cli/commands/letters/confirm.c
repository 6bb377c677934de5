/* cli/commands/letters/confirm.c: `dlo confirm`: count, show, ask, and confirm what was counted. */
#include "cli/commands/letters/change.h"
#include "cli/terminal/input.h"
#include "cli/terminal/progress.h"
#include "letter/query/value_file.h"
#include "json/encode.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* One request's share of a long list: half of what a server takes by default. */
    PART_BYTES = 8 << 20,
    PART_VALUES = 500000,
    LINES_IN_BRIEF = 20,
    EXIT_UNFINISHED = 3,
};

typedef struct {
    const char *field; /* "" without a list. */
    ValueFile file;
    ListedValue **sorted; /* By text, so that equal values go in one request. */
} List;

/* What all requests of one pass answered. */
typedef struct {
    ChangeSum sum;
    uint64_t open_count;
    TextList undecoded_ids;
} Pass;

static int text_order(const void *a, const void *b)
{
    return strcmp((*(ListedValue *const *)a)->text, (*(ListedValue *const *)b)->text);
}

static bool read_list(Cli *cli, List *list, Error *err)
{
    const char *path = flag_text(cli, "values");
    list->field = flag_text_or(cli, "field", "");
    if ((*list->field != '\0') != (path != NULL))
        return error_set(err, ERROR_INVALID,
                         "--field and --values go together, as in --field key.order --values "
                         "paid.txt");
    if (!path)
        return true;
    g_autoptr(Arena) scratch = arena_new();
    Bytes content;
    if (!input_read(scratch, path, VALUE_FILE_BYTES_MAX, &content, err))
        return false;
    if (!value_file_parse(cli->arena, content, &list->file, err))
        return error_wrap(err, "%s", g_str_equal(path, "-") ? "stdin" : path);
    list->sorted = ARENA_NEW(cli->arena, ListedValue *, list->file.count);
    for (size_t i = 0; i < list->file.count; i++)
        list->sorted[i] = &list->file.values[i];
    qsort(list->sorted, list->file.count, sizeof(ListedValue *), text_order);
    return true;
}

/* The values of one request, each once. */
typedef struct {
    size_t start; /* In `sorted`. */
    size_t end;
    const char **texts;
    size_t *places; /* Where each is first in `sorted`. */
    size_t count;
} Part;

static Part next_part(Arena *arena, const List *list, size_t start)
{
    Part part = {start, start, ARENA_NEW(arena, const char *, list->file.count - start),
                 ARENA_NEW(arena, size_t, list->file.count - start), 0};
    for (size_t bytes = 0; part.end < list->file.count; part.end++) {
        const char *text = list->sorted[part.end]->text;
        if (part.count > 0 && g_str_equal(text, part.texts[part.count - 1]))
            continue;
        bytes += strlen(text) + 3;
        if (bytes > PART_BYTES || part.count == PART_VALUES)
            break;
        part.places[part.count] = part.end;
        part.texts[part.count++] = text;
    }
    return part;
}

static void note_matches(const List *list, const Part *part, const ConfirmLettersResponse *page)
{
    for (size_t i = 0; i < page->n_matched; i++) {
        size_t at = page->matched[i];
        if (at >= part->count)
            continue;
        size_t end = at + 1 < part->count ? part->places[at + 1] : part->end;
        for (size_t place = part->places[at]; place < end; place++)
            list->sorted[place]->has_matched = true;
    }
}

static void add_page(Cli *cli, Pass *pass, const Part *part, const ConfirmLettersResponse *page)
{
    /* Every part of the list meets the same unknown letters. */
    bool is_first = part->start == 0;
    ReopenLettersResponse shared = REOPEN_LETTERS_RESPONSE__INIT;
    shared.count = page->count;
    shared.cutoff = page->cutoff;
    shared.passed_over = page->passed_over;
    shared.n_passed_over = page->n_passed_over;
    shared.archived_months = page->archived_months;
    shared.n_archived_months = page->n_archived_months;
    shared.unknown_count = is_first ? page->unknown_count : 0;
    change_sum_add(cli, &pass->sum, proto_copy(cli->arena, &shared));
    pass->open_count += page->open_count;
    TextList *ids = &pass->undecoded_ids;
    for (size_t i = 0; is_first && i < page->n_undecoded_ids && ids->count < LINES_IN_BRIEF; i++)
        ARENA_APPEND(cli->arena, ids->items, ids->count,
                     arena_strdup(cli->arena, page->undecoded_ids[i]));
}

static bool run_part(Cli *cli, const List *list, const Part *part, bool is_dry_run, Pass *pass,
                     Error *err)
{
    ConfirmLettersRequest request = CONFIRM_LETTERS_REQUEST__INIT;
    request.query = cli->query;
    request.note = flag_text_or(cli, "note", "");
    request.dry_run = is_dry_run;
    request.field = list->field;
    request.values = part->texts;
    request.n_values = part->count;
    do {
        g_autoptr(Arena) arena = arena_new();
        ConfirmLettersResponse *page = NULL;
        request.cutoff = pass->sum.cutoff;
        if (!letters_call(cli, "ConfirmLetters", &request, arena, &page, err))
            return false;
        add_page(cli, pass, part, page);
        note_matches(list, part, page);
        progress_add(cli->progress, page->count);
        request.page_token = arena_strdup(cli->arena, page->next_page_token);
    } while (*request.page_token != '\0');
    return true;
}

/* `pass` carries the cutoff in and out. `expected` is 0 for a dry run. */
static bool run_pass(Cli *cli, const List *list, uint64_t expected, Pass *pass, Error *err)
{
    g_autoptr(Progress) progress =
        expected == 0 ? progress_start(cli, PROGRESS_READS, "Counting", 0)
                      : progress_start(cli, PROGRESS_CHANGES, "Confirming", expected);
    *pass = (Pass){.sum.cutoff = pass->sum.cutoff};
    size_t start = 0;
    do {
        g_autoptr(Arena) arena = arena_new();
        Part part = next_part(arena, list, start);
        if (!run_part(cli, list, &part, expected == 0, pass, err))
            return progress_fail(progress, err, "%s",
                                 expected == 0
                                     ? "they were only counted, so run this again to start over"
                                     : "run this again for the rest");
        start = part.end;
    } while (start < list->file.count);
    return true;
}

static bool has_title(const List *list)
{
    return list->file.count > 0 && !list->file.values[0].has_matched &&
           value_file_has_title(&list->file, list->field);
}

static void print_unmatched(Cli *cli, const List *list, size_t limit)
{
    const ValueFile *file = &list->file;
    size_t first = has_title(list);
    if (first)
        output_line(cli->messages, "Line %" PRIu32 " was taken for a header.",
                    file->values[0].line);
    size_t count = 0;
    bool may_be_rounded = false;
    for (size_t i = first; i < file->count; i++) {
        count += !file->values[i].has_matched;
        may_be_rounded |=
            !file->values[i].has_matched && value_may_be_rounded(file->values[i].text);
    }
    if (count == 0)
        return;
    output_line(cli->messages, "%s matched no letter:", text_plural(cli->arena, count, "line"));
    for (size_t i = first, shown = 0; i < file->count && shown < limit; i++) {
        if (file->values[i].has_matched)
            continue;
        g_autoptr(Arena) arena = arena_new();
        output_line(cli->messages, "  line %" PRIu32 ": %s", file->values[i].line,
                    text_line(arena, bytes_of_string(file->values[i].text)));
        shown++;
    }
    if (count > limit)
        output_line(cli->messages, "  and %s more, which the JSON of --dry-run --json lists",
                    text_count(cli->arena, count - limit));
    if (may_be_rounded)
        output_warning(cli->messages,
                       "some of them have only zeros after 15 digits, as when a spreadsheet has "
                       "rounded them; export the list again, with the column formatted as text");
}

static void print_left_out(Cli *cli, const List *list, const Pass *pass)
{
    bool is_brief = cli->json || cli->messages->is_terminal;
    print_unmatched(cli, list, is_brief ? LINES_IN_BRIEF : SIZE_MAX);
    change_print_passed_over(cli, &pass->sum);
    for (size_t i = 0; i < pass->undecoded_ids.count; i++)
        output_line(cli->messages, "  not decoded: %s", pass->undecoded_ids.items[i]);
}

static void print_json(Cli *cli, const List *list, const Pass *pass, bool is_dry_run)
{
    g_autoptr(GString) json = g_string_new(NULL);
    for (size_t i = has_title(list); i < list->file.count; i++) {
        const ListedValue *value = &list->file.values[i];
        if (value->has_matched)
            continue;
        g_string_append_printf(json, "%s{\"line\":%" PRIu32 ",\"value\":",
                               json->len == 0 ? ",\"unmatched\":[" : ",", value->line);
        json_append_string(json, bytes_of_string(value->text));
        g_string_append_c(json, '}');
    }
    if (json->len > 0)
        g_string_append_c(json, ']');
    change_print_json(cli, &pass->sum, is_dry_run, json->str);
}

static bool ask(Cli *cli, const List *list, const Pass *pass, const char *letters, Error *err)
{
    output_line(cli->messages, "%s %s, of which %s %s open: %s", letters,
                pass->sum.count == 1 ? "matches" : "match",
                text_count(cli->arena, pass->open_count), pass->open_count == 1 ? "is" : "are",
                cli->query);
    if (!flag_is_set(cli, "yes"))
        print_left_out(cli, list, pass);
    return input_confirm(
        cli, arena_printf(cli->arena, "Confirm %s as processed, never to be sent again?", letters),
        err);
}

static bool left_letters_in_flight(const ChangeSum *sum)
{
    for (size_t i = 0; i < sum->reason_count; i++)
        if (sum->passed_over[i]->reason == PASS_REASON__PASS_REASON_REPLAYING ||
            sum->passed_over[i]->reason == PASS_REASON__PASS_REASON_CHANGED)
            return true;
    return false;
}

static bool run_confirm(Cli *cli, Error *err)
{
    List list = {0};
    Pass pass = {.sum.cutoff = ""};
    if (!read_list(cli, &list, err) || !run_pass(cli, &list, 0, &pass, err))
        return false;
    uint64_t expected = pass.sum.count;
    bool is_dry_run = flag_is_set(cli, "dry-run");
    const char *letters = text_plural(cli->arena, expected, "letter");
    if (expected > 0 && !is_dry_run) {
        if (!ask(cli, &list, &pass, letters, err) || !run_pass(cli, &list, expected, &pass, err))
            return false;
        if (pass.sum.count != expected)
            output_warning(cli->messages, "some letters changed state after they were counted");
    }
    if (cli->json)
        print_json(cli, &list, &pass, is_dry_run);
    else
        output_line(cli->out, "%s %s.", is_dry_run ? "Would confirm" : "Confirmed",
                    text_plural(cli->arena, pass.sum.count, "letter"));
    print_left_out(cli, &list, &pass);
    if (expected == 0 && pass.sum.reason_count == 0) {
        if (*list.field == '\0')
            output_line(cli->messages, "No letter matches: %s", cli->query);
        query_hint_at_ids(cli);
    }
    if (!is_dry_run && left_letters_in_flight(&pass.sum)) {
        output_warning(cli->messages, "not all were confirmed: run this again for the rest");
        cli->exit_status = EXIT_UNFINISHED;
    }
    return true;
}

static const Flag confirm_flags[] = {
    {.name = "field", .value = "FIELD", .help = "The field that the file lists, such as key.order"},
    {.name = "values", .value = "FILE", .help = "One value a line; - is stdin"},
    {.name = "dry-run", .help = "Only count, and list the lines that match nothing"},
    {0},
};

const Command confirm_command = {
    .name = "confirm",
    .operands = "QUERY",
    .summary = "Mark letters as processed, so that they are never sent again",
    .description = "It counts the letters, open ones too, and asks. With a file it takes only\n"
                   "those whose field is one of the lines, and lists the lines that match\n"
                   "nothing. The file may be one column that a spreadsheet saved as CSV.\n"
                   "To undo it: dlo reopen QUERY is:succeeded\n\n"
                   "Exits 3 when it passed over letters that were being sent at that moment.",
    .examples = "dlo confirm queue:payments --field key.order --values paid.csv",
    .flags = confirm_flags,
    .traits = COMMAND_QUERY | COMMAND_NOTE | COMMAND_ASKS,
    .run = run_confirm,
};

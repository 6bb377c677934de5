/* cli/commands/letters/regroup.c: `dlo causes regroup`: show what would move, ask, and move it. */
#include "cli/commands/letters/listing.h"
#include "cli/terminal/input.h"
#include "cli/terminal/progress.h"
#include "cli/terminal/table.h"
#include "protobuf/json.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    SHOWN_MOVES_MAX = 50
};

/* What all pages of one pass answered. */
typedef struct {
    RegroupLettersResponse sum; /* Its moves are the largest first. */
    Listing listing;
} Pass;

static void add_page(Cli *cli, Pass *pass, GHashTable *moves, const RegroupLettersResponse *page)
{
    RegroupLettersResponse *sum = &pass->sum;
    sum->cutoff = page->cutoff;
    sum->count += page->count;
    sum->unchanged_count += page->unchanged_count;
    sum->no_room_count += page->no_room_count;
    sum->damaged_count += page->damaged_count;
    pass->listing.unknown_count += page->unknown_count;
    listing_add_months(cli, &pass->listing, page->archived_months, page->n_archived_months);
    for (size_t i = 0; i < page->n_moves; i++) {
        CauseMove *move = page->moves[i];
        char *key = arena_printf(cli->arena, "%s %s", move->from_cause_id, move->to_cause_id);
        CauseMove *known = g_hash_table_lookup(moves, key);
        if (known) {
            known->count += move->count;
        } else {
            g_hash_table_insert(moves, key, move);
            ARENA_APPEND(cli->arena, sum->moves, sum->n_moves, move);
        }
    }
}

static int largest_first(const void *left, const void *right)
{
    const CauseMove *a = *(CauseMove *const *)left;
    const CauseMove *b = *(CauseMove *const *)right;
    if (a->count != b->count)
        return a->count > b->count ? -1 : 1;
    int order = g_strcmp0(a->from_cause_id, b->from_cause_id);
    return order != 0 ? order : g_strcmp0(a->to_cause_id, b->to_cause_id);
}

/* Follows every page. `preview` is the dry run's answer, or NULL for the dry run itself. */
static bool run_pass(Cli *cli, const RegroupLettersResponse *preview, Pass *pass, Error *err)
{
    RegroupLettersRequest request = REGROUP_LETTERS_REQUEST__INIT;
    request.query = cli->query;
    request.note = flag_text_or(cli, "note", "");
    request.dry_run = !preview;
    request.cutoff = preview ? preview->cutoff : "";
    g_autoptr(Progress) progress =
        preview ? progress_start(cli, PROGRESS_CHANGES, "Moving", preview->count)
                : progress_start(cli, PROGRESS_READS, "Reading", 0);
    g_autoptr(GHashTable) moves = g_hash_table_new(g_str_hash, g_str_equal);
    *pass = (Pass){.sum = REGROUP_LETTERS_RESPONSE__INIT};
    do {
        RegroupLettersResponse *page;
        if (!letters_call(cli, "RegroupLetters", &request, cli->arena, &page, err))
            return progress_fail(progress, err, "%s",
                                 preview ? "run this again for the rest"
                                         : "none was moved, so run this again to start over");
        add_page(cli, pass, moves, page);
        progress_add(progress, page->count + (preview ? 0 : page->unchanged_count));
        request.cutoff = page->cutoff;
        request.page_token = page->next_page_token;
    } while (*request.page_token != '\0');
    if (pass->sum.n_moves > 0)
        qsort(pass->sum.moves, pass->sum.n_moves, sizeof(CauseMove *), largest_first);
    return true;
}

static void print_moves(Cli *cli, Output *out, const RegroupLettersResponse *sum)
{
    static const Column columns[] = {{.title = "LETTERS", .is_number = true},
                                     {.title = "FROM"},
                                     {.title = "TO"},
                                     {.title = "WHAT", .shrinks = true},
                                     {0}};
    Arena *arena = cli->arena;
    g_autoptr(Table) table = table_new(out, columns);
    for (size_t i = 0; i < MIN(sum->n_moves, SHOWN_MOVES_MAX); i++) {
        const CauseMove *move = sum->moves[i];
        const char *mark = move->to_new ? " [new]" : move->to_muted ? " [muted]" : "";
        TABLE_ADD(
            table, text_count(arena, move->count),
            arena_printf(arena, "%s%s", move->from_cause_id, move->from_muted ? " [muted]" : ""),
            arena_printf(arena, "%s%s", move->to_cause_id, mark), move->to_title);
        if (*move->to_pattern != '\0')
            TABLE_ADD(table, "", "", "", move->to_pattern);
    }
    table_flush(table);
    if (sum->n_moves > SHOWN_MOVES_MAX)
        output_line(out, "And %s; --dry-run --json lists all.",
                    text_plural(arena, sum->n_moves - SHOWN_MOVES_MAX, "smaller move"));
}

static void print_json(Cli *cli, const Pass *pass, bool is_dry_run)
{
    const RegroupLettersResponse *sum = &pass->sum;
    g_autoptr(GString) moves = g_string_new(NULL);
    for (size_t i = 0; i < sum->n_moves; i++) {
        g_string_append(moves, i == 0 ? "" : ",");
        proto_json_append(moves, sum->moves[i], PROTO_JSON_CLI);
    }
    output_line(cli->out,
                "{\"count\":%" PRIu64 ",\"dryRun\":%s,\"unchangedCount\":%" PRIu64
                ",\"noRoomCount\":%" PRIu64 ",\"damagedCount\":%" PRIu64 ",\"unknown\":%" PRIu64
                ",\"moves\":[%s]}",
                sum->count, is_dry_run ? "true" : "false", sum->unchanged_count, sum->no_room_count,
                sum->damaged_count, pass->listing.unknown_count, moves->str);
}

static void print_result(Cli *cli, const Pass *pass, bool is_dry_run)
{
    const RegroupLettersResponse *sum = &pass->sum;
    Arena *arena = cli->arena;
    if (cli->json)
        print_json(cli, pass, is_dry_run);
    else
        output_line(cli->out, "%s %s; %s already in the right cause.",
                    is_dry_run ? "Would move" : "Moved", text_plural(arena, sum->count, "letter"),
                    text_count(arena, sum->unchanged_count));
    if (sum->no_room_count > 0)
        output_warning(cli->messages,
                       "passed over %s whose origin has too many causes. Raise "
                       "limits.causes_per_origin, and run this again.",
                       text_plural(arena, sum->no_room_count, "letter"));
    if (sum->damaged_count > 0)
        output_warning(cli->messages, "passed over %s whose stored copy is damaged",
                       text_plural(arena, sum->damaged_count, "letter"));
    listing_finish(cli, &pass->listing);
}

static bool run_regroup(Cli *cli, Error *err)
{
    bool is_dry_run = flag_is_set(cli, "dry-run");
    Pass preview;
    if (!run_pass(cli, NULL, &preview, err))
        return false;
    uint64_t expected = preview.sum.count;
    if (expected > 0 && !(is_dry_run && cli->json))
        print_moves(cli, is_dry_run ? cli->out : cli->messages, &preview.sum);
    if (is_dry_run || expected == 0) {
        print_result(cli, &preview, is_dry_run);
        return true;
    }
    Pass done;
    const char *question =
        arena_printf(cli->arena, "Move %s?", text_plural(cli->arena, expected, "letter"));
    if (!input_confirm(cli, question, err) || !run_pass(cli, &preview.sum, &done, err))
        return false;
    if (done.sum.count != expected)
        output_warning(cli->messages, "the letters or the causes changed after they were counted");
    print_result(cli, &done, false);
    return true;
}

const Command causes_regroup_command = {
    .name = "causes regroup",
    .operands = "QUERY",
    .summary = "Group stored letters again, as if they arrived now",
    .description = "Run it after an upgrade, or a change to `grouping` in the config. It shows\n"
                   "what would move and asks. Notes and mutes go along, and no alert fires.",
    .examples = "dlo causes regroup queue:tasks --dry-run\n"
                "dlo causes regroup 'queue:*' --note \"after the upgrade\"",
    .flags =
        (const Flag[]){
            {.name = "dry-run", .help = "Only show what would move"},
            {0},
        },
    .traits = COMMAND_QUERY | COMMAND_NOTE | COMMAND_ASKS,
    .run = run_regroup,
};

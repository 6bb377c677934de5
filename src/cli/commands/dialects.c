/* cli/commands/dialects.c: `dlo dialects test`. */
#include "cli/commands/letters/letter_view.h"
#include "cli/commands/letters/listing.h"
#include "cli/terminal/table.h"
#include "config/node.h"
#include "config/sections.h"
#include "dlo/v1/dialect_service.pb-c.h"
#include "letter/origin_basis.h"
#include "json/encode.h"

enum {
    DEFAULT_LIMIT = 50
};

static const Column columns[] = {
    {.title = "ID"},
    {.title = "DIALECT"},
    {.title = "ORIGIN", .shrinks = true},
    {.title = "CHANGES"},
    {0},
};

/* What the pages so far have shown. */
typedef struct {
    Listing listing;
    Table *table;
    TextList unused; /* The config's own dialects that have read no letter. */
    DialectPlace **places;
    size_t place_count;
    uint64_t changed;
    uint64_t reported;
    uint64_t unsendable;
    const DialectTrial *first;
} Tally;

static void append_as_json(GString *json, const ConfigNode *node)
{
    if (node->kind == NODE_EMPTY) {
        g_string_append(json, "null");
        return;
    }
    if (node->kind == NODE_TEXT) {
        json_append_string(json, bytes_of_string(node->text));
        return;
    }
    bool is_map = node->kind == NODE_MAP;
    g_string_append_c(json, is_map ? '{' : '[');
    for (size_t i = 0; i < node->count; i++) {
        g_string_append(json, i > 0 ? ", " : "");
        if (is_map) {
            json_append_string(json, bytes_of_string(node->children[i]->key));
            g_string_append(json, ": ");
        }
        append_as_json(json, node->children[i]);
    }
    g_string_append_c(json, is_map ? '}' : ']');
}

/* Only `dialects` is sent, since the rest may hold passwords. It is checked here, where a mistake
 * has its file and line. */
static bool read_dialects(Cli *cli, const char *path, const char **out, Error *err)
{
    Arena *arena = cli->arena;
    ConfigNode *root = NULL;
    DialectList checked;
    char *text = NULL;
    size_t size = 0;
    if (!config_file_read(arena, path, &text, &size, err) ||
        !config_dialects_parse(arena, path, bytes_of(text, size), &checked, err) ||
        !config_node_parse(arena, path, bytes_of(text, size), &root, err) ||
        !config_check_keys(arena, &root_section, root, err))
        return false;
    const ConfigNode *dialects = config_node_child(root, "dialects");
    if (checked.count == 0)
        output_warning(cli->messages, "%s has no dialects, so only the built-in ones are tried",
                       text_line(arena, bytes_of_string(path)));
    g_autoptr(GString) json = g_string_new("{\"dialects\": ");
    append_as_json(json, dialects ? dialects : &(ConfigNode){.kind = NODE_MAP});
    *out = arena_printf(arena, "%s}", json->str);
    return true;
}

static void add_row(Table *table, Arena *arena, const DialectTrial *trial)
{
    const Letter *letter = trial->letter;
    const Source *source = letter->source;
    const char *origin = origin_text(arena, letter->origin);
    if (source->n_origin_candidates > 0)
        origin = arena_printf(
            arena, "%s: %s", letter_origin_is_disputed(letter) ? "disputed" : "unknown",
            origin_candidates_text(arena, source->origin_candidates, source->n_origin_candidates));
    g_autoptr(GString) changes = g_string_new(NULL);
    for (size_t i = 0; i < trial->n_changes; i++)
        g_string_append_printf(changes, "%s%s", i > 0 ? ", " : "", trial->changes[i]);
    TABLE_ADD(table, letter->id, *source->dialect ? source->dialect : "none", origin,
              changes->len > 0 ? changes->str : "-");
    const char *detail = failure_text(arena, letter->failure);
    if (*trial->replay_problem)
        detail = arena_printf(arena, "no replay: %s. %s", trial->replay_problem, detail);
    table_add_detail(table, detail);
}

static void count_trial(Cli *cli, Tally *tally, const DialectTrial *trial)
{
    size_t kept = 0;
    for (size_t i = 0; i < tally->unused.count; i++)
        if (!g_str_equal(tally->unused.items[i], trial->letter->source->dialect))
            tally->unused.items[kept++] = tally->unused.items[i];
    tally->unused.count = kept;
    tally->changed += trial->n_changes > 0;
    tally->unsendable += *trial->replay_problem != '\0';
    tally->reported += trial->reported != 0;
    if (!tally->first)
        tally->first = proto_copy(cli->arena, trial);
}

static void count_places(Arena *arena, Tally *tally, const TestDialectsResponse *page)
{
    for (size_t i = 0; i < page->n_places; i++) {
        const DialectPlace *place = page->places[i];
        if (i == tally->place_count) {
            ARENA_APPEND(arena, tally->places, tally->place_count, proto_copy(arena, place));
            continue;
        }
        DialectPlace *sum = tally->places[i];
        sum->fitting_count += place->fitting_count;
        sum->found_count += place->found_count;
        if (!*sum->suggestion)
            sum->suggestion = arena_strdup(arena, place->suggestion);
    }
}

static void warn_of_place(Cli *cli, const DialectPlace *place)
{
    if (place->found_count > 0 || (place->fitting_count == 0 && !*place->suggestion))
        return;
    Arena *arena = cli->arena;
    const char *text = arena_printf(arena, "dialects.%s.%s: none of its letters has %s",
                                    place->dialect, place->key, place->place);
    if (*place->suggestion)
        text = arena_printf(arena, "%s; did you mean %s?", text, place->suggestion);
    output_warning(cli->messages, "%s", text_line(arena, bytes_of_string(text)));
}

static bool show_page(Cli *cli, Tally *tally, const TestDialectsResponse *page, Arena *arena,
                      Error *err)
{
    for (size_t i = 0; !*tally->listing.token && i < page->n_dialects; i++)
        ARENA_APPEND(cli->arena, tally->unused.items, tally->unused.count,
                     arena_strdup(cli->arena, page->dialects[i]));
    for (size_t i = 0; i < page->n_trials && listing_admit(&tally->listing); i++) {
        count_trial(cli, tally, page->trials[i]);
        if (cli->json)
            output_json(cli->out, page->trials[i]);
        else
            add_row(tally->table, arena, page->trials[i]);
    }
    count_places(cli->arena, tally, page);
    table_flush(tally->table);
    listing_add_months(cli, &tally->listing, page->archived_months, page->n_archived_months);
    return output_flush(cli->out, err);
}

static bool print_summary(Cli *cli, const Tally *tally, Error *err)
{
    Arena *arena = cli->arena;
    if (tally->listing.shown == 1)
        letter_print_reading(cli->out, tally->first->letter,
                             (TextList){tally->first->replay_diff, tally->first->n_replay_diff});
    if (!output_flush(cli->out, err))
        return false;
    output_line(cli->messages, "Tried %s, of which %s would be read differently. Nothing changed.",
                text_plural(arena, tally->listing.shown, "letter"),
                text_count(arena, tally->changed));
    if (tally->reported > 0)
        output_line(cli->messages, "%s came as reports. Only drains apply dialects.",
                    text_count(arena, tally->reported));
    for (size_t i = 0; i < tally->unused.count; i++)
        output_warning(cli->messages, "the dialect %s read none of them",
                       text_line(arena, bytes_of_string(tally->unused.items[i])));
    for (size_t i = 0; i < tally->place_count; i++)
        warn_of_place(cli, tally->places[i]);
    if (tally->unsendable > 0)
        output_warning(cli->messages, "a replay would leave out %s that cannot be unwrapped",
                       text_plural(arena, tally->unsendable, "envelope"));
    return true;
}

static bool run_dialects_test(Cli *cli, Error *err)
{
    TestDialectsRequest request = TEST_DIALECTS_REQUEST__INIT;
    g_autoptr(Table) table = table_new(cli->out, columns);
    Tally tally = {.table = table};
    const char *path = flag_text(cli, "config");
    request.query = cli->query;
    if (!listing_start(cli, DEFAULT_LIMIT, &tally.listing, err) ||
        (path && !read_dialects(cli, path, &request.config, err)))
        return false;
    for (bool more = true; more;) {
        g_autoptr(Arena) arena = arena_new();
        TestDialectsResponse *page = NULL;
        request.page_size = listing_page_size(&tally.listing);
        request.page_token = tally.listing.token;
        if (!client_call(cli, &dialect_service__descriptor, "TestDialects", &request, arena, &page,
                         err) ||
            !show_page(cli, &tally, page, arena, err))
            return false;
        more = listing_continue(cli, &tally.listing, page->next_page_token);
    }
    if (!cli->json && !print_summary(cli, &tally, err))
        return false;
    listing_finish(cli, &tally.listing);
    return true;
}

const Command dialects_test_command = {
    .name = "dialects test",
    .operands = "[QUERY...]",
    .summary = "Show what the dialects would read from stored letters",
    .description = "It changes nothing. For a single letter it shows all that was read, and what\n"
                   "a replay would remove or reset.",
    .examples = "dlo dialects test 'queue:\"\"'\ndlo dialects test since:1d --config next.yaml",
    .flags =
        (const Flag[]){
            {.name = "config",
             .value = "FILE",
             .help = "Try this file's dialects, not the server's"},
            {.name = "limit", .value = "N", .help = "Try at most N; default 50, and 0 is all"},
            {0},
        },
    .traits = COMMAND_QUERY,
    .run = run_dialects_test,
};

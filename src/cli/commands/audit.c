/* cli/commands/audit.c: `dlo audit`. */
#include "cli/commands/letters/listing.h"
#include "cli/terminal/table.h"

static const Column columns[] = {
    {.title = "TIME"},
    {.title = "ACTOR", .shrinks = true},
    {.title = "ACTION"},
    {.title = "LETTERS", .is_number = true},
    {.title = "WHAT", .shrinks = true},
    {.title = "NOTE", .shrinks = true},
    {0},
};

/* With the id that `dlo undo` takes. */
static const Column discard_columns[] = {
    {.title = "TIME"},
    {.title = "ACTOR", .shrinks = true},
    {.title = "ID"},
    {.title = "LETTERS", .is_number = true},
    {.title = "WHAT", .shrinks = true},
    {.title = "NOTE", .shrinks = true},
    {0},
};

static bool flag_moment(const Cli *cli, const char *name, Timestamp **out, Error *err)
{
    int64_t time_us;
    if (!flag_is_set(cli, name))
        return true;
    if (!moment_parse(flag_text(cli, name), clock_now_us(), &time_us, err))
        return error_wrap(err, "--%s", name);
    *out = timestamp_new(cli->arena, time_us);
    return *out || error_set(err, ERROR_INVALID, "--%s is outside the years 1 to 9999", name);
}

static void add_row(Table *table, Arena *arena, const AuditEntry *entry, bool shows_id)
{
    const char *parts[][2] = {{"", entry->query},
                              {"cause:", entry->cause_id},
                              {"job:", entry->job_id},
                              {"", entry->detail}};
    TABLE_ADD(table, text_time(arena, entry->time), entry->actor,
              shows_id ? entry->id : entry->action,
              entry->count ? text_count(arena, entry->count) : "",
              text_join_present(arena, parts, G_N_ELEMENTS(parts)), entry->note);
}

static bool run_audit(Cli *cli, Error *err)
{
    ListAuditEntriesRequest request = LIST_AUDIT_ENTRIES_REQUEST__INIT;
    request.actor = flag_text_or(cli, "actor", "");
    request.action = flag_text_or(cli, "action", "");
    request.only_changes = flag_is_set(cli, "changes");
    Listing listing;
    if (!listing_start(cli, 0, &listing, err) || !flag_moment(cli, "since", &request.since, err) ||
        !flag_moment(cli, "until", &request.until, err))
        return false;
    bool shows_ids = g_ascii_strcasecmp(request.action, "discard") == 0;
    g_autoptr(Table) table = table_new(cli->out, shows_ids ? discard_columns : columns);
    for (bool more = true; more;) {
        g_autoptr(Arena) arena = arena_new();
        request.page_size = listing_page_size(&listing);
        request.page_token = listing.token;
        ListAuditEntriesResponse *page;
        if (!letters_call(cli, "ListAuditEntries", &request, arena, &page, err))
            return false;
        for (size_t i = 0; i < page->n_entries && listing_admit(&listing); i++) {
            if (cli->json)
                output_json(cli->out, page->entries[i]);
            else
                add_row(table, arena, page->entries[i], shows_ids);
        }
        table_flush(table);
        if (!output_flush(cli->out, err))
            return false;
        more = listing_continue(cli, &listing, page->next_page_token);
    }
    if (listing.shown == 0 && !cli->json)
        output_line(cli->messages, "No audit entries.");
    listing_finish(cli, &listing);
    return true;
}

const Command audit_command = {
    .name = "audit",
    .summary = "List who changed or read what, newest first",
    .description = "A TIME is a duration back from now, RFC 3339, or a date in UTC.\n"
                   "With --action discard it shows the IDs that `dlo undo` takes.",
    .examples = "dlo audit --action discard --since 7d",
    .flags =
        (const Flag[]){
            {.name = "actor", .value = "NAME", .help = "Only by this operator or rule"},
            {.name = "action",
             .value = "ACTION",
             .help = "Such as replay, discard, read or export"},
            {.name = "changes", .help = "Leave out reads and exports"},
            {.name = "since", .value = "TIME", .help = "From this time on"},
            {.name = "until", .value = "TIME", .help = "Before this time"},
            {.name = "limit", .value = "N", .help = "List at most N; default all"},
            {0},
        },
    .run = run_audit,
};

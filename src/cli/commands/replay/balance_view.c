/* cli/commands/replay/balance_view.c: a row for each line, and one for all. */
#include "cli/commands/replay/balance_view.h"

#include "cli/client/client.h"
#include "cli/terminal/progress.h"
#include "cli/terminal/table.h"

#define KIND(name) BALANCE_KIND__BALANCE_KIND_##name

bool balance_fetch(Cli *cli, const char *id, const char *sum, Job **out, Error *err)
{
    GetJobBalanceRequest request = GET_JOB_BALANCE_REQUEST__INIT;
    request.id = id;
    request.sum = sum;
    g_autoptr(Progress) progress = progress_start(cli, PROGRESS_READS, "Following its letters", 0);
    (void)progress;
    GetJobBalanceResponse *page = NULL;
    do {
        if (!client_call(cli, &replay_service__descriptor, "GetJobBalance", &request, cli->arena,
                         &page, err))
            return false;
        request.page_token = page->next_page_token;
    } while (*request.page_token);
    *out = page->job;
    return true;
}

static const char *title_of(BalanceKind kind)
{
    static const char *const titles[] = {
        [KIND(UNSPECIFIED)] = "Total",
        [KIND(SUCCEEDED)] = "Succeeded",
        [KIND(DIED_AGAIN)] = "Died again, still open",
        [KIND(UNCONFIRMED)] = "Sent, unconfirmed",
        [KIND(DISCARDED)] = "Discarded",
        [KIND(NOT_SENT)] = "Not sent",
        [KIND(SENDING)] = "Being sent",
        [KIND(IN_DOUBT)] = "In doubt",
        [KIND(COMPENSATED)] = "Compensated",
        [KIND(RETURNED)] = "Returned",
        [KIND(GONE)] = "No longer in the store",
        [KIND(UNRECORDED)] = "Planned by an older dlo",
    };
    return kind < G_N_ELEMENTS(titles) ? titles[kind] : "Known only to a newer dlo";
}

static void add_row(Table *table, Arena *arena, const Balance *balance, const BalanceLine *line)
{
    const char *cells[5] = {title_of(line->kind), text_count(arena, line->count)};
    size_t count = 2;
    if (*balance->sum_field)
        cells[count++] = line->count > 0 && line->unsummed_count == line->count ? "?" : line->sum;
    if (balance->all->unsummed_count > 0)
        cells[count++] = line->unsummed_count > 0 ? text_count(arena, line->unsummed_count) : "";
    cells[count++] = line->query;
    table_add(table, cells, count);
}

void balance_print(Cli *cli, const Balance *balance)
{
    Column columns[6] = {{.title = "BALANCE"}, {.title = "LETTERS", .is_number = true}};
    size_t count = 2;
    if (*balance->sum_field)
        columns[count++] = (Column){.title = "SUM", .is_number = true};
    if (balance->all->unsummed_count > 0)
        columns[count++] = (Column){.title = "NO AMOUNT", .is_number = true};
    columns[count] = (Column){.title = "QUERY"};
    g_autoptr(Table) table = table_new(cli->out, columns);
    for (size_t i = 0; i < balance->n_lines; i++)
        add_row(table, cli->arena, balance, balance->lines[i]);
    add_row(table, cli->arena, balance, balance->all);
    table_flush(table);
}

/* cli/commands/peek.c: `dlo peek`, which talks to a broker and to nothing else. */
#include "base/clock.h"
#include "broker/driver.h"
#include "cli/commands/letters/causes.h"
#include "cli/terminal/input.h"
#include "cli/terminal/progress.h"
#include "config/expand.h"
#include "letter/cause/census.h"

#include <string.h>
#include <unistd.h>

enum {
    LIMIT_DEFAULT = 1000,
    LIMIT_MAX = 1000000,
};

typedef struct {
    Look look;
    Cli *cli;
    Census *census;
    Progress *progress; /* From the first message on, since a question may come before. */
} Peek;

static bool agree(Look *look, LookPrice price, Error *err)
{
    Cli *cli = ((Peek *)look)->cli;
    output_warning(cli->messages, "%s.", price.text);
    if (!price.may_lose || flag_is_set(cli, "yes"))
        return true;
    if (!input_is_interactive())
        return error_set(err, ERROR_INVALID, "dlo did not look; add --yes to look all the same");
    return input_confirm(cli, "Look all the same?", err);
}

static bool take(Look *look, const Letter *letter, Error *err)
{
    Peek *peek = (Peek *)look;
    if (!peek->progress) {
        peek->progress = progress_start(peek->cli, PROGRESS_READS, "Reading",
                                        MIN((uint64_t)MAX(look->waiting, 0), look->limit));
        progress_set_noun(peek->progress, "message");
    }
    census_add(peek->census, letter, clock_now_us());
    progress_add(peek->progress, 1);
    return progress_check(err);
}

static bool add_options(const Cli *cli, BrokerConfig *broker, Error *err)
{
    TextList given = flag_texts(cli, "option");
    OptionList all = {0};
    for (size_t i = 0; i < broker->options.count; i++)
        ARENA_APPEND(cli->arena, all.items, all.count, broker->options.items[i]);
    for (size_t i = 0; i < given.count; i++) {
        const char *equals = strchr(given.items[i], '=');
        if (!equals)
            return error_set(err, ERROR_INVALID, "--option takes NAME=VALUE");
        Option option = {arena_copy(cli->arena, given.items[i], (size_t)(equals - given.items[i])),
                         equals + 1};
        ARENA_APPEND(cli->arena, all.items, all.count, option);
    }
    broker->options = all;
    return true;
}

/* By its name in the config, or else by its URL. A cause's id depends on the broker's name. */
static bool choose_broker(const Cli *cli, const Config *config, BrokerConfig *broker,
                          const BrokerDriver **driver, Error *err)
{
    const char *operand = cli->operands.items[0];
    const BrokerConfig *named = config_broker(config, operand);
    *broker = named ? *named : (BrokerConfig){.name = "URL", .dialects = config->dialects};
    if (!named && !config_expand(cli->arena, &(ConfigNode){.text = operand, .place = "URL"},
                                 environ, &broker->url, err))
        return false;
    if (!broker_driver(broker, driver, err))
        return named ? false
                     : error_set(err, ERROR_INVALID,
                                 "the first argument must be a broker's URL, such as "
                                 "amqp://USER:PASSWORD@HOST/VHOST, kafka://HOST:9092, "
                                 "activemq://HOST:61616 or pulsar://HOST:6650, or its name in "
                                 "--config");
    broker->name = flag_text_or(cli, "broker", named ? named->name : (*driver)->name);
    return add_options(cli, broker, err);
}

static DrainConfig choose_drain(const Cli *cli, const BrokerConfig *broker,
                                const BrokerDriver *driver)
{
    DrainConfig drain = {.from = cli->operands.items[1], .origin = flag_text(cli, "origin")};
    const DrainConfig *own = config_drain(cli->arena, broker, drain.from);
    for (size_t i = 0; !own && i < broker->drains.count; i++)
        if (driver->drain_reads(&broker->drains.items[i], drain.from))
            own = &broker->drains.items[i];
    if (own && !drain.origin) {
        drain.origin = own->origin;
        drain.origin_is_guess = own->origin_is_guess;
    }
    return drain;
}

static void tell_extent(Cli *cli, const Look *look)
{
    Arena *arena = cli->arena;
    const char *seen = text_plural(arena, look->seen, "message");
    if (look->has_more)
        output_warning(
            cli->messages, "stopped at the limit of %s%s; raise --limit to read more.", seen,
            look->waiting > (int64_t)look->seen
                ? arena_printf(arena, ", of about %s", text_count(arena, (uint64_t)look->waiting))
                : "");
    if (look->blind_spot)
        output_warning(cli->messages, "%s.", look->blind_spot);
    output_line(cli->messages, "Read %s in %s, with a limit of %s, and took none.", seen,
                text_line(arena, bytes_of_string(look->drain.from)),
                text_count(arena, look->limit));
}

static bool print_causes(Cli *cli, Census *census, Error *err)
{
    size_t count = 0;
    Cause *const *causes = census_causes(census, &count);
    for (size_t i = 0; cli->json && i < count; i++)
        output_json(cli->out, causes[i]);
    if (!cli->json && count > 0)
        causes_print(cli, causes, count);
    return output_flush(cli->out, err);
}

static bool read_limit(const Cli *cli, uint64_t *limit, Error *err)
{
    return flag_number(cli, "limit", LIMIT_MAX, limit, err) &&
           (*limit > 0 || error_set(err, ERROR_INVALID, "--limit must be above 0"));
}

static bool run_peek(Cli *cli, Error *err)
{
    const char *path = flag_text(cli, "config");
    Config *config = &(Config){0};
    BrokerConfig broker;
    const BrokerDriver *driver = NULL;
    Peek peek = {
        {.broker = &broker, .limit = LIMIT_DEFAULT, .agree = agree, .take = take, .waiting = -1},
        .cli = cli};
    if (!read_limit(cli, &peek.look.limit, err) ||
        (path && !config_load(cli->arena, path, (OptionList){0}, environ, &config, err)) ||
        !choose_broker(cli, config, &broker, &driver, err))
        return false;
    peek.look.drain = choose_drain(cli, &broker, driver);
    broker.drains.items = &peek.look.drain;
    broker.drains.count = 1;
    g_autoptr(Census) census = peek.census = census_new(&config->grouping);
    bool looked = driver->check_config(&broker, err) && driver->look(&peek.look, err);
    if (!looked && peek.progress)
        progress_fail(peek.progress, err, "the broker still has them");
    g_clear_pointer(&peek.progress, progress_end);
    if (!looked || !print_causes(cli, census, err))
        return false;
    tell_extent(cli, &peek.look);
    return true;
}

const Command peek_command = {
    .name = "peek",
    .operands = "URL QUEUE",
    .summary = "Show the causes of what waits in a dead-letter queue, and take nothing",
    .description = "It needs no server, store or config. It says what looking does to the queue\n"
                   "before it looks, and asks first where that could drop a message, as in\n"
                   "RabbitMQ's quorum queues. ${NAME} in URL is that environment variable.",
    .examples = "dlo peek 'amqp://dlo:${PASSWORD}@rabbit/%2f' orders.dlq\n"
                "dlo peek kafka://kafka:9092 orders.DLT --limit 50000\n"
                "dlo peek rabbit orders.dlq --config dlo.yaml",
    .flags =
        (const Flag[]){
            {.name = "limit", .value = "N", .help = "Read at most N messages; default 1000"},
            {.name = "origin", .value = "QUEUE", .help = "Where they failed, as a drain's origin"},
            {.name = "option",
             .value = "NAME=VALUE",
             .help = "One of a broker's options in the config",
             .repeats = true},
            {.name = "broker", .value = "NAME", .help = "Its name, which is part of a cause's id"},
            {.name = "config",
             .value = "FILE",
             .help = "Use its dialects and grouping; URL may name one of its brokers"},
            {0},
        },
    .traits = COMMAND_LOCAL | COMMAND_ASKS,
    .run = run_peek,
};

/* fuzz/config_fuzz.c: what an operator types. An input that begins with "dlo" is a command line
 * with a word on each line; any other is a config file, and its first line also a broker's URL. */
#include "broker/driver.h"
#include "cli/arguments.h"
#include "config/node.h"
#include "fuzz/input.h"
#include "fuzz/oracle.h"
#include "net/url.h"
#include "watch/watcher.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static char *environment[] = {"HOME=/nonexistent", "EMPTY=", "PASSWORD=p%40ss", NULL};

/* What is shown of a URL leads to the same place, without the password. */
static void check_url(Arena *arena, const char *text)
{
    BrokerUrl url;
    BrokerUrl shown;
    Error err;
    if (!broker_url_parse(arena, text, 1, &url, &err)) {
        check_error(&err);
        return;
    }
    check_text(url.shown);
    for (size_t i = 0; i < url.endpoint_count; i++)
        if (strchr(url.endpoints[i].host, '%'))
            return; /* An IPv6 zone is shown as people write it, not escaped. */
    CHECK_OK(broker_url_parse(arena, url.shown, 2, &shown, &err));
    g_assert(!shown.password && shown.query.count == 0);
    g_assert_cmpstr(shown.user, ==, url.user);
    g_assert_cmpstr(shown.path, ==, url.path);
    g_assert(url.endpoint_count > 0 && shown.endpoint_count == url.endpoint_count);
    for (size_t i = 0; i < url.endpoint_count; i++)
        g_assert_cmpstr(shown.endpoints[i].text, ==, url.endpoints[i].text);
}

static void check_command_line(Arena *arena, Bytes lines)
{
    TextList words = {0};
    static Output ignored;
    if (!ignored.file)
        ignored = output_of(fopen("/dev/null", "w"));
    Cli cli = {.arena = arena, .messages = &ignored};
    Error err;
    while (lines.len > 0)
        ARENA_APPEND(arena, words.items, words.count, input_take_text(arena, &lines));
    ARENA_APPEND(arena, words.items, words.count, NULL);
    if (!arguments_parse(&cli, words.items, environment, &err)) {
        check_error(&err);
        return;
    }
    g_assert(cli.command && cli.operands.count < words.count);
    check_text(cli.query);
}

/* The fuzzer must not make dlo open the machine's files, or librdkafka load a library. */
static bool names_a_file(const ConfigNode *node)
{
    bool found = (node->text && strstr(node->text, "${file:")) ||
                 (node->key && (strstr(node->key, "patch") || strstr(node->key, "plugin")));
    for (size_t i = 0; i < node->count; i++)
        found = found || names_a_file(node->children[i]);
    return found;
}

static bool load(Arena *arena, const char *path, Config **config, Error *err)
{
    if (!config_load(arena, path, (OptionList){0}, environment, config, err))
        return false;
    for (size_t i = 0; i < (*config)->brokers.count; i++) {
        const BrokerConfig *broker = &(*config)->brokers.items[i];
        const BrokerDriver *driver = NULL;
        if (!broker_driver(broker, &driver, err) || !driver->check_config(broker, err))
            return false;
    }
    return watcher_check(*config, err);
}

/* What the rest of dlo takes for granted. */
static void check_config(const Config *config)
{
    g_assert(config->grpc && config->http && config->data_dir && config->roles != 0);
    g_assert(config->limits.request_bytes >= 1024 && config->limits.database_connections >= 4);
    g_assert(!config->tls.cert_file == !config->tls.key_file);
    for (size_t i = 0; i < config->brokers.count; i++) {
        const BrokerConfig *broker = &config->brokers.items[i];
        check_text(broker->name);
        g_assert(config_broker(config, broker->name) == broker);
        for (size_t d = 0; d < broker->drains.count; d++)
            check_text(broker->drains.items[d].from);
    }
    for (size_t i = 0; i < config->rules.count; i++) {
        const RuleConfig *rule = &config->rules.items[i];
        check_text(rule->name);
        g_assert(rule_named(&config->rules, rule->name) == rule && rule->query->term_count > 0);
        g_assert(rule_delay_us(rule, 0) >= 0 && rule_delay_us(rule, 999) >= 0);
    }
    for (size_t i = 0; i < config->tokens.count; i++)
        g_assert(strlen(config->tokens.items[i].sha256) == 64);
}

static void check_file(Arena *arena, Bytes yaml)
{
    int file = memfd_create("dlo.yaml", 0);
    g_assert(write(file, yaml.data, yaml.len) == (ssize_t)yaml.len);
    const char *path = arena_printf(arena, "/proc/self/fd/%d", file);
    ConfigNode *root = NULL;
    Config *config = NULL;
    Error err = {0};
    if (!config_node_read(arena, path, &root, &err) ||
        (!names_a_file(root) && !load(arena, path, &config, &err)))
        check_error(&err);
    else if (config)
        check_config(config);
    close(file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Arena) arena = arena_new();
    Bytes rest = bytes_of(data, size);
    const char *first_line = input_take_text(arena, &rest);
    if (g_str_equal(first_line, "dlo")) {
        check_command_line(arena, rest);
        return 0;
    }
    check_url(arena, first_line);
    check_file(arena, bytes_of(data, size));
    return 0;
}

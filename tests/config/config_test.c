/* config/config_test.c: files, variables and flags into settings, and what a mistake says. */
#include "base/clock.h"
#include "config/changes.h"
#include "config/sections.h"
#include "support/manual.h"
#include "support/test.h"

#include <glib/gstdio.h>
#include <string.h>
#include <unistd.h>

#define HASH "5d41c0a7e39b62f8d1047c5e8a93b2f60e7d48c1a5b39f2e6c80d7a4b1f3e592"
#define SECRET "hunter2"

/* What one start of dlo is given. Both lists end with NULL. */
typedef struct {
    const char *yaml;
    char *variables[8];
    Option flags[4];
} Start;

static void write_file(const char *path, Bytes content)
{
    g_remove(path); /* GLib would sync before replacing a file. */
    assert_true(g_file_set_contents(path, (const char *)content.data, (gssize)content.len, NULL));
}

static bool try_load(Arena *arena, Start start, Config **config, Error *err)
{
    OptionList flags = {start.flags, 0};
    while (start.flags[flags.count].name)
        flags.count++;
    if (start.yaml)
        write_file("dlo.yaml", bytes_of_string(start.yaml));
    return config_load(arena, start.yaml ? "dlo.yaml" : NULL, flags, start.variables, config, err);
}

static Config *load(Arena *arena, Start start)
{
    Config *config = NULL;
    Error err;
    assert_ok(try_load(arena, start, &config, &err));
    return config;
}
#define LOAD(...) load(*state, (Start){__VA_ARGS__})

static const char *refusal(Arena *arena, Start start)
{
    Config *config = NULL;
    Error err;
    if (try_load(arena, start, &config, &err))
        fail_msg("accepted %s", start.yaml ? start.yaml : "the flags and variables");
    assert_int_equal(err.code, ERROR_INVALID);
    return arena_strdup(arena, err.message);
}
#define REFUSAL(...) refusal(*state, (Start){__VA_ARGS__})

static void nothing_needs_to_be_set(void **state)
{
    static const char *const files[] = {NULL,    "",   "# nothing yet\n",
                                        "---\n", "{}", "grpc:\nlimits:\ntls: ~\nbrokers:\n---\n"};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        Config *config =
            LOAD(files[i], .variables = {"HOME=/home/ops", "DLO_DATABASE=", "DLO_TOKEN=x"});
        assert_null(config->database);
        assert_string_equal(config->data_dir, "/home/ops/.local/share/dlo");
        assert_string_equal(config->grpc, "127.0.0.1:7410");
        assert_string_equal(config->http, "127.0.0.1:7411");
        assert_int_equal(config->roles,
                         SERVE_API | SERVE_DRAIN | SERVE_REPLAY | SERVE_HOUSEKEEPING);
        assert_int_equal(config->limits.request_bytes, 16 * 1024 * 1024);
        assert_int_equal(config->dedupe_window_us, 90 * DAY_US);
        assert_false(config->allow_anonymous || config->tls.cert_file || config->tokens.count);
    }
    assert_string_equal(LOAD(.variables = {"XDG_DATA_HOME=/data"})->data_dir, "/data/dlo");
}

static void brokers_keys_and_fixers_are_read(void **state)
{
    Config *config =
        LOAD(.yaml = "brokers:\n"
                     "  rabbit: {url: \"amqp://r/%2f\", drain: orders.dlq}\n"
                     "  events:\n"
                     "    url: kafka://k1:9092,k2:9092\n"
                     "    options: {security.protocol: SASL_SSL, acks: 010, client.id: \"\"}\n"
                     "    drain: [orders-dlt, {from: connect-dlq, origin: orders}]\n"
                     "    replay_to: [\"orders*\", \"a,b\"]\n"
                     "    strip_headers: x-retry, x-tries\n"
                     "keys: {order: body./order/id, 租户: header.tenant}\n"
                     "fixers: {avro: \"http://fixer/repair\"}\n");

    const BrokerConfig *events = config_broker(config, "events");
    assert_string_equal(config_broker(config, "rabbit")->drains.items[0].from, "orders.dlq");
    assert_string_equal(events->url, "kafka://k1:9092,k2:9092");
    assert_string_equal(events->place, "dlo.yaml:3: brokers.events");
    assert_string_equal(option_value(events->options, "acks"), "010");
    assert_string_equal(option_value(events->options, "client.id"), "");
    assert_int_equal(events->drains.count, 2);
    assert_null(events->drains.items[0].origin);
    assert_string_equal(events->drains.items[1].origin, "orders");
    assert_string_equal(events->replay_to.items[1], "a,b");
    assert_string_equal(events->strip_headers.items[1], "x-tries");
    assert_int_equal(business_key_find(&config->keys, "order")->field.pointer.count, 2);
    assert_string_equal(business_key_find(&config->keys, "租户")->field.name, "tenant");
    assert_int_equal(config_fixer(config, "avro")->timeout_us, 10 * SECOND_US);
    assert_null(config_broker(config, "avro"));
    assert_null(config_fixer(config, "events"));
}

static void access_and_links_are_read(void **state)
{
    g_autofree char *capitals = g_ascii_strup(HASH, -1);
    Config *config = LOAD(.yaml = arena_printf(*state,
                                               "tokens: [{name: ci, role: Viewer, sha256: %s}]\n"
                                               "allow_anonymous: Yes\n"
                                               "public_url: https://dlo.example.com/\n"
                                               "trace_url: https://t.example.com/{trace}\n",
                                               capitals));

    assert_int_equal(config->tokens.items[0].role, ROLE_VIEWER);
    assert_string_equal(config->tokens.items[0].sha256, HASH);
    assert_true(config->allow_anonymous);
    assert_string_equal(config->public_url, "https://dlo.example.com");
    assert_string_equal(config->trace_url, "https://t.example.com/{trace}");
}

static void roles_have_names(void **state)
{
    (void)state;
    Role role;
    Error err;
    assert_ok(role_parse("ADMIN", &role, &err));
    assert_int_equal(role, ROLE_ADMIN);
    assert_string_equal(role_name(ROLE_REPORTER), "reporter");
    assert_false(role_parse("root", &role, &err));
    assert_string_equal(err.message,
                        "role: unknown value; use reporter, viewer, support, operator or admin");
}

static void flags_win_over_variables_and_those_over_the_file(void **state)
{
    Config *config =
        LOAD("grpc: file:1\nhttp: file:2\ndatabase: ${UNSET}\nroles: [api]\n"
             "plan_lifetime: 5m\nlimits: {request_letters: 7}\n",
             {"DLO_GRPC=variable:1", "DLO_HTTP=variable:2", "DLO_DATABASE=dbname=dlo",
              "DLO_ROLES=drain, replay", "DLO_LIMITS_REQUEST_BYTES=1MiB", "DLO_TLS_KEY_FILE=/k"},
             {{"grpc", "[::1]:0"}, {"http", NULL}, {"tls.cert_file", "c"}});

    assert_string_equal(config->grpc, "[::1]:0");
    assert_string_equal(config->http, "variable:2");
    assert_string_equal(config->database, "dbname=dlo");
    assert_int_equal(config->roles, SERVE_DRAIN | SERVE_REPLAY);
    assert_int_equal(config->plan_lifetime_us, 5 * MINUTE_US);
    assert_int_equal(config->limits.request_letters, 7);
    assert_int_equal(config->limits.request_bytes, 1024 * 1024);
    assert_string_equal(config->tls.cert_file, "c");
    assert_string_equal(config->tls.key_file, "/k");
}

static void only_the_data_dir_flag_overrides_a_database(void **state)
{
    assert_string_equal(LOAD("database: db", .variables = {"DLO_DATA_DIR=/d"})->database, "db");
    assert_null(LOAD("database: db", {"DLO_DATABASE=other"}, {{"data_dir", "/d"}})->database);
    assert_string_equal(REFUSAL(.flags = {{"database", "db"}, {"data_dir", "/d"}}),
                        "give --database or --data-dir, not both");
}

static void a_bad_flag_or_variable_is_named(void **state)
{
    assert_string_equal(REFUSAL(.flags = {{"roles", "api,drian"}}),
                        "--roles: unknown value; did you mean \"drain\"?");
    assert_string_equal(REFUSAL(.flags = {{"database", ""}}), "--database: the value is empty");
    assert_string_equal(REFUSAL(.flags = {{"data-dir", "d"}}),
                        "data-dir: unknown setting; did you mean \"data_dir\"?");
    assert_string_equal(REFUSAL(.variables = {"DLO_LIMITS_REQUEST_LETTERS=0"}),
                        "DLO_LIMITS_REQUEST_LETTERS: must be at least 1");
    assert_string_equal(REFUSAL(.variables = {"DLO_CONFIG=absent.yaml"}),
                        "cannot read absent.yaml: No such file or directory");
    assert_string_equal(REFUSAL(.variables = {"DLO_CONFIG=secrets"}),
                        "cannot read secrets: Is a directory");
}

static void sizes_and_durations_have_units(void **state)
{
    static const struct {
        const char *text;
        int64_t bytes;
    } sizes[] = {{"2048", 2048},
                 {"2kB", 2000},
                 {"1.5 MiB", 1572864},
                 {"16mb", 16000000},
                 {"64Mi", 67108864}};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
        assert_int_equal(
            LOAD(.flags = {{"limits.request_bytes", sizes[i].text}})->limits.request_bytes,
            sizes[i].bytes);
    assert_int_equal(LOAD(.yaml = "plan_lifetime: 1h 30m")->plan_lifetime_us, 90 * MINUTE_US);
}

static void values_are_expanded_once_and_never_as_yaml(void **state)
{
    Config *config =
        LOAD("database: a${A}$b$${A}${EMPTY}${EMPTY:-c}${UNSET:-d:1}${UNSET:-} # ${UNSET}\n"
             "limits: {request_letters: \"${N}\"}",
             .variables = {"A=: #{${N}\n", "EMPTY=", "N=9"});
    assert_string_equal(config->database, "a: #{${N}\n$b${A}cd:1");
    assert_int_equal(config->limits.request_letters, 9);
}

static void secrets_come_from_files(void **state)
{
    write_file("secrets/database-url", BYTES("\xef\xbb\xbf"
                                             "pass word \r\n"));
    assert_string_equal(LOAD(.yaml = "database: <${file:secrets/database-url}>")->database,
                        "<pass word >");
    assert_string_equal(LOAD(.variables = {"DLO_DATABASE_FILE=secrets/database-url"})->database,
                        "pass word ");
}

static void paths_start_at_the_config_file(void **state)
{
    write_file("secrets/database-url", BYTES("db"));
    write_file("secrets/dlo.yaml", BYTES("database: ${file:database-url}\ndata_dir: data\n"
                                         "tls: {cert_file: /c, key_file: ~/k}"));
    Config *config =
        LOAD(.variables = {"DLO_CONFIG=secrets/dlo.yaml", "HOME=/h", "DLO_TLS_CLIENT_CA_FILE=ca"});
    assert_string_equal(config->database, "db");
    assert_string_equal(config->data_dir, "secrets/data");
    assert_string_equal(config->tls.cert_file, "/c");
    assert_string_equal(config->tls.key_file, "/h/k");
    assert_string_equal(config->tls.client_ca_file, "ca");
}

static void how_the_file_was_saved_does_not_matter(void **state)
{
    assert_string_equal(LOAD(.yaml = "\xef\xbb\xbf# dlo\r\n\r\ngrpc: h:1  \r\nhttp: h:2\r\n")->grpc,
                        "h:1");
    assert_string_equal(LOAD(.yaml = "\xef\xbb\xbfgrpc: h:1\r\nhttp: h:2\r\n")->http, "h:2");
    assert_string_equal(LOAD(.yaml = "{\"grpc\":\"h:1\",\"database\":null}")->grpc, "h:1");
    write_file("dlo.yaml", BYTES("\xff\xfeg\0r\0p\0c\0:\0 \0h\0:\0001\0"));
    assert_string_equal(LOAD(.variables = {"DLO_CONFIG=dlo.yaml"})->grpc, "h:1");
}

static void anchors_and_merges_work(void **state)
{
    Config *config = LOAD(.yaml = "brokers:\n  a: &a {url: \"kafka://a\", drain: [dlt]}\n  b: {<<: "
                                  "*a, url: \"kafka://b\"}\n");
    assert_string_equal(config_broker(config, "b")->url, "kafka://b");
    assert_string_equal(config_broker(config, "b")->drains.items[0].from, "dlt");
}

static void a_mistake_has_its_file_line_and_key(void **state)
{
    static const char *const cases[][2] = {
        {"databse: x", "databse: unknown key; did you mean \"database\"?"},
        {"Database: x", "Database: unknown key; did you mean \"database\"?"},
        {"tls: {pem: x}", "tls.pem: unknown key; use cert_file, key_file or client_ca_file"},
        {"http: h:2", "http: set twice; keep one"},
        {"database: [a]", "database: expected one value, not a list"},
        {"database: \"a\\0b\"", "database: a value cannot hold NUL"},
        {"database: ${EMPTY}", "database: the value is empty"},
        {"database: ${UNSET}",
         "database: the variable UNSET is not set; set it, or write ${UNSET:-default}"},
        {"database: ${A", "database: a ${ is not closed; write $${ for a plain ${"},
        {"database: ${file:absent}", "database: cannot read absent: No such file or directory"},
        {"grpc: 7410",
         "grpc: expected HOST:PORT, such as 127.0.0.1:7410, 0.0.0.0:7410 or [::1]:7410"},
        {"grpc: h:99999",
         "grpc: expected HOST:PORT, such as 127.0.0.1:7410, 0.0.0.0:7410 or [::1]:7410"},
        {"allow_anonymous: flase", "allow_anonymous: expected true or false"},
        {"plan_lifetime: 10",
         "plan_lifetime: expected a duration with a unit, such as 500ms, 30s, 5m, 2h or 7d"},
        {"limits: 5", "limits: expected keys and values, such as `request_bytes: ...`"},
        {"limits: {request_bytes: 1GiB}", "limits.request_bytes: must be at most 512MiB"},
        {"limits: {request_bytes: 16M}",
         "limits.request_bytes: expected a size, such as 512KiB, 16MiB or 1GB"},
        {"limits: {request_letters: 010}",
         "limits.request_letters: expected a whole number in plain digits, such as 1000"},
        {"limits: {request_letters: 1.000}",
         "limits.request_letters: expected a whole number in plain digits, such as 1000"},
        {"roles: []", "roles: name at least one role"},
        {"roles: [api, web]", "roles[1]: unknown value; use api, drain, replay or housekeeping"},
        {"public_url: dlo.example.com",
         "public_url: expected a URL that starts with http:// or https://"},
        {"trace_url: http://t/", "trace_url: write {trace} where the trace's id goes"},
        {"tls: {cert_file: c}",
         "tls: `key_file` is missing: the certificate's private key, in PEM"},
        {"keys: {order: orderId}",
         "keys.order: write header.NAME, label.NAME or body./json/pointer"},
        {"keys: {a b: header.a}", "keys.a b: a name is made of letters, digits, . _ and -"},
        {"brokers: [a]", "brokers: expected a name for each, as in `NAME: ...`"},
        {"brokers: {a: }",
         "brokers.a: `url` is missing: where the broker is; the scheme tells its kind"},
        {"brokers: {a: {url: 'k:9092'}}",
         "brokers.a.url: expected a URL, such as amqp://host:5672 or kafka://host:9092"},
        {"brokers: {a: {url: 'k://k', drain: [q, q]}}",
         "brokers.a.drain[1]: has the same `from` as item [0]"},
        {"brokers: {a: {url: 'k://k', drain: 'p, q'}}",
         "brokers.a.drain: write several as [a, b], or a name with a comma as [{from: ...}]"},
        {"brokers: {a: {url: 'k://k', replay_to: []}}",
         "brokers.a.replay_to: name at least one target, or remove the key to allow any"},
        {"tokens: {name: a}", "tokens: expected a list; start each item with `- `"},
        {"tokens: [&t {name: a, role: admin, sha256: " HASH "}, *t]",
         "tokens[1].sha256: an earlier token has the same hash"},
        {"--- {grpc: 'h:1'}", "a second document begins; remove the --- before it"},
        {"# caf\xe9 au lait", "invalid trailing UTF-8 octet; save the file as UTF-8 text"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_string_equal(REFUSAL(arena_printf(*state, "http: h:1\n\n%s\n", cases[i][0]),
                                    .variables = {"EMPTY="}),
                            arena_printf(*state, "dlo.yaml:3: %s", cases[i][1]));
}

static void broken_yaml_gets_a_hint(void **state)
{
    const char *tab = REFUSAL(.yaml = "limits:\n\trequest_letters: 1\n");
    assert_true(g_str_has_prefix(tab, "dlo.yaml:2: not YAML: "));
    assert_true(g_str_has_suffix(tab, "; indent with spaces, not tabs"));
    assert_non_null(strstr(REFUSAL(.yaml = "```yaml\ngrpc: h:1\n```"), "Markdown fence"));
    assert_non_null(strstr(REFUSAL(.yaml = "grpc:\u00a0h:1\nhttp: h:2"), "no-break"));
    assert_true(g_str_has_suffix(REFUSAL(.yaml = "brokers: {a: {url: ${URL}}}"),
                                 "; put a value that holds ${...} or * in quotes"));
    assert_string_equal(REFUSAL(.yaml = "grpc=h:1"),
                        "dlo.yaml:1: expected keys and values, such as `grpc: HOST:PORT`");
}

static void no_error_quotes_a_secret(void **state)
{
    static const char *const files[] = {
        "grpc: amqp://u:" SECRET "@h",
        "plan_lifetime: ${S}",
        "roles: ${S}",
        "limits: {request_bytes: '${S}'}",
        "database: pg://u:${" SECRET "!}@h",
        "database: \"pg://u:" SECRET "@h",
        "brokers: {a: {url:amqp://u:" SECRET "@h}}",
        "brokers: {amqp://u:" SECRET "@h}",
        "brokers: {a: {url: 'u:" SECRET "@h'}}",
        "brokers: {a: {url: 'k://k', options: {sasl.password=" SECRET "}}}",
        "fixers: {a: 'ftp://" SECRET "'}",
        "tokens: [{name: a, role: admin, sha256: " SECRET "}]",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        assert_null(strstr(REFUSAL(files[i], .variables = {"S=" SECRET}), SECRET));
}

static void an_endless_file_is_refused(void **state)
{
    char *deep = memset(arena_alloc(*state, 500001, 1), '[', 500000);
    assert_string_equal(REFUSAL(.yaml = deep),
                        "dlo.yaml:1: nested deeper than the limit of 16 levels");
    assert_string_equal(REFUSAL(.yaml = "roles: &a [*a]"),
                        "dlo.yaml:1: nested deeper than the limit of 16 levels");
    assert_string_equal(REFUSAL(.yaml = arena_printf(*state, "%*s", CONFIG_BYTES_MAX + 1, "")),
                        "dlo.yaml is larger than the limit of 1 MiB");
    const char *laughs = "[&0 x";
    for (int i = 1; i < 50; i++)
        laughs = arena_printf(*state, "%s, &%d [*%d, *%d, *%d]", laughs, i, i - 1, i - 1, i - 1);
    assert_string_equal(REFUSAL(.yaml = arena_printf(*state, "roles: %s]", laughs)),
                        "dlo.yaml:1: more than the limit of 20000 keys and values");
}

static void the_examples_in_the_manual_load(void **state)
{
    const char *page = manual_page(*state, "reference/config.md");
    const char **examples = manual_blocks(*state, page, "yaml");
    write_file("secrets/database-url", BYTES("postgresql://db/dlo\n"));
    for (size_t i = 0; examples[i]; i++)
        LOAD(examples[i], .variables = {"RABBIT_PASSWORD=x"});

    char *misspelt = arena_strdup(*state, examples[0]);
    memcpy(strstr(misspelt, "drain"), "drian", strlen("drian"));
    assert_string_equal(REFUSAL(.yaml = misspelt), manual_blocks(*state, page, "text")[0]);
}

static const char *row_of(Arena *arena, const char *name, const Setting *setting)
{
    const char *fallback = setting->fallback ? arena_printf(arena, "`%s` ", setting->fallback) : "";
    const char *least = setting->least ? setting->least : "0";
    const char *range = setting->least ? arena_printf(arena, "from %s ", least) : "";
    if (setting->most)
        range = arena_printf(arena, "%s to %s ", least, setting->most);
    return arena_printf(arena, "| `%s` | %s| %s| %s |", name,
                        setting->required ? "required " : fallback, range, setting->help);
}

/* Prints each row that the page lacks, ready to be pasted. */
static size_t count_missing_rows(Arena *arena, const char *page, const Section *section,
                                 const char *prefix)
{
    size_t missing = 0;
    for (const Setting *setting = section->settings; setting->key; setting++) {
        const char *name = arena_printf(arena, "%s%s", prefix, setting->key);
        const char *joint = setting->kind == SETTING_NAMED  ? ".NAME."
                            : setting->kind == SETTING_LIST ? "[]."
                                                            : ".";
        if (setting->section && setting->section->has_own_page)
            continue;
        if (setting->section) {
            missing += count_missing_rows(arena, page, setting->section,
                                          arena_printf(arena, "%s%s", name, joint));
        } else if (!strstr(page, row_of(arena, name, setting))) {
            print_error("%s\n", row_of(arena, name, setting));
            missing++;
        }
    }
    return missing;
}

static void the_manual_has_every_setting_as_the_table_has_it(void **state)
{
    assert_int_equal(
        count_missing_rows(*state, manual_page(*state, "reference/config.md"), &root_section, ""),
        0);
}

static const char *spaced(Arena *arena, TextList keys)
{
    const char *text = "";
    for (size_t i = 0; i < keys.count; i++)
        text = arena_printf(arena, "%s%s%s", text, i > 0 ? " " : "", keys.items[i]);
    return text;
}

static void changes_that_need_a_restart_are_named(void **state)
{
    static const char *const cases[][3] = {
        {"plan_lifetime: 1h", "", ""},
        {"", "tokens: [{name: a, role: admin, sha256: " HASH "}]", ""},
        {"", "rules: [{name: a, match: 'queue:a', discard: true}]", ""},
        {"", "{grpc: '127.0.0.1:1', roles: api, allow_anonymous: true}",
         "grpc roles allow_anonymous"},
        {"http_hosts: [a, b]", "http_hosts: [a, c]", ""},
        {"", "limits: {request_bytes: 1MiB, request_letters: 5}", "limits.request_bytes"},
        {"", "tls: {cert_file: a, key_file: b}", "tls.cert_file tls.key_file"},
        {"archive: {url: 'file:///a', after: 1d}", "", "archive.url"},
        {"archive: {url: 'file:///a'}", "archive: {url: 'file:///a', after: 1d}", ""},
        {"", "{keys: {a: body./a}, brokers: {r: 'amqp://h'}}", ""},
    };
    Arena *arena = *state;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const Config *started = load(arena, (Start){.yaml = cases[i][0]});
        Config *loaded = (Config *)load(arena, (Start){.yaml = cases[i][1]});
        assert_string_equal(spaced(arena, config_keep_until_restart(arena, started, loaded)),
                            cases[i][2]);
        assert_int_equal(config_keep_until_restart(arena, started, loaded).count, 0);
    }
}

static void what_waits_for_a_restart_keeps_its_value_and_the_rest_changes(void **state)
{
    const Config *started = LOAD(.yaml = "archive: {url: 's3://a', after: 1d}");
    Config *loaded = (Config *)LOAD(.yaml = "{archive: {url: 's3://b', after: 2d}, roles: api, "
                                            "limits: {request_bytes: 1MiB, request_letters: 5}}");

    config_keep_until_restart(*state, started, loaded);

    assert_string_equal(spaced(*state, config_changes(*state, started, loaded)),
                        "limits.request_letters");
    assert_string_equal(loaded->archive.bucket, "a");
}

static void changes_are_named(void **state)
{
    static const char *const cases[][3] = {
        {"plan_lifetime: 60m", "", ""},
        {"", "rules: [{name: a, match: 'queue:a', discard: true}]", "rules"},
        {"keys: {a: body./a, b: body./b}", "keys: {b: body./b, a: body./a}", ""},
        {"keys: {a: body./a, b: body./b}", "keys: {b: body./x, c: body./c}",
         "keys.a keys.b.from keys.c"},
        {"brokers: {r: {url: 'amqp://h', options: {a: 1, b: 2}}}",
         "brokers: {r: {url: 'amqp://h', options: {b: 2, a: 1}}}", ""},
        {"brokers: {r: {url: 'amqp://h', options: {a: 1}, drain: [x]}}",
         "brokers: {r: {url: 'amqp://h', options: {a: 2}, drain: [x, y]}}",
         "brokers.r.options brokers.r.drain"},
        {"brokers: {r: {url: 'amqp://h', drain: [x]}}",
         "brokers: {r: {url: 'amqp://h', drain: [{from: x, origin: y}]}}", "brokers.r.drain"},
        {"{brokers: {r: 'amqp://h'}, dialects: {own: {when: header.a, origin: header.a}}}",
         "{brokers: {r: 'amqp://h'}, dialects: {own: {when: header.a, origin: header.b}}}",
         "dialects.own.origin"},
    };
    Arena *arena = *state;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const Config *before = load(arena, (Start){.yaml = cases[i][0]});
        const Config *after = load(arena, (Start){.yaml = cases[i][1]});
        assert_string_equal(spaced(arena, config_changes(arena, before, after)), cases[i][2]);
        if (before->brokers.count > 0)
            assert_int_equal(config_brokers_equal(before->brokers.items, after->brokers.items),
                             !*cases[i][2]);
    }
}

#define MANAGED(drains) "brokers: {r: {url: 'amqp://r', management: 'http://r', drain: " drains "}}"

static void an_origin_gets_what_the_stars_of_its_pattern_matched(void **state)
{
    const BrokerConfig *broker =
        LOAD(.yaml = MANAGED("[{from: '*.dlq', origin: '*'}, {from: 'x.*.*.dead', origin: '*-*'}, "
                             "own.dlq, 'a\\*']"))
            ->brokers.items;

    assert_string_equal(config_drain(*state, broker, "a.dlq.b.dlq")->origin, "a.dlq.b");
    assert_string_equal(config_drain(*state, broker, "x.eu.pay.in.dead")->origin, "eu-pay.in");
    assert_null(config_drain(*state, broker, ".dlq")->origin);
    assert_null(config_drain(*state, broker, "own.dlq")->pattern);
    assert_non_null(config_drain(*state, broker, "a*"));
    assert_null(config_drain(*state, broker, "ab"));
}

static void a_pattern_that_cannot_work_is_refused(void **state)
{
    static const char *const rows[][2] = {
        {"brokers: {r: {url: 'amqp://r', drain: ['*.dlq']}}", "a pattern needs `management`"},
        {"brokers: {r: {url: 'kafka://r', management: 'http://r'}}", "only RabbitMQ"},
        {MANAGED("[{from: '*.dlq', origin: '*.*'}]"), "more * than its pattern"},
        {MANAGED("[{from: pay.dlq, origin: '*'}]"), "`from` is no pattern"},
        {MANAGED("['*.\\*']"), "a pattern cannot hold"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        assert_non_null(strstr(REFUSAL(.yaml = rows[i][0]), rows[i][1]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(nothing_needs_to_be_set),
        ARENA_TEST(an_origin_gets_what_the_stars_of_its_pattern_matched),
        ARENA_TEST(a_pattern_that_cannot_work_is_refused),
        ARENA_TEST(brokers_keys_and_fixers_are_read),
        ARENA_TEST(access_and_links_are_read),
        ARENA_TEST(roles_have_names),
        ARENA_TEST(flags_win_over_variables_and_those_over_the_file),
        ARENA_TEST(only_the_data_dir_flag_overrides_a_database),
        ARENA_TEST(a_bad_flag_or_variable_is_named),
        ARENA_TEST(sizes_and_durations_have_units),
        ARENA_TEST(values_are_expanded_once_and_never_as_yaml),
        ARENA_TEST(secrets_come_from_files),
        ARENA_TEST(paths_start_at_the_config_file),
        ARENA_TEST(how_the_file_was_saved_does_not_matter),
        ARENA_TEST(anchors_and_merges_work),
        ARENA_TEST(a_mistake_has_its_file_line_and_key),
        ARENA_TEST(broken_yaml_gets_a_hint),
        ARENA_TEST(no_error_quotes_a_secret),
        ARENA_TEST(changes_that_need_a_restart_are_named),
        ARENA_TEST(what_waits_for_a_restart_keeps_its_value_and_the_rest_changes),
        ARENA_TEST(changes_are_named),
        ARENA_TEST(an_endless_file_is_refused),
        ARENA_TEST(the_examples_in_the_manual_load),
        ARENA_TEST(the_manual_has_every_setting_as_the_table_has_it),
    };
    g_autofree char *folder = g_dir_make_tmp("dlo-config-XXXXXX", NULL);
    if (!folder || chdir(folder) != 0 || g_mkdir("secrets", 0700) != 0)
        return 1;
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    const char *const made[] = {"dlo.yaml", "secrets/dlo.yaml", "secrets/database-url", "secrets",
                                folder};
    for (size_t i = 0; i < G_N_ELEMENTS(made); i++)
        g_remove(made[i]);
    return failures;
}

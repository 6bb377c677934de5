/* cli/arguments.c: the parser. GOptionContext would take `-state:open` for flags, and convert
 * arguments by the locale. */
#include "cli/arguments.h"

#include "base/text/nearest.h"
#include "cli/commands/letters/listing.h"
#include "cli/commands/table.h"

#include <string.h>

static const Flag *find_flag(const Flag **flags, const char *name)
{
    while (*flags && !g_str_equal((*flags)->name, name))
        flags++;
    return *flags;
}

static const char *long_form(const char *word)
{
    return g_str_equal(word, "-h") ? "--help" : g_str_equal(word, "-y") ? "--yes" : word;
}

static bool is_flag(const char *word)
{
    return g_str_has_prefix(long_form(word), "--");
}

static bool refuse_unknown(Arena *arena, const char *what, const char *dashes, const char *name,
                           TextList known, Error *err)
{
    ARENA_APPEND(arena, known.items, known.count, NULL);
    const char *nearest = nearest_name(name, known.items);
    return error_set(err, ERROR_INVALID, "unknown %s %s%s%s", what, dashes, name,
                     nearest ? arena_printf(arena, "; did you mean %s%s?", dashes, nearest) : "");
}

bool arguments_refuse_command(Arena *arena, const char *name, Error *err)
{
    TextList known = {0};
    for (const Command *const *command = cli_commands; *command; command++)
        ARENA_APPEND(arena, known.items, known.count, (*command)->name);
    return refuse_unknown(arena, "command", "", name, known, err);
}

static bool refuse_flag(Arena *arena, const Flag **flags, const char *name, Error *err)
{
    TextList known = {0};
    for (; *flags; flags++)
        ARENA_APPEND(arena, known.items, known.count, (*flags)->name);
    return refuse_unknown(arena, "flag", "--", name, known, err);
}

/* The index of the first word from `at` on that is neither a common flag nor the value of one. */
static size_t skip_common_flags(Arena *arena, TextList words, size_t at)
{
    const Flag **common = command_flags(arena, &(Command){0});
    for (; at < words.count && is_flag(words.items[at]); at++) {
        const char *word = long_form(words.items[at]);
        const Flag *flag = find_flag(common, word + 2);
        if (!flag && !strchr(word, '='))
            break;
        at += flag && flag->value;
    }
    return MIN(at, words.count);
}

static void remove_word(TextList *words, size_t at)
{
    words->count--;
    memmove(&words->items[at], &words->items[at + 1], (words->count - at) * sizeof(char *));
}

static bool has_subcommands(const char *name)
{
    for (const Command *const *command = cli_commands; *command; command++)
        if (command_is_in(*command, name))
            return true;
    return false;
}

/* Finds the command, and takes the words of its name out of `words`. */
static bool take_command(Cli *cli, TextList *words, Error *err)
{
    size_t at = skip_common_flags(cli->arena, *words, 0);
    if (at == words->count) {
        cli->command = command_find("help");
        return true;
    }
    const char *name = g_str_equal(words->items[at], "--version") ? "version" : words->items[at];
    if (*name == '-')
        return error_set(err, ERROR_INVALID, "the command goes before %s", name);
    remove_word(words, at);
    cli->command = command_find(name);

    at = skip_common_flags(cli->arena, *words, at);
    if (at < words->count && *words->items[at] != '-' && has_subcommands(name)) {
        const char *both = arena_printf(cli->arena, "%s %s", name, words->items[at]);
        if (command_find(both)) {
            cli->command = command_find(both);
            remove_word(words, at);
        } else if (!cli->command || !cli->command->operands) {
            return arguments_refuse_command(cli->arena, both, err);
        }
    }
    return cli->command || arguments_refuse_command(cli->arena, name, err);
}

static void add_flag(Cli *cli, const Flag *flag, const char *value)
{
    ARENA_APPEND(cli->arena, cli->flags.items, cli->flags.count, ((Option){flag->name, value}));
}

/* Takes the flag at `*at`, and moves `*at` on to its value when that is the next word. */
static bool take_flag(Cli *cli, const Flag **flags, TextList words, size_t *at, Error *err)
{
    const char *word = long_form(words.items[*at]) + 2;
    size_t name_length = strcspn(word, "=");
    const char *name = arena_copy(cli->arena, word, name_length);
    const char *value = word[name_length] == '=' ? word + name_length + 1 : NULL;
    const Flag *flag = find_flag(flags, name);
    if (!flag)
        return refuse_flag(cli->arena, flags, name, err);
    if (!flag->value && value)
        return error_set(err, ERROR_INVALID, "--%s takes no value", name);
    if (flag->value && !value) {
        /* In `--note --dry-run`, taking the flag for the note would start a real replay. */
        if (*at + 1 == words.count || (g_str_has_prefix(words.items[*at + 1], "--") &&
                                       find_flag(flags, words.items[*at + 1] + 2)))
            return error_set(err, ERROR_INVALID, "--%s needs a value: --%s %s", name, name,
                             flag->value);
        value = words.items[++*at];
    }
    if (flag->value && !flag->repeats && flag_is_set(cli, name))
        return error_set(err, ERROR_INVALID, "--%s is given twice", name);
    add_flag(cli, flag, value ? value : "");
    return true;
}

/* In a query a dash negates, unless the word looks more like a flag that lost a dash. */
static bool check_dash(const Cli *cli, const Flag **flags, const char *word, Error *err)
{
    if (word[0] != '-' || word[1] == '\0' || g_ascii_isdigit(word[1]))
        return true;
    if (find_flag(flags, word + 1))
        return error_set(err, ERROR_INVALID, "unknown flag %s; did you mean -%s?", word, word);
    if (word[2] == '\0' || !(cli->command->traits & COMMAND_QUERY))
        return error_set(err, ERROR_INVALID, "unknown flag %s", word);
    return true;
}

/* In `--note two words` and `--include doubtful fan-out`, the second word would narrow the query
 * unseen. `flag` has just been given its value, and `next` is the word after that. */
static bool check_stray_word(const Cli *cli, const Flag *flag, const char *value, const char *next,
                             Error *err)
{
    bool is_note = g_str_equal(flag->name, "note");
    /* A blank shows that the user knows how to quote. */
    if (!(cli->command->traits & COMMAND_QUERY) || !(is_note || flag->repeats) || is_flag(next) ||
        strchr(value, ' ') || strchr(next, ' ') || query_word_is_marked(next))
        return true;
    const char *remedy = is_note ? "put the whole note in quotes"
                                 : arena_printf(cli->arena,
                                                "give --%s again for each value, and "
                                                "quote a value that has spaces",
                                                flag->name);
    return error_set(err, ERROR_INVALID,
                     "\"%.100s\" after --%s would be a search term: %s. To search for it, put it "
                     "before --%s",
                     next, flag->name, remedy, flag->name);
}

static bool take_words(Cli *cli, const Flag **flags, TextList words, Error *err)
{
    bool flags_ended = false;
    for (size_t at = 0; at < words.count; at++) {
        const char *word = words.items[at];
        if (!flags_ended && g_str_equal(word, "--")) {
            flags_ended = true;
        } else if (!flags_ended && is_flag(word)) {
            if (!take_flag(cli, flags, words, &at, err))
                return false;
            const Option *given = &cli->flags.items[cli->flags.count - 1];
            if (at + 1 < words.count && !check_stray_word(cli, find_flag(flags, given->name),
                                                          given->value, words.items[at + 1], err))
                return false;
        } else {
            if (!flags_ended && !check_dash(cli, flags, word, err))
                return false;
            ARENA_APPEND(cli->arena, cli->operands.items, cli->operands.count, word);
        }
    }
    return true;
}

static bool is_among(const char *word, const char *const *words)
{
    g_autofree char *lower = g_ascii_strdown(word, -1);
    return g_strv_contains(words, lower);
}

static bool take_variables(Cli *cli, const Flag **flags, char **environment, Error *err)
{
    for (; *flags; flags++) {
        const Flag *flag = *flags;
        const char *value = flag->variable ? g_environ_getenv(environment, flag->variable) : NULL;
        if (!value || *value == '\0' || flag_is_set(cli, flag->name))
            continue;
        if (flag->value)
            add_flag(cli, flag, value);
        else if (is_among(value, (const char *[]){"1", "true", "yes", "on", NULL}))
            add_flag(cli, flag, "");
        else if (!is_among(value, (const char *[]){"0", "false", "no", "off", NULL}))
            return error_set(err, ERROR_INVALID, "%s must be true or false", flag->variable);
    }
    return true;
}

static bool check_operands(const Cli *cli, Error *err)
{
    const char *usage = cli->command->operands ? cli->command->operands : "";
    g_auto(GStrv) names = g_strsplit(usage, " ", -1);
    size_t most = g_strv_length(names);
    size_t count = cli->operands.count;
    if (count < most && names[count][0] != '[')
        return error_set(err, ERROR_INVALID, "%s is missing: dlo %s %s", names[count],
                         cli->command->name, usage);
    if (count > most && !strstr(usage, "...") && !(cli->command->traits & COMMAND_QUERY))
        return error_set(err, ERROR_INVALID, "unexpected argument \"%s\"",
                         cli->operands.items[most]);
    return true;
}

static bool take_query(Cli *cli, Error *err)
{
    if (!(cli->command->traits & COMMAND_QUERY))
        return true;
    for (size_t i = 0; i < cli->operands.count; i++)
        if (!g_utf8_validate(cli->operands.items[i], -1, NULL))
            return error_set(err, ERROR_INVALID, "the query is not UTF-8");
    cli->query = query_from_operands(cli);
    return true;
}

bool arguments_parse(Cli *cli, const char *const *words, char **environment, Error *err)
{
    TextList rest = {0};
    for (; *words; words++)
        ARENA_APPEND(cli->arena, rest.items, rest.count, *words);
    cli->query = "";
    if (!take_command(cli, &rest, err))
        return false;
    const Flag **flags = command_flags(cli->arena, cli->command);
    if (!take_words(cli, flags, rest, err) || !take_variables(cli, flags, environment, err))
        return false;
    cli->json = flag_is_set(cli, "json");
    return flag_is_set(cli, "help") || (check_operands(cli, err) && take_query(cli, err));
}

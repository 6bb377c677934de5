/* cli/commands/letters/listing.c: limits, cursors, and the words for origins and states. */
#include "cli/commands/letters/listing.h"

#include "letter/field.h"

#include <string.h>

enum {
    PAGE_SIZE_MAX = 1000
};

bool letters_call(Cli *cli, const char *method, const void *request, Arena *arena,
                  void *response_out, Error *err)
{
    return client_call(cli, &dead_letter_service__descriptor, method, request, arena, response_out,
                       err);
}

bool listing_start(const Cli *cli, uint64_t default_limit, Listing *listing, Error *err)
{
    *listing = (Listing){.limit = default_limit, .token = ""};
    return flag_number(cli, "limit", G_MAXUINT32, &listing->limit, err);
}

int32_t listing_page_size(const Listing *listing)
{
    uint64_t wanted = listing->limit ? listing->limit - listing->shown + 1 : PAGE_SIZE_MAX;
    return (int32_t)MIN(wanted, PAGE_SIZE_MAX);
}

bool listing_admit(Listing *listing)
{
    listing->is_cut = listing->limit > 0 && listing->shown == listing->limit;
    listing->shown += !listing->is_cut;
    return !listing->is_cut;
}

bool listing_continue(const Cli *cli, Listing *listing, const char *next_page_token)
{
    listing->token = arena_strdup(cli->arena, next_page_token);
    /* Stop at the limit: scanning on, only to learn whether more match, could take long. */
    if (*next_page_token != '\0' && listing->limit > 0 && listing->shown == listing->limit)
        listing->is_cut = true;
    return *next_page_token != '\0' && !listing->is_cut;
}

void listing_add_months(const Cli *cli, Listing *listing, const char *const *months, size_t count)
{
    TextList *known = &listing->archived_months;
    for (size_t i = 0; i < count; i++) {
        size_t at = 0;
        while (at < known->count && !g_str_equal(known->items[at], months[i]))
            at++;
        if (at == known->count)
            ARENA_APPEND(cli->arena, known->items, known->count,
                         arena_strdup(cli->arena, months[i]));
    }
}

const char *unknown_text(Arena *arena, uint64_t count)
{
    bool is_one = count == 1;
    return arena_printf(arena,
                        "%s %s unknown: %s may match, but dlo could not decode %s. "
                        "is:undecoded finds %s, and `dlo show` says why",
                        count > 0 ? text_plural(arena, count, "letter") : "many letters",
                        is_one ? "is" : "are", is_one ? "it" : "they",
                        is_one ? "its body" : "their bodies", is_one ? "it" : "them");
}

void listing_finish(Cli *cli, const Listing *listing)
{
    if (listing->is_cut)
        output_line(cli->messages, "Stopped at the limit of %s; --limit 0 shows all.",
                    text_count(cli->arena, listing->limit));
    if (listing->unknown_count > 0 || listing->has_more_unknown)
        output_warning(
            cli->messages, "%s",
            unknown_text(cli->arena, listing->has_more_unknown ? 0 : listing->unknown_count));
    g_autoptr(GString) months = g_string_new(NULL);
    for (size_t i = 0; i < listing->archived_months.count; i++)
        g_string_append_printf(months, "%s%s", i ? ", " : "", listing->archived_months.items[i]);
    if (months->len > 0)
        output_warning(cli->messages, "archived months were not searched: %s", months->str);
}

const char *origin_text(Arena *arena, const Origin *origin)
{
    const char *broker = origin ? origin->broker : "";
    const char *queue = origin && *origin->queue != '\0' ? origin->queue : "(unknown)";
    return arena_printf(arena, "%s%s%s", broker, *broker != '\0' ? "/" : "", queue);
}

const char *reason_text(Arena *arena, Reason reason)
{
    return reason ? proto_enum_word(arena, &reason__descriptor, (int)reason) : "unknown";
}

enum {
    FAILURE_BYTES_SHOWN = 1000,
    FAILURE_COLUMNS_SHOWN = 200,
};

const char *failure_text(Arena *arena, const Failure *failure)
{
    if (!failure || (failure->type.len == 0 && failure->text.len == 0))
        return reason_text(arena, failure ? failure->reason : 0);
    const char *type = text_line(arena, bytes_slice(failure->type, 0, FAILURE_BYTES_SHOWN));
    const char *text = text_line(arena, bytes_slice(failure->text, 0, FAILURE_BYTES_SHOWN));
    const char *package_end = strrchr(type, '.');
    const char *line = arena_printf(arena, "%s%s%s", package_end ? package_end + 1 : type,
                                    *type != '\0' && *text != '\0' ? ": " : "", text);
    return text_fit(arena, line, FAILURE_COLUMNS_SHOWN);
}

const char *state_text(Arena *arena, const Letter *letter)
{
    return arena_printf(arena, "%s%s",
                        proto_enum_word(arena, &state__descriptor, (int)letter->state),
                        letter->confirmation ? ", succeeded"
                        : letter->doubt      ? ", doubtful"
                                             : "");
}

Style state_style(State state)
{
    switch (state) {
    case STATE__STATE_OPEN:
        return STYLE_YELLOW;
    case STATE__STATE_REPLAYED:
        return STYLE_GREEN;
    case STATE__STATE_DIED_AGAIN:
        return STYLE_RED;
    default:
        return STYLE_DIM;
    }
}

#define CASELESS_MATCH(pattern, text) g_regex_match_simple((pattern), (text), G_REGEX_CASELESS, 0)
#define TERM_NAME "[a-z-]+(\\.[^\\s:]+)?:(?!//)"

bool query_word_is_marked(const char *word)
{
    return CASELESS_MATCH("^-?(\"|" TERM_NAME "\\S|(header|label|key|body)\\.\")", word);
}

static bool may_have_lost_quotes(const char *word)
{
    return strpbrk(word, " \t") && !strchr(word, '"') &&
           !CASELESS_MATCH("\\s(-\\pL|" TERM_NAME "\\S)", word);
}

/* Where the part that needs quotes begins; NULL when the word is query text already. */
static const char *unquoted_part(const char *word)
{
    if (!may_have_lost_quotes(word))
        return NULL;
    const char *name = word + (*word == '-');
    bool is_field = field_prefix_size(name) > 0;
    if (is_field && CASELESS_MATCH("^[^\\s:]+:~", name))
        return strchr(word, ':') + 2;
    /* Quotes would turn a comparison or a wildcard into text that no letter has. */
    if (is_field && CASELESS_MATCH("^[^\\s:]+((:|\\s*)[<>=!]|:.*(\\*|\\.\\.))", name))
        return NULL;
    if (CASELESS_MATCH(is_field ? "^[^\\s:]+:" : "^(body|mentions):", name))
        return strchr(word, ':') + 1;
    if (CASELESS_MATCH("^" TERM_NAME "\\S", word))
        return NULL;
    return *word == '-' ? word + 1 : word;
}

static const char *with_quotes(Arena *arena, const char *word, const char *part)
{
    g_autoptr(GString) escaped = g_string_new(part);
    g_string_replace(escaped, "\\", "\\\\", 0);
    return arena_printf(arena, "%.*s\"%s\"", (int)(part - word), word, escaped->str);
}

/* For an argument that was read as a term and then words: says how to make it one value. */
static void tell_reading(Cli *cli, const char *word, const char *value)
{
    const char *words = value + strcspn(value, " \t");
    const char *first = words + strspn(words, " \t");
    if (words == value || *first == '\0')
        return;
    g_autofree char *other = g_shell_quote(with_quotes(cli->arena, word, value));
    const char *line =
        arena_printf(cli->arena,
                     "Read as the term %.*s and, apart from it, words to find in the failure: %s. "
                     "For one value with spaces, write %s",
                     (int)(words - word), word, first, other);
    output_line(cli->messages, "%s", text_line(cli->arena, bytes_of_string(line)));
}

/* Where the value begins in such as `queue:orders timeout`, which seldom means one name; or NULL.
 */
static const char *name_before_words(const char *word)
{
    if (!may_have_lost_quotes(word) ||
        !CASELESS_MATCH("^-?(broker|queue|consumer|type|code|message-id|correlation-id):", word))
        return NULL;
    const char *value = strchr(word, ':') + 1;
    return value + (*value == '~');
}

const char *query_from_operands(Cli *cli)
{
    g_autoptr(GString) query = g_string_new(NULL);
    for (size_t i = 0; i < cli->operands.count; i++) {
        const char *word = cli->operands.items[i];
        const char *part = unquoted_part(word);
        if (part && cli->operands.count > 1)
            word = with_quotes(cli->arena, word, part);
        else if (part && part > word + 1) /* A term's value, not a phrase. */
            tell_reading(cli, word, part);
        else if (*word == '-' && name_before_words(word))
            tell_reading(cli, word, name_before_words(word));
        g_string_append_printf(query, "%s%s", query->len > 0 ? " " : "", word);
    }
    return arena_strdup(cli->arena, query->str);
}

/* The command has its answer already, so a server that gives no hint fails nothing. */
static void suggest_queries(Cli *cli, bool in_archive)
{
    SuggestQueriesRequest request = SUGGEST_QUERIES_REQUEST__INIT;
    SuggestQueriesResponse *answer;
    Error ignored;
    request.query = cli->query;
    request.archive = in_archive;
    if (!letters_call(cli, "SuggestQueries", &request, cli->arena, &answer, &ignored) ||
        answer->n_suggestions == 0)
        return;
    output_line(cli->messages, "A word searches only the failure. Try:");
    for (size_t i = 0; i < answer->n_suggestions; i++) {
        const QuerySuggestion *suggestion = answer->suggestions[i];
        output_line(cli->messages, "  %s%s",
                    text_line(cli->arena, bytes_of_string(suggestion->query)),
                    suggestion->found ? "" : "  (may find nothing)");
    }
}

void query_hint_at_ids(Cli *cli)
{
    suggest_queries(cli, g_str_has_prefix(cli->command->name, "archive "));
    for (size_t i = 0; i < cli->operands.count; i++) {
        const char *word = cli->operands.items[i];
        if (*word != '-' && name_before_words(word))
            tell_reading(cli, word, name_before_words(word));
    }
}

/* search/suggest.c: tries each word of a query as a business key, an id and a mention. */
#include "search/search.h"

#include "archive/files.h"
#include "letter/query/syntax.h"
#include "letter/quotes.h"

enum {
    WORDS_MAX = 3
};

/* The one that reads every letter comes last, so that it takes only the time that is left. */
static const char *const term_names[] = {"id",    "cause",   "job", "message-id", "correlation-id",
                                         "trace", "mentions"};

static const char *query_with(Arena *arena, const Query *query, const Term *word, const char *name)
{
    const char *cursor = word->text;
    TermSyntax typed; /* The term's own value has lost its case. */
    Error ignored;
    bool is_read = query_read_term(arena, &cursor, &typed, &ignored);
    g_assert(is_read);
    const char *value = quote_if_needed(arena, bytes_to_text(arena, typed.values[0].text));
    g_autoptr(GString) text = g_string_new(NULL);
    for (const Term *term = query->terms; term < query_terms_end(query); term++) {
        g_string_append(text, text->len > 0 ? " " : "");
        if (term == word)
            g_string_append_printf(text, "%s:%s", name, value);
        else
            g_string_append(text, term->text);
    }
    return arena_strdup(arena, text->str);
}

static bool try_query(Reader *reader, const char *query, bool in_archive,
                      SuggestQueriesResponse *out, Error *err)
{
    g_autoptr(Arena) scratch = arena_new();
    Page page;
    Found found = {0};
    /* The word is no id, or the key is masked. */
    if (!page_open_search(reader, query, 1, "", &page, err))
        return err->code == ERROR_INVALID || err->code == ERROR_FORBIDDEN;
    page.search.may_skip_unknown = true;
    do {
        if (!(in_archive ? reader_search_archive : reader_search)(reader, &page.search, 1, SIZE_MAX,
                                                                  scratch, &found, err))
            return false;
    } while (found.count == 0 && !page.search.finished && reader_has_time(reader));
    if (found.count == 0 && page.search.finished)
        return true;
    QuerySuggestion *suggestion = PROTO_NEW(reader->arena, query_suggestion);
    suggestion->query = query;
    suggestion->found = found.count > 0;
    ARENA_APPEND(reader->arena, out->suggestions, out->n_suggestions, suggestion);
    return true;
}

static TextList names_to_try(Arena *arena, const BusinessKeys *keys)
{
    TextList names = {0};
    for (size_t i = 0; i < keys->count; i++)
        ARENA_APPEND(arena, names.items, names.count,
                     arena_printf(arena, "key.%s", quote_if_needed(arena, keys->items[i].name)));
    for (size_t i = 0; i < G_N_ELEMENTS(term_names); i++)
        ARENA_APPEND(arena, names.items, names.count, term_names[i]);
    return names;
}

bool search_suggest(Reader *reader, const SuggestQueriesRequest *request,
                    SuggestQueriesResponse *out, Error *err)
{
    Page page;
    if (!page_open_search(reader, request->query, 0, "", &page, err) ||
        !reader_connect(reader, err) ||
        (request->archive && !archive_require(&reader->archive, err)))
        return false;
    const Query *query = page.search.query;
    const Term *words[WORDS_MAX];
    size_t count = 0;
    for (const Term *term = query->terms; term < query_terms_end(query) && count < WORDS_MAX;
         term++)
        if (term->kind == TERM_TEXT && !term->negated && term->value_count == 1)
            words[count++] = term;
    TextList names = names_to_try(reader->arena, &reader->config->keys);
    for (size_t n = 0; n < names.count; n++)
        for (size_t w = 0; w < count; w++)
            if (!try_query(reader, query_with(reader->arena, query, words[w], names.items[n]),
                           request->archive, out, err))
                return false;
    return true;
}

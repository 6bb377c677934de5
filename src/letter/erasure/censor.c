/* letter/erasure/censor.c: texts, queries, timelines, notices and repairs, word by word. */
#include "letter/erasure/censor.h"

#include "letter/erasure/identifying.h"
#include "letter/query/fold.h"
#include "letter/query/syntax.h"
#include "json/value.h"

#include <string.h>

typedef struct {
    const Censor *censor;
    CensorScope scope;
    bool found;
    /* Only for a text that is to be rewritten: the text, and a flag for each byte that goes. */
    const uint8_t *text;
    uint8_t *removed;
} Finder;

static void look_at_word(Word word, void *context)
{
    Finder *finder = context;
    finder->found |= finder->censor->removes(word, finder->scope, finder->censor->context);
}

static void look_at_part(Bytes part, void *context)
{
    Finder *finder = context;
    if (!finder->censor->removes(word_of(part), finder->scope, finder->censor->context))
        return;
    finder->found = true;
    if (finder->removed)
        memset(finder->removed + (part.data - finder->text), true, part.len);
}

static void look_at_plain_part(Bytes part, void *context)
{
    Finder *finder = context;
    if (!finder->censor->removes(word_of_plain(part), finder->scope, finder->censor->context))
        return;
    finder->found = true;
    /* Of "refund for Ann", where "Ann" has gone, the rest names nobody. */
    uint8_t *removed = finder->removed + (part.data - finder->text);
    if (!memchr(part.data, ' ', part.len) || !memchr(removed, true, part.len))
        memset(removed, true, part.len);
}

static void look_at_text(Bytes text, Finder *finder)
{
    text_split(text, look_at_part, finder);
    text_phrases(text, look_at_part, finder);
}

const char *censor_text(const Censor *censor, CensorScope scope, Arena *arena, const char *text)
{
    Bytes bytes = bytes_of_string(text);
    g_autofree uint8_t *removed = g_malloc0(bytes.len + 1);
    Finder finder = {censor, scope, .text = bytes.data, .removed = removed};
    look_at_text(bytes, &finder);
    if (scope == CENSOR_DERIVED)
        text_split(bytes, look_at_plain_part, &finder);
    if (!finder.found)
        return text;
    char *kept = ARENA_NEW(arena, char, bytes.len + 1);
    for (size_t i = 0, size = 0; i < bytes.len; i++) {
        if (!removed[i])
            kept[size++] = text[i];
        else if (i == 0 || !removed[i - 1])
            kept[size++] = '?';
    }
    return kept;
}

/* Steps through the terms of any text. One that cannot be read is taken for a bare word. */
static bool next_term(Arena *arena, const char **cursor, TermSyntax *term)
{
    Error ignored;
    *cursor = query_skip_space(*cursor);
    if (**cursor == '\0')
        return false;
    if (!query_read_term(arena, cursor, term, &ignored)) {
        term->name = NULL;
        term->value_count = 1;
        term->values = ARENA_NEW(arena, ValueSyntax, 1);
        term->values->start = term->start + term->negated;
        term->values->text = bytes_of(term->start, (size_t)(term->end - term->start));
    }
    return true;
}

static bool is_named(const TermSyntax *term, const char *const *names)
{
    g_autofree char *name = g_ascii_strdown(term->name, -1);
    return g_strv_contains(names, name);
}

static bool seeks_fragments(const TermSyntax *term)
{
    return !term->name || is_named(term, (const char *const[]){"body", "mentions", NULL});
}

/* As word_of_field takes it. NULL for a term about a letter's handling, such as its state. */
static const char *field_of(Arena *arena, const TermSyntax *term, const BusinessKeys *keys)
{
    Field field;
    Error ignored;
    if (seeks_fragments(term))
        return "";
    if (field_parse_unquoted(arena, term->name, keys, &field, &ignored))
        return field.text;
    /* The dot is that of a key which the config no longer has. */
    bool is_id =
        is_named(term, (const char *const[]){"message-id", "correlation-id", "trace", NULL});
    return is_id || strchr(term->name, '.') ? term->name : NULL;
}

static Word word_of_value(Arena *arena, const char *field, Bytes value)
{
    return *field ? word_of_field(field, value) : word_of_fragment(query_fold(arena, value));
}

static bool is_pattern(const ValueSyntax *value)
{
    return *value->start == '~';
}

/* Visits the texts between a pattern's stars, folded. */
static void pattern_split(Arena *arena, const ValueSyntax *value, TextVisit *visit, void *context)
{
    Bytes text = query_fold(arena, value->text);
    for (size_t start = bytes_has_prefix(text, "~"), end; start < text.len; start = end + 1) {
        for (end = start; end < text.len && text.data[end] != '*';)
            end++;
        visit(bytes_slice(text, start, end), context);
    }
}

static void look_at_fragment(Bytes folded, void *finder)
{
    look_at_word(word_of_fragment(folded), finder);
}

static bool term_quotes(const Censor *censor, Arena *arena, const TermSyntax *term)
{
    const char *field = field_of(arena, term, censor->keys);
    bool is_of_error = !field && is_named(term, (const char *const[]){"type", "code", NULL});
    Finder finder = {censor, is_of_error ? CENSOR_DERIVED : CENSOR_FREE_TEXT, .found = false};
    for (size_t i = 0; (field || is_of_error) && i < term->value_count; i++) {
        look_at_text(term->values[i].text, &finder);
        if (is_pattern(&term->values[i]))
            pattern_split(arena, &term->values[i], look_at_fragment, &finder);
        if (field)
            look_at_word(word_of_value(arena, field, term->values[i].text), &finder);
    }
    return finder.found;
}

/* Without a censor, every term loses its values. */
static const char *rewrite_query(const Censor *censor, Arena *arena, const char *query)
{
    g_autoptr(Arena) scratch = arena_new();
    g_autoptr(GString) kept = g_string_new(NULL);
    const char *copied = query;
    TermSyntax term;
    for (const char *cursor = query; next_term(scratch, &cursor, &term);) {
        if (term.value_count == 0 || (censor && !term_quotes(censor, scratch, &term)))
            continue;
        g_string_append_len(kept, copied, term.values->start - copied);
        g_string_append_c(kept, '?');
        copied = term.end;
    }
    g_string_append(kept, copied);
    return g_str_equal(kept->str, query) ? query : arena_strdup(arena, kept->str);
}

const char *censor_query(const Censor *censor, Arena *arena, const char *query)
{
    return rewrite_query(censor, arena, query);
}

const char *query_without_values(Arena *arena, const char *query)
{
    return rewrite_query(NULL, arena, query);
}

typedef struct {
    Arena *arena;
    Fragments *fragments;
} FragmentList;

static void add_fragment(Bytes folded, void *context)
{
    const FragmentList *list = context;
    ARENA_APPEND(list->arena, list->fragments->items, list->fragments->count, folded);
}

/* A search for `weekend` or for 250 names nobody, whoever's letter it finds. */
static bool is_ordinary(Bytes text)
{
    bool is_number = true;
    for (size_t i = 0; i < text.len; i++)
        is_number &= g_ascii_isdigit(text.data[i]);
    return is_number ? !value_identifies(text)
                     : text_is_prose(text) && !memchr(text.data, ' ', text.len);
}

void query_add_fragments(Arena *arena, const char *query, Fragments *fragments)
{
    g_autoptr(Arena) scratch = arena_new();
    FragmentList list = {arena, fragments};
    TermSyntax term;
    for (const char *cursor = query; next_term(scratch, &cursor, &term);) {
        for (size_t i = 0; i < term.value_count; i++) {
            const ValueSyntax *value = &term.values[i];
            if (is_pattern(value))
                pattern_split(arena, value, add_fragment, &list);
            if (seeks_fragments(&term) && !is_ordinary(value->text))
                add_fragment(query_fold(arena, value->text), &list);
        }
    }
}

static void add_named_value(Bytes value, void *words)
{
    Word word = word_of(value);
    g_array_append_val(words, word);
}

static void add_named_part(Bytes part, void *words)
{
    if (part_identifies(part))
        add_named_value(part, words);
}

/* An erasure of `timeout` must not take that word out of every note. */
static bool names_customer(const TermSyntax *term, const ValueSyntax *value)
{
    return !is_pattern(value) &&
           (!text_is_prose(value->text) || (term->name && g_str_has_prefix(term->name, "key.")));
}

void query_add_words(const char *query, const BusinessKeys *keys, GArray *words)
{
    g_autoptr(Arena) arena = arena_new();
    TermSyntax term;
    for (const char *cursor = query; next_term(arena, &cursor, &term);) {
        const char *field = term.negated ? NULL : field_of(arena, &term, keys);
        for (size_t i = 0; field && i < term.value_count; i++) {
            Bytes value = term.values[i].text;
            Word word = word_of_value(arena, field, value);
            g_array_append_val(words, word);
            if (strchr("<>", *term.values[i].start))
                continue;
            text_split(value, add_named_part, words);
            if (names_customer(&term, &term.values[i]))
                text_whole(value, add_named_value, words);
        }
    }
}

static bool censor_in_place(const Censor *censor, CensorScope scope, Arena *arena,
                            const char **text)
{
    const char *before = *text;
    *text = censor_text(censor, scope, arena, before);
    return *text != before;
}

bool censor_timeline_entry(const Censor *censor, Arena *arena, TimelineEntry *entry)
{
    Finder finder = {censor, CENSOR_DERIVED, .found = false};
    message_words(NULL, entry->sent_message,
                  &(WordSink){.add = look_at_word, .context = &finder, .skips_plain = true});
    bool changed = censor_in_place(censor, CENSOR_FREE_TEXT, arena, &entry->note);
    changed |= censor_in_place(censor, CENSOR_FREE_TEXT, arena, &entry->detail);
    if (finder.found) {
        entry->sent_message = NULL;
        entry->detail = arena_printf(arena, "%s%sthe repaired message was erased", entry->detail,
                                     *entry->detail ? "; " : "");
    }
    return changed || finder.found;
}

bool censor_notice(const Censor *censor, Arena *arena, Notice *notice)
{
    bool changed = censor_in_place(censor, CENSOR_DERIVED, arena, &notice->title);
    changed |= censor_in_place(censor, CENSOR_DERIVED, arena, &notice->text);
    for (size_t i = 0; i < notice->n_causes; i++) {
        Cause *cause = notice->causes[i];
        const char **texts[] = {&cause->title, &cause->type, &cause->code, &cause->frame};
        for (size_t k = 0; k < G_N_ELEMENTS(texts); k++)
            changed |= censor_in_place(censor, CENSOR_DERIVED, arena, texts[k]);
    }
    return changed;
}

/* A value that is tested for is known by its place too, however short it is. */
static void look_at_operation(Arena *arena, JsonValue operation, const WordSink *sink)
{
    bool is_test = false;
    Bytes path = {0};
    JsonValue value = BYTES("");
    for (JsonMember member = {0}; json_next_member(operation, &member) && member.name.len > 0;) {
        is_test |= json_string_is(member.name, BYTES("op")) && bytes_is(member.value, "\"test\"");
        if (json_string_is(member.name, BYTES("path")))
            path = json_text(arena, member.value);
        if (json_string_is(member.name, BYTES("value")))
            value = member.value;
    }
    body_words(is_test ? arena_printf(arena, "body.%.*s", BYTES_FORMAT(path)) : "patch", value,
               sink);
}

bool censor_finds_in_repair(const Censor *censor, const Repair *repair)
{
    g_autoptr(Arena) arena = arena_new();
    Finder finder = {censor, CENSOR_DERIVED, .found = false};
    WordSink sink = {.add = look_at_word, .context = &finder, .skips_plain = true};
    JsonValue patch;
    if (repair->body_value_case == REPAIR__BODY_VALUE_BODY)
        body_words("body.", repair->body, &sink);
    for (size_t i = 0; i < repair->n_set_headers; i++)
        look_at_text(bytes_of_string(repair->set_headers[i]->text), &finder);
    if (json_scan(bytes_of_string(repair->patch), &patch) && json_has_members(patch))
        for (JsonMember member = {0}; json_next_member(patch, &member);)
            if (json_has_members(member.value))
                look_at_operation(arena, member.value, &sink);
    return finder.found;
}

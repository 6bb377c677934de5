/* letter/query/query.c: the table of terms, and the meaning of each one's values. */
#include "letter/query/query.h"

#include "base/clock.h"
#include "base/text/nearest.h"
#include "dlo/v1/replay_service.pb-c.h"
#include "letter/query/fold.h"
#include "letter/query/operators.h"

#include <string.h>

#define WIDE_COLON "："
#define HAS_TYPE "has-"

enum {
    CAUSE_ID_DIGITS = 16,
    TERM_SHOWN_MAX = 80
};

typedef struct {
    Arena *arena;
    const BusinessKeys *keys;
    int64_t now_us;
} Parser;

/* Fills in what `value->text` means. */
typedef bool ValueParser(const Parser *parser, TermValue *value, Error *err);

static const char *text_of(const TermValue *value)
{
    return (const char *)value->text.data;
}

static bool parse_id(const Parser *parser G_GNUC_UNUSED, TermValue *value, Error *err)
{
    return id_parse(text_of(value), &value->id, err);
}

static bool parse_words(const Parser *parser, TermValue *value, Error *err)
{
    value->text = query_fold(parser->arena, value->text);
    return value->text.len > 0 || error_set(err, ERROR_INVALID, "there is nothing to look for");
}

static bool parse_bytes(const Parser *parser G_GNUC_UNUSED, TermValue *value, Error *err)
{
    return value->text.len > 0 || error_set(err, ERROR_INVALID, "there is nothing to look for");
}

static bool parse_cause(const Parser *parser, TermValue *value, Error *err)
{
    if (value->text.len != CAUSE_ID_DIGITS ||
        strspn(text_of(value), "0123456789abcdefABCDEF") != CAUSE_ID_DIGITS)
        return error_set(err, ERROR_INVALID, "a cause's id is %d hex digits: see dlo causes",
                         CAUSE_ID_DIGITS);
    return parse_words(parser, value, err);
}

/* Takes delivery_limit, delivery-limit and REASON_DELIVERY_LIMIT alike. */
static bool parse_enum(const Parser *parser, const ProtobufCEnumDescriptor *type, unsigned first,
                       const char *what, TermValue *value, Error *err)
{
    char *typed = g_strdelimit(arena_strdup(parser->arena, text_of(value)), "- ", '_');
    const char **words = ARENA_NEW(parser->arena, const char *, type->n_values + 1);
    for (unsigned i = first; i < type->n_values; i++) {
        words[i] = proto_enum_word(parser->arena, type, type->values[i].value);
        if (g_ascii_strcasecmp(typed, words[i]) == 0 ||
            g_ascii_strcasecmp(typed, type->values[i].name) == 0) {
            value->number = type->values[i].value;
            return true;
        }
    }
    return error_set(err, ERROR_INVALID, "unknown %s; %s", what,
                     nearest_advice(parser->arena, typed, words + first));
}

static bool parse_reason(const Parser *parser, TermValue *value, Error *err)
{
    return parse_enum(parser, &reason__descriptor, 0, "reason", value, err);
}

static bool parse_state(const Parser *parser, TermValue *value, Error *err)
{
    return parse_enum(parser, &state__descriptor, 1, "state", value, err);
}

/* JOB, or JOB/LINE. */
static bool parse_plan(const Parser *parser, TermValue *value, Error *err)
{
    const char *text = text_of(value);
    size_t size = strcspn(text, "/");
    if (!id_parse(arena_copy(parser->arena, text, size), &value->id, err))
        return false;
    if (text[size] == '\0')
        return true;
    TermValue line = {.text = bytes_of_string(text + size + 1)};
    if (!parse_enum(parser, &balance_kind__descriptor, 1, "line of a balance", &line, err))
        return false;
    value->number = line.number;
    return true;
}

static bool parse_is(const Parser *parser G_GNUC_UNUSED, TermValue *value, Error *err)
{
    static const char *const qualities[] = {
        [IS_DOUBTFUL] = "doubtful", [IS_UNDECODED] = "undecoded", [IS_SUCCEEDED] = "succeeded"};
    for (value->number = 0; value->number < (int64_t)G_N_ELEMENTS(qualities); value->number++)
        if (g_ascii_strcasecmp(text_of(value), qualities[value->number]) == 0)
            return true;
    return error_set(err, ERROR_INVALID,
                     "write is:doubtful, is:succeeded or is:undecoded, or for a state, state:open");
}

static bool read_count(const char *text, int64_t *count)
{
    return g_ascii_isdigit(*text) && g_ascii_string_to_signed(text, 10, 0, UINT32_MAX, count, NULL);
}

static bool parse_replays(const Parser *parser, TermValue *value, Error *err)
{
    char *text = arena_strdup(parser->arena, text_of(value));
    char *dots = strstr(text, "..");
    bool valid = false;
    if (dots) {
        *dots = '\0';
        valid = read_count(text, &value->number) && read_count(dots + 2, &value->most_replays) &&
                value->number <= value->most_replays;
    } else {
        bool above = text[0] == '>';
        bool below = text[0] == '<';
        bool or_equal = text[above || below] == '=';
        int64_t count = 0;
        valid = read_count(text + (above || below) + or_equal, &count);
        value->number = below ? 0 : count + (above && !or_equal);
        value->most_replays = above ? UINT32_MAX : count - (below && !or_equal);
    }
    return valid || error_set(err, ERROR_INVALID, "write a count: 2, >2, >=2, <2, <=2 or 1..3");
}

static bool parse_moment(const Parser *parser, TermValue *value, Error *err)
{
    return moment_parse(text_of(value), parser->now_us, &value->number, err);
}

static bool parse_partition(const Parser *parser G_GNUC_UNUSED, TermValue *value, Error *err)
{
    int64_t number = 0;
    if (value->form == VALUE_NUMBERS)
        return true;
    if (value->form != VALUE_PLAIN || !read_count(text_of(value), &number))
        return error_set(err, ERROR_INVALID, "write a partition's number: 2, >2 or 1..3");
    value->form = VALUE_NUMBERS;
    value->least = (Bound){.given = true, .inclusive = true};
    number_parse(value->text, &value->least.number);
    value->most = value->least;
    return true;
}

static bool parse_has(const Parser *parser, TermValue *value, Error *err)
{
    if (!field_parse_unquoted(parser->arena, text_of(value), parser->keys, &value->field, err))
        return false;
    return !value->json_type || (value->field.kind == FIELD_BODY && !value->field.key) ||
           error_set(err, ERROR_INVALID, "only body./json/pointer has such a type");
}

/* The type in a name such as has-string, or JSON_TYPE_ANY. */
static JsonType json_type_named(const char *name)
{
    if (!name || g_ascii_strncasecmp(name, HAS_TYPE, strlen(HAS_TYPE)) != 0)
        return JSON_TYPE_ANY;
    for (JsonType type = JSON_TYPE_STRING; type <= JSON_TYPE_NULL; type++)
        if (g_ascii_strcasecmp(name + strlen(HAS_TYPE), json_type_name(type)) == 0)
            return type;
    return JSON_TYPE_ANY;
}

typedef struct {
    const char *name; /* NULL for words, and for the terms that a field names. */
    ValueParser *parse;
    unsigned operators;
    bool any_bytes; /* A value may hold NUL and bytes that are not UTF-8. */
} TermType;

enum {
    OF_NAME = OPERATORS_TEXT | OPERATORS_STAR | OPERATORS_PATTERNS,
    OF_ID = OPERATORS_TEXT | OPERATORS_PATTERNS,
    OF_FIELD = OPERATORS_TEXT | OPERATORS_PATTERNS | OPERATORS_NUMBERS,
    OF_PART = OPERATORS_TEXT | OPERATORS_PART,
};

static const TermType types[] = {
    [TERM_ID] = {"id", parse_id, OPERATORS_OWN, false},
    [TERM_CAUSE] = {"cause", parse_cause, OPERATORS_OWN, false},
    [TERM_JOB] = {"job", parse_id, OPERATORS_OWN, false},
    [TERM_PLAN] = {"plan", parse_plan, OPERATORS_OWN, false},
    [TERM_BROKER] = {"broker", NULL, OF_NAME, false},
    [TERM_QUEUE] = {"queue", NULL, OF_NAME, false},
    [TERM_CONSUMER] = {"consumer", NULL, OF_NAME, true},
    [TERM_PARTITION] = {"partition", parse_partition, OPERATORS_NUMBERS, false},
    [TERM_REASON] = {"reason", parse_reason, OPERATORS_OWN, false},
    [TERM_STATE] = {"state", parse_state, OPERATORS_OWN, false},
    [TERM_REPLAYS] = {"replays", parse_replays, OPERATORS_OWN, false},
    [TERM_IS] = {"is", parse_is, OPERATORS_OWN, false},
    [TERM_SINCE] = {"since", parse_moment, OPERATORS_OWN, false},
    [TERM_UNTIL] = {"until", parse_moment, OPERATORS_OWN, false},
    [TERM_RECEIVED_SINCE] = {"received-since", parse_moment, OPERATORS_OWN, false},
    [TERM_RECEIVED_UNTIL] = {"received-until", parse_moment, OPERATORS_OWN, false},
    [TERM_TYPE] = {"type", NULL, OF_NAME, true},
    [TERM_CODE] = {"code", NULL, OF_NAME | OPERATORS_NUMBERS, true},
    [TERM_MESSAGE_ID] = {"message-id", NULL, OF_ID, true},
    [TERM_CORRELATION_ID] = {"correlation-id", NULL, OF_ID, true},
    [TERM_TRACE] = {"trace", parse_words, OPERATORS_TEXT, false},
    [TERM_KEY] = {NULL, NULL, OF_FIELD, true},
    [TERM_LABEL] = {NULL, NULL, OF_FIELD, false},
    [TERM_HEADER] = {NULL, NULL, OF_FIELD, true},
    [TERM_BODY_POINTER] = {NULL, NULL, OF_FIELD, true},
    [TERM_HAS] = {"has", parse_has, OPERATORS_OWN, false},
    [TERM_BODY] = {"body", parse_bytes, OF_PART, true},
    [TERM_MENTIONS] = {"mentions", parse_words, OF_PART, true},
    [TERM_TEXT] = {NULL, parse_words, OF_PART, true},
};

/* TERM_TEXT when no term has that name. */
static TermKind kind_named(const char *name)
{
    for (TermKind kind = 0; kind < TERM_TEXT; kind++)
        if (types[kind].name && g_ascii_strcasecmp(name, types[kind].name) == 0)
            return kind;
    return json_type_named(name) ? TERM_HAS : TERM_TEXT;
}

static TermKind kind_of_field(const Field *field)
{
    static const TermKind kinds[] = {
        [FIELD_HEADER] = TERM_HEADER, [FIELD_LABEL] = TERM_LABEL, [FIELD_BODY] = TERM_BODY_POINTER};
    return field->key ? TERM_KEY : kinds[field->kind];
}

static bool refuse_unknown(Arena *arena, const char *name, Error *err)
{
    /* A time has colons too, and what comes before the first is taken for a name. */
    if (g_regex_match_simple("^([0-9]{4}-[0-9]{2}-[0-9]{2}T)?[0-9]{1,2}$", name, G_REGEX_RAW, 0))
        return error_set(err, ERROR_INVALID,
                         "a time follows since: or until: and has no space, as in "
                         "since:2026-11-01T18:00:00Z; to look for text, put it in double quotes");
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(0, NULL, true);
    for (TermKind kind = 0; kind < TERM_TEXT; kind++)
        if (types[kind].name)
            g_ptr_array_add(names, (char *)types[kind].name);
    for (JsonType type = JSON_TYPE_STRING; type <= JSON_TYPE_NULL; type++)
        g_ptr_array_add(names, arena_printf(arena, HAS_TYPE "%s", json_type_name(type)));
    for (const char *const *prefix = field_prefixes; *prefix; prefix++)
        g_ptr_array_add(names, (char *)*prefix);
    /* What follows the first dot is the user's. */
    size_t size = strcspn(name, ".");
    const char *own = arena_copy(arena, name, size + (name[size] == '.'));
    const char *nearest = nearest_name(own, (const char *const *)names->pdata);
    if (nearest)
        return error_set(err, ERROR_INVALID, "unknown term; did you mean \"%s%s:\"?", nearest,
                         g_str_has_suffix(nearest, ".") ? "NAME" : "");
    return error_set(err, ERROR_INVALID,
                     "unknown term; to look for text with a colon, put it in double quotes");
}

static bool is_field(const Parser *parser, const char *text)
{
    Field field;
    Error ignored;
    return field_parse_unquoted(parser->arena, text, parser->keys, &field, &ignored);
}

/* Whether a colon after the first `size` bytes would make a term of them. */
static bool starts_as_term(const Parser *parser, const char *text, size_t size)
{
    const char *name = arena_copy(parser->arena, text, size);
    return text[size] != '\0' && (kind_named(name) != TERM_TEXT || field_prefix_size(name) > 0);
}

/* Refuses the words that were surely not meant as text, and would quietly match other letters. */
static bool check_bare_word(const Parser *parser, Bytes word, Error *err)
{
    const char *text = (const char *)word.data;
    const char *colon = strstr(text, WIDE_COLON);
    if (colon && starts_as_term(parser, text, (size_t)(colon - text)))
        return error_set(err, ERROR_INVALID, "the colon is a full-width one; write \":\"");
    if (query_is_operator(word))
        return error_set(err, ERROR_INVALID,
                         "every term must hold; write a,b for either and -term for not, or put "
                         "the word in quotes to look for it");
    if (starts_as_term(parser, text, MIN(operators_find(text), strcspn(text, "~"))) ||
        is_field(parser, text))
        return error_set(err, ERROR_INVALID,
                         "a colon must follow the name, as in queue:orders or body./amount:>500; "
                         "to look for the word, put it in double quotes");
    return true;
}

/* In header.url=http://a or header.x-*:1 the name has swallowed an operator. */
static bool check_bare_field(const char *text, Error *err)
{
    if (strchr(text, '*'))
        return error_set(err, ERROR_INVALID,
                         "a field's name is not a pattern; if it has a *, put it in quotes, as in "
                         "header.\"a*\"");
    return text[operators_find(text)] == '\0' ||
           error_set(err, ERROR_INVALID,
                     "a colon must follow the name, as in body./amount:>500; if the name has such "
                     "a sign, put it in quotes, as in header.\"a=b\"");
}

static bool parse_name(const Parser *parser, const TermSyntax *syntax, Term *term, Field *field,
                       Error *err)
{
    const char *name = syntax->name;
    term->kind = name ? kind_named(name) : TERM_TEXT;
    if (!name)
        return true;
    if (field_prefix_size(name) > 0) {
        if ((!syntax->name_quoted && !check_bare_field(name, err)) ||
            !field_parse_unquoted(parser->arena, name, parser->keys, field, err))
            return false;
        term->kind = kind_of_field(field);
        term->name = name + field_prefix_size(name);
    }
    if (term->kind == TERM_TEXT)
        return refuse_unknown(parser->arena, name, err);
    /* A shell takes the >500 of body./amount:>500 for the name of a file. */
    bool compares = term->kind == TERM_REPLAYS || types[term->kind].operators & OPERATORS_NUMBERS;
    return syntax->value_count > 0 ||
           error_set(err, ERROR_INVALID, "a value must follow the colon, without a space%s",
                     compares ? "; in a shell, put a query with < or > in single quotes" : "");
}

static bool read_value(const Parser *parser, const TermSyntax *syntax, size_t index, TermKind kind,
                       TermValue *value, Error *err)
{
    const ValueSyntax *typed = &syntax->values[index];
    if (!typed->quoted && kind == TERM_TEXT && !check_bare_word(parser, typed->text, err))
        return false;
    if (!typed->quoted && kind == TERM_HAS &&
        !check_bare_field((const char *)typed->text.data, err))
        return false;
    return operators_read(parser->arena, syntax, index, types[kind].operators, value, err);
}

static bool parse_term(const Parser *parser, const char **cursor, Term *term, Error *err)
{
    TermSyntax syntax;
    Field field = {0};
    if (!query_read_term(parser->arena, cursor, &syntax, err) ||
        !parse_name(parser, &syntax, term, &field, err))
        return false;
    const TermType *type = &types[term->kind];
    term->negated = syntax.negated;
    term->value_count = syntax.value_count;
    term->values = ARENA_NEW(parser->arena, TermValue, syntax.value_count);
    for (size_t i = 0; i < syntax.value_count; i++) {
        TermValue *value = &term->values[i];
        *value = (TermValue){.text = syntax.values[i].text,
                             .json_type = json_type_named(syntax.name),
                             .field = field};
        if (!read_value(parser, &syntax, i, term->kind, value, err))
            return false;
        if (!type->any_bytes && !g_utf8_validate_len(text_of(value), value->text.len, NULL))
            return error_set(err, ERROR_INVALID, "this term's value must be UTF-8 without NUL");
        if (type->parse && !type->parse(parser, value, err))
            return false;
    }
    return true;
}

static bool point_at(const char *query, const char *start, const char *end, Error *err)
{
    int size = (int)MIN(end - start, TERM_SHOWN_MAX);
    char shown[TERM_SHOWN_MAX + 1] = "";
    for (int i = 0; i < size; i++)
        shown[i] = g_ascii_iscntrl(start[i]) ? ' ' : start[i];
    return error_wrap(err, "`%s%s` at column %ld of the query", shown,
                      size < end - start ? "..." : "", g_utf8_pointer_to_offset(query, start) + 1);
}

bool query_parse(Arena *arena, const char *text, const BusinessKeys *keys, int64_t now_us,
                 Query **out, Error *err)
{
    if (strnlen(text, QUERY_BYTES_MAX + 1) > QUERY_BYTES_MAX)
        return error_set(err, ERROR_TOO_LARGE, "the query is longer than the limit of %d bytes",
                         QUERY_BYTES_MAX);
    if (!g_utf8_validate(text, -1, NULL))
        return error_set(err, ERROR_INVALID,
                         "the query is not UTF-8; write other bytes in quotes, as \"\\xff\"");
    Parser parser = {arena, keys, now_us};
    Query *query = ARENA_NEW(arena, Query, 1);
    *query = (Query){.text = arena_strdup(arena, text), .keys = keys};
    for (const char *at = query_skip_space(text); *at != '\0'; at = query_skip_space(at)) {
        const char *start = at;
        Term term = {0};
        if (!parse_term(&parser, &at, &term, err))
            return point_at(text, start, at, err);
        term.text = arena_copy(arena, start, (size_t)(at - start));
        ARENA_APPEND(arena, query->terms, query->term_count, term);
    }
    *out = query;
    return true;
}

bool term_is_time(const Term *term)
{
    return term->kind == TERM_SINCE || term->kind == TERM_UNTIL ||
           term->kind == TERM_RECEIVED_SINCE || term->kind == TERM_RECEIVED_UNTIL;
}

bool term_is_plain(const Term *term)
{
    for (size_t i = 0; i < term->value_count; i++)
        if (term->values[i].form != VALUE_PLAIN)
            return false;
    return true;
}

bool term_reads_body(const Term *term)
{
    for (const TermValue *value = term->values; value < term->values + term->value_count; value++)
        if (term->kind == TERM_IS ? value->number == IS_UNDECODED : value->field.kind == FIELD_BODY)
            return true;
    return term->kind == TERM_BODY || term->kind == TERM_MENTIONS;
}

bool query_refuse_plan(const Query *query, const char *where, Error *err)
{
    for (const Term *term = query->terms; term != query_terms_end(query); term++)
        if (term->kind == TERM_PLAN)
            return error_set(
                err, ERROR_INVALID,
                "%.100s cannot be used %s: only a search of the store can follow a job", term->text,
                where);
    return true;
}

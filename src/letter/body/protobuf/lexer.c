/* letter/body/protobuf/lexer.c: words, numbers, strings and symbols, between spaces and comments.
 */
#include "letter/body/protobuf/lexer.h"

#include "json/scan.h"

#include <inttypes.h>
#include <string.h>

void protobuf_lexer_stop(ProtobufLexer *lexer)
{
    lexer->has_failed = true;
    lexer->kind = TOKEN_END;
    lexer->token = lexer->rest = BYTES("");
}

void protobuf_lexer_miss(ProtobufLexer *lexer, const char *what)
{
    if (!lexer->has_failed)
        error_set(lexer->err, ERROR_INVALID, "expected %s", what);
    protobuf_lexer_stop(lexer);
}

static Bytes advance(ProtobufLexer *lexer, size_t size)
{
    Bytes passed = bytes_slice(lexer->rest, 0, size);
    lexer->rest = bytes_slice(lexer->rest, size, lexer->rest.len);
    for (size_t i = 0; i < passed.len; i++)
        lexer->line += passed.data[i] == '\n';
    return passed;
}

/* The size of a comment up to and with `end`, or 0. */
static size_t comment_size(Bytes rest, const char *end)
{
    const uint8_t *found = memmem(rest.data + 2, rest.len - 2, end, strlen(end));
    return found ? (size_t)(found - rest.data) + strlen(end) : 0;
}

static void skip_blanks(ProtobufLexer *lexer)
{
    while (lexer->rest.len > 0) {
        size_t size = 1;
        if (bytes_has_prefix(lexer->rest, "//")) {
            size = comment_size(lexer->rest, "\n");
            size = size > 0 ? size : lexer->rest.len;
        } else if (bytes_has_prefix(lexer->rest, "/*")) {
            size = comment_size(lexer->rest, "*/");
            if (size == 0)
                protobuf_lexer_miss(lexer, "the end of this comment");
        } else if (!g_ascii_isspace(lexer->rest.data[0]) && lexer->rest.data[0] != '\v') {
            return;
        }
        advance(lexer, size);
    }
}

static bool is_in_word(uint8_t byte)
{
    return g_ascii_isalnum(byte) || byte == '_';
}

/* 0 when its line ends first. */
static size_t string_size(Bytes rest)
{
    for (size_t i = 1; i < rest.len && rest.data[i] != '\n'; i++) {
        if (rest.data[i] == rest.data[0])
            return i + 1;
        i += rest.data[i] == '\\';
    }
    return 0;
}

/* A real number falls into several tokens, which does no harm: only options have them. */
Bytes protobuf_lexer_next(ProtobufLexer *lexer)
{
    Bytes passed = lexer->token;
    skip_blanks(lexer);
    Bytes rest = lexer->rest;
    size_t size = 1;
    if (rest.len == 0) {
        lexer->kind = TOKEN_END;
    } else if (is_in_word(rest.data[0])) {
        lexer->kind = g_ascii_isdigit(rest.data[0]) ? TOKEN_NUMBER : TOKEN_WORD;
        while (size < rest.len && is_in_word(rest.data[size]))
            size++;
    } else if (rest.data[0] == '"' || rest.data[0] == '\'') {
        lexer->kind = TOKEN_STRING;
        size = string_size(rest);
        if (size == 0)
            protobuf_lexer_miss(lexer, "the end of this string");
    } else {
        lexer->kind = TOKEN_SYMBOL;
    }
    lexer->token = advance(lexer, size);
    return passed;
}

ProtobufLexer protobuf_lexer_of(Bytes text, Error *err)
{
    ProtobufLexer lexer = {.line = 1, .rest = json_without_bom(text), .err = err};
    protobuf_lexer_next(&lexer);
    return lexer;
}

bool protobuf_lexer_precedes(const ProtobufLexer *lexer, const char *text)
{
    ProtobufLexer ahead = *lexer;
    protobuf_lexer_next(&ahead);
    return bytes_is(ahead.token, text);
}

bool protobuf_lexer_take(ProtobufLexer *lexer, const char *text)
{
    if (!bytes_is(lexer->token, text))
        return false;
    protobuf_lexer_next(lexer);
    return true;
}

void protobuf_lexer_expect(ProtobufLexer *lexer, const char *text)
{
    if (protobuf_lexer_take(lexer, text))
        return;
    g_autofree char *quoted = g_strdup_printf("\"%s\"", text);
    protobuf_lexer_miss(lexer, quoted);
}

static Bytes take_kind(ProtobufLexer *lexer, TokenKind kind, const char *what)
{
    if (lexer->kind != kind)
        protobuf_lexer_miss(lexer, what);
    return protobuf_lexer_next(lexer);
}

const char *protobuf_lexer_word(ProtobufLexer *lexer, Arena *arena)
{
    return bytes_to_text(arena, take_kind(lexer, TOKEN_WORD, "a name"));
}

const char *protobuf_lexer_dotted(ProtobufLexer *lexer, Arena *arena)
{
    g_autoptr(GString) name = g_string_new(protobuf_lexer_take(lexer, ".") ? "." : "");
    while (true) {
        Bytes word = take_kind(lexer, TOKEN_WORD, "a name");
        g_string_append_len(name, (const char *)word.data, (gssize)word.len);
        if (!protobuf_lexer_take(lexer, "."))
            return arena_strdup(arena, name->str);
        g_string_append_c(name, '.');
    }
}

/* Escapes stay as they are: the only strings that dlo uses are the syntax and imports' paths. */
const char *protobuf_lexer_string(ProtobufLexer *lexer, Arena *arena)
{
    g_autoptr(GString) text = g_string_new("");
    do {
        Bytes quoted = take_kind(lexer, TOKEN_STRING, "a string");
        if (quoted.len > 0)
            g_string_append_len(text, (const char *)quoted.data + 1, (gssize)quoted.len - 2);
    } while (lexer->kind == TOKEN_STRING);
    return bytes_to_text(arena, bytes_of(text->str, text->len));
}

int64_t protobuf_lexer_integer(ProtobufLexer *lexer, int64_t min, int64_t max)
{
    bool is_negative = protobuf_lexer_take(lexer, "-");
    g_autofree char *digits = g_strndup((const char *)lexer->token.data, lexer->token.len);
    char *end = NULL;
    uint64_t magnitude = g_ascii_strtoull(digits, &end, 0);
    int64_t value = (is_negative ? -1 : 1) * (int64_t)MIN(magnitude, INT64_MAX);
    if (lexer->kind != TOKEN_NUMBER || *end != '\0' || value < min || value > max) {
        g_autofree char *what = g_strdup_printf("a number from %" PRId64 " to %" PRId64, min, max);
        protobuf_lexer_miss(lexer, what);
    }
    protobuf_lexer_next(lexer);
    return value;
}

static bool is_one_of(const ProtobufLexer *lexer, const char *symbols)
{
    return lexer->kind == TOKEN_SYMBOL && memchr(symbols, lexer->token.data[0], strlen(symbols));
}

void protobuf_lexer_skip(ProtobufLexer *lexer)
{
    size_t depth = 0;
    do {
        bool closes = is_one_of(lexer, ")]}");
        if (lexer->kind == TOKEN_END || (closes && depth == 0)) {
            protobuf_lexer_miss(lexer, depth > 0 ? "a closing bracket" : "\";\"");
            return;
        }
        depth = depth + is_one_of(lexer, "([{") - closes;
        protobuf_lexer_next(lexer);
    } while (depth > 0);
}

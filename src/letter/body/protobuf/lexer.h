/* letter/body/protobuf/lexer.h: the tokens of a .proto file. */
#pragma once
#include "base/bytes.h"
#include "base/error.h"

typedef enum {
    TOKEN_END,
    TOKEN_WORD,
    TOKEN_NUMBER,
    TOKEN_STRING, /* With its quotes. */
    TOKEN_SYMBOL,
} TokenKind;

/* It stands at one token. It keeps its first error, and from then on stands at the end. */
typedef struct {
    TokenKind kind;
    Bytes token;
    size_t line;
    Bytes rest;
    Error *err;
    bool has_failed;
} ProtobufLexer;

ProtobufLexer protobuf_lexer_of(Bytes text, Error *err);
/* Moves to the next token, and gives the one that it stood at. */
Bytes protobuf_lexer_next(ProtobufLexer *lexer);
/* Whether the token after this one is `text`. */
bool protobuf_lexer_precedes(const ProtobufLexer *lexer, const char *text);
/* Moves on only if it stands at `text`. */
bool protobuf_lexer_take(ProtobufLexer *lexer, const char *text);

/* These fail when it stands at something else. */
void protobuf_lexer_expect(ProtobufLexer *lexer, const char *text);
const char *protobuf_lexer_word(ProtobufLexer *lexer, Arena *arena);
/* Words with dots between them, and perhaps one in front. */
const char *protobuf_lexer_dotted(ProtobufLexer *lexer, Arena *arena);
/* Joins those that follow each other. */
const char *protobuf_lexer_string(ProtobufLexer *lexer, Arena *arena);
int64_t protobuf_lexer_integer(ProtobufLexer *lexer, int64_t min, int64_t max);
/* Moves past one token; past a bracket, also all up to the one that closes it. */
void protobuf_lexer_skip(ProtobufLexer *lexer);

/* Says that `what` was expected here. */
void protobuf_lexer_miss(ProtobufLexer *lexer, const char *what);
/* For an error that the caller has just put in `err`. */
void protobuf_lexer_stop(ProtobufLexer *lexer);

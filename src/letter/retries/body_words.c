/* letter/retries/body_words.c: a word is a name or a value, by what follows it. */
#include "letter/retries/body_words.h"

static uint8_t byte_at(const WordReader *reader, size_t at)
{
    return at < reader->body.len ? reader->body.data[at] : 0;
}

static bool is_word_byte(uint8_t byte)
{
    return g_ascii_isalnum(byte) || byte == '_' || byte >= 0x80;
}

bool word_has_digit(Bytes word)
{
    for (size_t i = 0; i < word.len; i++)
        if (g_ascii_isdigit(word.data[i]))
            return true;
    return false;
}

static void skip_to_word(WordReader *reader)
{
    for (; reader->at < reader->body.len; reader->at++) {
        uint8_t byte = reader->body.data[reader->at];
        uint8_t next = byte_at(reader, reader->at + 1);
        if (is_word_byte(byte))
            return;
        if (byte == '"')
            reader->in_string = !reader->in_string;
        else if (byte == '\\' && (next == '"' || next == '\\' || next == 'n'))
            reader->at++;
    }
}

/* A named value such as ORD-2026-17, 19.90 or 10:30 is one word. Elsewhere those signs separate. */
static size_t word_end(const WordReader *reader, size_t at, bool joins)
{
    for (;; at++) {
        uint8_t byte = byte_at(reader, at);
        if (is_word_byte(byte))
            continue;
        bool is_joint = byte == '-' || byte == '.' || byte == '@' ||
                        (byte == ':' && g_ascii_isdigit(byte_at(reader, at - 1)));
        if (!joins || !is_joint || !is_word_byte(byte_at(reader, at + 1)))
            return at;
    }
}

/* "name": and 'name':, also escaped within a string, and <name>. */
static bool ends_lasting_name(const WordReader *reader, size_t end)
{
    if (byte_at(reader, end) == '>')
        return !reader->in_string;
    while (byte_at(reader, end) == '\\')
        end++;
    if (byte_at(reader, end) != '"' && byte_at(reader, end) != '\'')
        return false;
    return byte_at(reader, end + 1 + (byte_at(reader, end + 1) == ' ')) == ':';
}

/* name=1 and name: 1. In prose also "order 7", "order #7" and order-7. */
static bool ends_short_name(const WordReader *reader, Bytes word, size_t end)
{
    uint8_t sign = byte_at(reader, end);
    if (sign == '=' || sign == ':')
        return !reader->in_string || reader->name.len == 0;
    if (reader->name.len > 0 || word_has_digit(word) || (sign != ' ' && sign != '-' && sign != '#'))
        return false;
    size_t next = end + 1 + (byte_at(reader, end + 1) == '#');
    return word_has_digit(bytes_slice(reader->body, next, word_end(reader, next, false)));
}

bool body_words_next(WordReader *reader, BodyWord *out)
{
    for (skip_to_word(reader); reader->at < reader->body.len; skip_to_word(reader)) {
        size_t end = word_end(reader, reader->at, reader->name.len > 0 || reader->in_string);
        Bytes word = bytes_slice(reader->body, reader->at, end);
        reader->at = end;
        bool lasts = ends_lasting_name(reader, end);
        if (lasts || (!g_ascii_isdigit(word.data[0]) && ends_short_name(reader, word, end))) {
            reader->name = word;
            reader->name_lasts = lasts;
            continue;
        }
        *out = (BodyWord){reader->name, word};
        if (!reader->name_lasts)
            reader->name = BYTES("");
        return true;
    }
    return false;
}

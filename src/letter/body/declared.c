/* letter/body/declared.c: media types with their parameters, and content encodings. */
#include "letter/body/declared.h"

#include "letter/header.h"

#include <string.h>

enum {
    DECLARATION_BYTES_MAX = 512
};

static const char *const type_headers[] = {"content-type", "contentType", "content_type", NULL};
/* The last is Celery's. */
static const char *const encoding_headers[] = {"content-encoding", "contentEncoding",
                                               "content_encoding", "compression", NULL};

static bool is_word(Bytes text, const char *word)
{
    return text.len == strlen(word) &&
           g_ascii_strncasecmp((const char *)text.data, word, text.len) == 0;
}

static Bytes last_header(const Message *message, const char *const *names)
{
    for (size_t i = message->n_headers; i-- > 0;)
        for (const char *const *name = names; *name; name++)
            if (message->headers[i]->depth == 0 && is_word(message->headers[i]->name, *name))
                return header_bytes(message->headers[i]);
    return BYTES("");
}

static char *text_of(Arena *arena, Bytes declaration)
{
    return arena_copy(arena, declaration.data, MIN(declaration.len, DECLARATION_BYTES_MAX));
}

static void take_charset(Declared *declared, const char *name)
{
    if (g_ascii_strcasecmp(name, "utf-8") != 0 && g_ascii_strcasecmp(name, "utf8") != 0)
        declared->charset = name;
}

/* Such as "gzip", "utf-8", or Spring's "gzip:UTF-8". */
static void read_encoding(Arena *arena, Bytes encoding, Declared *declared)
{
    char *rest = text_of(arena, encoding);
    for (char *word; (word = strtok_r(rest, ",:; \t", &rest));) {
        const Compression *compression = compression_named(bytes_of_string(word));
        if (compression)
            declared->compression = compression;
        else
            take_charset(declared, word);
    }
}

/* Spring Cloud Stream puts the whole type in quotes, as others do a parameter's value. */
static void read_type(Arena *arena, Bytes type, Declared *declared)
{
    static const char separators[] = ";=\" \t";
    char *rest = text_of(arena, type);
    char *media_type = strtok_r(rest, separators, &rest);
    if (!media_type)
        return;
    for (char *at = media_type; *at; at++)
        *at = g_ascii_tolower(*at);
    declared->format = body_format_of_type(media_type);
    if (!declared->compression)
        declared->compression = compression_named(bytes_of_string(media_type));
    for (char *name, *value; (name = strtok_r(rest, separators, &rest)) &&
                             (value = strtok_r(rest, separators, &rest));) {
        if (g_ascii_strcasecmp(name, "charset") == 0)
            take_charset(declared, value);
        if (g_ascii_strcasecmp(name, "proto") == 0 || g_ascii_strcasecmp(name, "messageType") == 0)
            declared->message = value;
    }
}

Declared body_declared(Arena *arena, const Message *message)
{
    Declared declared = {0};
    read_encoding(arena, last_header(message, encoding_headers), &declared);
    read_encoding(arena, message->content_encoding, &declared);
    read_type(arena,
              message->content_type.len > 0 ? message->content_type
                                            : last_header(message, type_headers),
              &declared);
    if (message->jms && message->jms->kind == JMS_KIND__JMS_KIND_MAP)
        declared.format = body_format_named("jms-map");
    return declared;
}

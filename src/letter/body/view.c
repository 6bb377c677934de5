/* letter/body/view.c: undoes compression, chooses a format and a schema, and has the format read.
 */
#include "letter/body/view.h"

#include "base/thread.h"
#include "letter/body/declared.h"
#include "letter/body/pulsar/schema.h"
#include "letter/pulsar.h"

#include <string.h>

enum {
    /* A body that decodes to more waits for its turn. */
    SMALL_BYTES = 1 << 20,
    /* Confluent's: a zero, and the schema's id in four bytes. */
    FRAMING_BYTES = 5
};

/* One thread at a time has large bodies decoded, so that many at once take no more memory. */
static pthread_mutex_t turn = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

typedef struct {
    BodyView *view;
    DecodedBody *body;
    size_t limit;
    const Decoder *decoder; /* May be NULL. */
    Error trouble; /* Of a compression that could not be undone. The bytes may not have had it. */
} Decoding;

static Arena *arena_of(BodyView *view)
{
    if (!view->arena)
        view->arena = arena_new();
    return view->arena;
}

static void forget(BodyView *view)
{
    g_clear_pointer(&view->content, g_bytes_unref);
    if (view->fields)
        g_string_free(g_steal_pointer(&view->fields), true);
    g_clear_pointer(&view->arena, arena_free);
    schema_release(view->decoded.registry_schema);
    view->decoded = (DecodedBody){0};
}

void body_view_clear(BodyView *view)
{
    forget(view);
    if (view->has_turn)
        pthread_mutex_unlock(&turn);
    view->has_turn = view->is_decoded = false;
}

void body_view_take_turn(BodyView *view)
{
    if (!view->has_turn)
        pthread_mutex_lock(&turn);
    view->has_turn = true;
}

static void set_content(Decoding *decoding, GBytes *content)
{
    g_clear_pointer(&decoding->view->content, g_bytes_unref);
    decoding->view->content = content;
    decoding->body->content = bytes_of(g_bytes_get_data(content, NULL), g_bytes_get_size(content));
}

/* Undoes `first`, if any, and then what magic numbers show. False only past a limit. */
static bool decompress(Decoding *decoding, const Compression *first, Error *err)
{
    DecodedBody *body = decoding->body;
    for (const Compression *compression = first ? first : compression_of_magic(body->content);
         compression; compression = compression_of_magic(body->content)) {
        GBytes *plain = NULL;
        if (body->compression_count == COMPRESSIONS_MAX)
            return error_set(err, ERROR_TOO_LARGE, "it is compressed more than %d times over",
                             COMPRESSIONS_MAX);
        if (!compression_undo(&compression, body->content, decoding->limit, &plain, err)) {
            decoding->trouble = *err;
            return err->code != ERROR_TOO_LARGE;
        }
        body->compressions[body->compression_count++] = compression;
        set_content(decoding, plain);
        decoding->trouble.code = 0;
    }
    return true;
}

/* White space before the bracket would not do: protobuf can begin with a line feed. */
static bool begins_as_json(Bytes bytes)
{
    bytes = json_without_bom(bytes);
    return bytes.len > 0 && (bytes.data[0] == '{' || bytes.data[0] == '[');
}

static bool take_json(DecodedBody *body, Bytes text)
{
    if (!json_scan(text, &body->fields))
        return false;
    body->input.bytes = text;
    body->format = NULL;
    return true;
}

static bool take_plain_json(DecodedBody *body, Bytes text)
{
    return begins_as_json(text) && take_json(body, text);
}

static GString *empty_fields(BodyView *view, size_t likely_size)
{
    view->fields = view->fields ? g_string_truncate(view->fields, 0)
                                : g_string_sized_new(MIN(likely_size, SMALL_BYTES));
    return view->fields;
}

static bool read_format(Decoding *decoding, const BodyFormat *format, BodyInput input, Error *err)
{
    BodyView *view = decoding->view;
    DecodedBody *body = decoding->body;
    BodyWriter writer = {empty_fields(view, 2 * input.bytes.len), decoding->limit, arena_of(view),
                         .err = err};
    body->format = format;
    body->input = input;
    if (!format->read(&input, &writer))
        return error_wrap(err, "reading it as %s", format->name);
    body->fields = bytes_of(view->fields->str, view->fields->len);
    return true;
}

static bool may_be_framed(Bytes content)
{
    return content.len >= FRAMING_BYTES && content.data[0] == 0;
}

static BodyInput take_framing(DecodedBody *body, BodyInput input)
{
    memcpy(&body->schema_id, body->content.data + 1, sizeof body->schema_id);
    body->schema_id = GUINT32_FROM_BE(body->schema_id);
    input.bytes = bytes_slice(body->content, FRAMING_BYTES, body->content.len);
    input.is_framed = true;
    return input;
}

/* The config's file stands for whichever schema a framing names. */
static bool read_with_file(Decoding *decoding, BodyInput input, Error *err)
{
    const Decoder *decoder = decoding->decoder;
    input.schema = decoder->schema;
    return read_format(decoding, decoder->format, input, err) ||
           (err->code != ERROR_TOO_LARGE && may_be_framed(input.bytes) &&
            read_format(decoding, decoder->format, take_framing(decoding->body, input), err));
}

/* Fails with ERROR_NOT_FOUND when nothing says that the first bytes are a registry's framing. */
static bool read_with_registry(Decoding *decoding, Error *err)
{
    const Decoder *decoder = decoding->decoder;
    const BodyView *view = decoding->view;
    const Decoders *decoders = view->decoders;
    DecodedBody *body = decoding->body;
    BodyInput input = take_framing(body, (BodyInput){0});
    SchemaRequest request = {view->letter, body->schema_id,
                             decoder && decoder->registry.url ? &decoder->registry : NULL,
                             .may_wait = view->may_wait && !view->has_turn};
    if (!decoders || !decoders->find_schema)
        return error_set(err, ERROR_NOT_FOUND, "there is no registry");
    if (!decoders->find_schema(decoders->context, &request, &body->registry_schema, err)) {
        body->awaits_schema = err->code == ERROR_UNAVAILABLE;
        body->lacks_schema =
            body->awaits_schema || (err->code == ERROR_NOT_FOUND && request.registry);
        if (err->code == ERROR_NOT_FOUND && request.registry)
            err->code = ERROR_INVALID;
        return false;
    }
    input.schema = body->registry_schema->compiled;
    return read_format(decoding, body->registry_schema->format, input, err);
}

static void convert_charset(Decoding *decoding, const char *charset)
{
    Bytes content = decoding->body->content;
    size_t size = 0;
    char *text = g_convert((const char *)content.data, (gssize)content.len, "UTF-8", charset, NULL,
                           &size, NULL);
    if (!text)
        return;
    set_content(decoding, g_bytes_new_take(text, size));
    decoding->body->charset = charset;
}

/* Python writes NaN and the infinities bare, and reads them back. They become strings, as in the
 * other formats. */
static bool take_json_with_bare_reals(BodyView *view, Bytes text)
{
    static const char *const words[] = {"NaN", "Infinity", "-Infinity"};
    if (!begins_as_json(text) || text.len > SMALL_BYTES)
        return false;
    GString *json = empty_fields(view, text.len);
    bool is_in_string = false;
    for (size_t at = 0, size = 1; at < text.len; at += size) {
        Bytes rest = bytes_slice(text, at, text.len);
        size_t word = is_in_string ? G_N_ELEMENTS(words) : 0;
        while (word < G_N_ELEMENTS(words) && !bytes_has_prefix(rest, words[word]))
            word++;
        bool is_word = word < G_N_ELEMENTS(words);
        size = is_word ? strlen(words[word]) : MIN(*rest.data == '\\' ? 2U : 1U, rest.len);
        is_in_string ^= *rest.data == '"';
        if (is_word)
            g_string_append_printf(json, "\"%s\"", words[word]);
        else
            g_string_append_len(json, (const char *)rest.data, (gssize)size);
    }
    return json_scan(bytes_of(json->str, json->len), &view->decoded.fields);
}

static const char *explain_binary(const Decoding *decoding)
{
    const Decoder *decoder = decoding->decoder;
    Bytes content = decoding->body->content;
    if (bytes_has_prefix(content, "BZh") || bytes_has_prefix(content, "\xfd"
                                                                      "7zXZ"))
        return "it is compressed with bzip2 or xz, which dlo does not read";
    if (begins_as_json(content) || bytes_has_prefix(content, "\xff\xfe") ||
        bytes_has_prefix(content, "\xfe\xff"))
        return "it seems to be text that is not UTF-8, and no `charset` in its content type fits "
               "it";
    if (decoder && decoder->registry.url)
        return "it is binary, and lacks the zero byte and the schema's id that a registry's "
               "serializer writes first";
    return may_be_framed(content)
               ? "it is binary, and begins as if a schema registry's serializer wrote it: name the "
                 "registry in the config, under `decoders`"
               : "it is binary, and neither its content type nor `decoders` in the config names a "
                 "format";
}

/* Text that is not JSON has been read, and has no fields. */
static bool read_text(Decoding *decoding, const char *charset, Error *err)
{
    DecodedBody *body = decoding->body;
    body->format = NULL;
    if (charset && !bytes_are_text(body->content))
        convert_charset(decoding, charset);
    body->input = (BodyInput){.bytes = body->content};
    if (json_scan_or_explain(body->content, &body->fields, err))
        return true;
    if (err->code == ERROR_TOO_LARGE)
        return error_wrap(err, "reading it as json");
    if (!bytes_are_text(body->content))
        return error_set(err, ERROR_INVALID, "%s", explain_binary(decoding));
    take_json_with_bare_reals(decoding->view, body->content);
    return true;
}

static const Decoder *decoder_of(const BodyView *view)
{
    const Decoders *decoders = view->decoders;
    for (size_t i = 0; decoders && i < decoders->count; i++)
        if (decoders->matches(decoders->items[i].query, view->letter))
            return &decoders->items[i];
    return NULL;
}

bool body_view_has_registry(const BodyView *view)
{
    const Decoder *decoder =
        bytes_has_prefix(message_body(view->letter->message), "{\"") ? NULL : decoder_of(view);
    return decoder && decoder->registry.url;
}

/* A schema of text or JSON says only what character set it has. */
static bool read_with_pulsar_schema(Decoding *decoding, Error *err)
{
    const BodyView *view = decoding->view;
    const Decoders *decoders = view->decoders;
    DecodedBody *body = decoding->body;
    SchemaRequest request = {.letter = view->letter};
    if (decoders && decoders->find_schema
            ? !decoders->find_schema(decoders->context, &request, &body->registry_schema, err)
            : !schema_compile(view->letter->body_schema, &body->registry_schema, err))
        return false;
    const Schema *schema = body->registry_schema;
    if (!schema->format)
        return read_text(
            decoding, pulsar_schema_charset(arena_of(decoding->view), schema->source->pulsar), err);
    BodyInput input = {body->content, .schema = schema->compiled, .message = schema->message};
    return read_format(decoding, schema->format, input, err);
}

static bool read_content(Decoding *decoding, Declared declared, Error *err)
{
    const Decoder *decoder = decoding->decoder;
    DecodedBody *body = decoding->body;
    const BodyFormat *format = decoder && decoder->format ? decoder->format : declared.format;
    BodyInput input = {body->content, .message = declared.message || !decoder ? declared.message
                                                                              : decoder->message};
    input.charset = declared.charset;
    bool has_file = decoder && decoder->schema;
    const PulsarSchema *pulsar = letter_pulsar_schema(decoding->view->letter);
    if (pulsar && pulsar_schema_tells_format(pulsar) && !(decoder && decoder->format))
        return read_with_pulsar_schema(decoding, err);
    if (!pulsar && may_be_framed(body->content) && (!format || format->compile)) {
        /* A JSON Schema says nothing that the JSON does not. */
        if (take_plain_json(body, bytes_slice(body->content, FRAMING_BYTES, body->content.len))) {
            body->input = take_framing(body, body->input);
            return true;
        }
        if (!has_file && read_with_registry(decoding, err))
            return true;
        if (!has_file && err->code != ERROR_NOT_FOUND)
            return false;
    }
    format = format ? format : body_format_of_magic(body->content);
    if (!format)
        return read_text(decoding, declared.charset, err);
    if (has_file ? read_with_file(decoding, input, err) : read_format(decoding, format, input, err))
        return true;
    Error ignored;
    bool is_only_text = format->is_text && err->code == ERROR_INVALID;
    return err->code != ERROR_TOO_LARGE &&
           (take_json(body, body->content) || ((is_only_text || body->content.len == 0) &&
                                               read_text(decoding, declared.charset, &ignored)));
}

static bool decode(Decoding *decoding, Error *err)
{
    BodyView *view = decoding->view;
    DecodedBody *body = decoding->body;
    const Message *message = view->letter->message;
    if (letter_is_damaged(view->letter))
        return error_set(err, ERROR_CORRUPT, "%s", view->letter->source->defect);
    if (view->letter->masking == MASKING__MASKING_BODY_WITHHELD)
        return error_set(err, ERROR_FORBIDDEN,
                         "it is withheld from the support role, since dlo could not mask it");
    body->content = message_body(message);
    if (!decompress(decoding, NULL, err))
        return false;
    body->is_plain_json = take_plain_json(body, body->content);
    if (body->is_plain_json)
        return true;
    view->needs_more = view->has_only_body;
    if (view->needs_more || !message_has_body(message))
        return true;
    /* Only here, since plain JSON is also read by ways that see nothing but the body. */
    if (message->pulsar && message->pulsar->metadata_bytes.len > 0)
        return error_set(err, ERROR_INVALID, "%s",
                         message->pulsar->encrypted ? "it is encrypted"
                                                    : "it could not be unpacked as Pulsar sent it");

    const Decoder *decoder = decoding->decoder = decoder_of(view);
    Declared declared = body_declared(arena_of(view), message);
    const Compression *named =
        decoder && decoder->compression ? decoder->compression : declared.compression;
    if (named && body->compression_count == 0 && body->content.len > 0) {
        if (!decompress(decoding, named, err))
            return false;
        if (take_plain_json(body, body->content))
            return true;
    }
    /* A declared compression that is not there may be stale, but only fields show that. */
    if (read_content(decoding, declared, err) &&
        (body->fields.len > 0 || !named || !decoding->trouble.code))
        return true;
    if (decoding->trouble.code && !body->awaits_schema && err->code != ERROR_TOO_LARGE)
        *err = decoding->trouble;
    return false;
}

const DecodedBody *body_view_decode(BodyView *view)
{
    DecodedBody *body = &view->decoded;
    if (view->is_decoded)
        return body;
    view->is_decoded = true;
    Error err = {0};
    Decoding decoding = {view, body,
                         .limit = view->has_turn ? BODY_BYTES_DECODED_MAX : SMALL_BYTES};
    if (decode(&decoding, &err))
        return body;
    if (err.code == ERROR_TOO_LARGE && !view->has_turn) {
        body_view_clear(view);
        body_view_take_turn(view);
        return body_view_decode(view);
    }
    body->problem = arena_strdup(arena_of(view), err.message);
    body->fields = BYTES("");
    /* What is still compressed holds any short text by chance. */
    if (decoding.trouble.code && !body->awaits_schema && !bytes_are_text(body->content))
        body->content = BYTES("");
    return body;
}

Truth body_view_find(BodyView *view, JsonPointer pointer, JsonValue *found)
{
    /* Most bodies are JSON, and most queries look into them once: that takes one pass. */
    Bytes raw = message_body(view->letter->message);
    bool is_readable =
        !letter_is_damaged(view->letter) && view->letter->masking != MASKING__MASKING_BODY_WITHHELD;
    if (is_readable && !view->is_decoded && view->finds++ == 0 && begins_as_json(raw) &&
        json_pointer_scan(pointer, raw, found))
        return found->len > 0 ? TRUTH_YES : TRUTH_NO;
    const DecodedBody *body = body_view_decode(view);
    if (body->problem)
        return TRUTH_UNKNOWN;
    if (body->format && body->format->find)
        return truth_of(body->format->find(pointer, body->fields, found));
    return truth_of(body->fields.len > 0 && json_pointer_find(pointer, body->fields, found));
}

Bytes body_view_text(BodyView *view)
{
    const DecodedBody *body = body_view_decode(view);
    if (body->problem)
        return message_body(view->letter->message);
    return body->format && !body->format->is_text ? body->fields : body->input.bytes;
}

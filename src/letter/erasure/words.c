/* letter/erasure/words.c: cutting texts into words, and a letter into texts. */
#include "letter/erasure/words.h"

#include "letter/erasure/identifying.h"
#include "letter/header.h"
#include "letter/query/fold.h"
#include "letter/trace_context.h"
#include "json/value.h"

#include <string.h>

enum {
    WORD_BYTES_MIN = 3,
    PHRASE_RUNS_MAX = 8,
    /* Compressed data spells many short words by chance. */
    BINARY_WORD_BYTES_MIN = 5,
    /* An envelope holds JSON in a string, and an error may quote that envelope. */
    ESCAPE_LEVELS_MAX = 4,
};
#define FNV_BASIS UINT64_C(0xcbf29ce484222325)
#define FNV_PRIME UINT64_C(0x100000001b3)

/* A byte that is not UTF-8 is read as a control character. */
static gunichar read_character(Bytes text, size_t *at)
{
    gunichar character = text.data[*at];
    if (character >= 0x80)
        character = g_utf8_get_char_validated((const char *)text.data + *at,
                                              (gssize)MIN(text.len - *at, 4));
    bool is_valid = character < 0x80 || g_unichar_validate(character);
    *at += is_valid && character >= 0x80 ? (size_t)g_unichar_to_utf8(character, NULL) : 1;
    return is_valid ? character : 1;
}

/* Words are kept only until their erasure is done, so a fast digest will do. */
static uint64_t hash_more(uint64_t hash, Bytes text)
{
    for (size_t at = 0; at < text.len;) {
        gunichar character = read_character(text, &at);
        if (character >= 0x80)
            character = g_unichar_tolower(character);
        else if (g_ascii_isupper(character))
            character += 'a' - 'A';
        hash ^= character;
        hash *= FNV_PRIME;
    }
    return hash;
}

/* The lowest bit marks an address. */
Word word_of(Bytes text)
{
    return (Word)(hash_more(FNV_BASIS, text) << 1 | text_is_email_address(text));
}

Word word_of_field(const char *field, Bytes value)
{
    uint64_t name = hash_more(FNV_BASIS, bytes_of(field, strlen(field) + 1));
    return (Word)(hash_more(name, value) << 1);
}

Word word_of_fragment(Bytes folded)
{
    return word_of_field("", folded);
}

Word word_of_plain(Bytes text)
{
    return word_of_field("plain", text);
}

bool word_is_address(Word word)
{
    return (uint64_t)word & 1;
}

typedef enum {
    SEPARATOR,
    LETTER,
    IDEOGRAPH
} CharacterKind;

static CharacterKind read_kind(Bytes text, size_t *at)
{
    gunichar character = read_character(text, at);
    if (character < 0x80)
        return g_ascii_isalnum(character) ? LETTER : SEPARATOR;
    if (!g_unichar_isalnum(character) && !g_unichar_ismark(character))
        return SEPARATOR;
    return g_unichar_iswide(character) ? IDEOGRAPH : LETTER;
}

static size_t skip_letters(Bytes text, size_t at)
{
    for (size_t next = at; at < text.len && read_kind(text, &next) == LETTER;)
        at = next;
    return at;
}

/* Visits the runs of the chain that begins at `start`, and then the chain. Gives its end. */
static size_t split_chain(Bytes text, size_t start, TextVisit *visit, void *context)
{
    size_t end = start;
    for (size_t run = start, run_end; (run_end = skip_letters(text, run)) > run; run = end + 1) {
        end = run_end;
        if (end - run >= WORD_BYTES_MIN)
            visit(bytes_slice(text, run, end), context);
        if (end == text.len || text.data[end] == '\0' || !strchr("@._-+", text.data[end]))
            break;
    }
    if (end > skip_letters(text, start))
        visit(bytes_slice(text, start, end), context);
    return end;
}

void text_split(Bytes text, TextVisit *visit, void *context)
{
    CharacterKind last_kind = SEPARATOR;
    size_t last_start = 0;
    size_t last_end = 0;
    for (size_t at = 0; at < text.len;) {
        size_t start = at;
        CharacterKind kind = read_kind(text, &at);
        if (kind == SEPARATOR)
            continue;
        if (kind == LETTER)
            at = split_chain(text, start, visit, context);
        /* A first name and a surname may each be common, and yet together name one person. */
        bool follows = kind == LETTER ? start == last_end + 1 && text.data[last_end] == ' '
                                      : start == last_end;
        if (kind == last_kind && follows)
            visit(bytes_slice(text, last_start, at), context);
        last_kind = kind;
        last_start = start;
        last_end = at;
    }
}

/* Where the latest runs of a text begin, and where the last ends. */
typedef struct {
    size_t starts[PHRASE_RUNS_MAX];
    size_t count;
    size_t end;
} Runs;

static bool next_run(Bytes text, Runs *runs)
{
    for (size_t at = runs->end; at < text.len;) {
        size_t start = at;
        CharacterKind kind = read_kind(text, &at);
        if (kind == SEPARATOR)
            continue;
        runs->starts[runs->count++ % PHRASE_RUNS_MAX] = start;
        runs->end = kind == LETTER ? skip_letters(text, at) : at;
        return true;
    }
    return false;
}

static Bytes last_runs(Bytes text, const Runs *runs, size_t count)
{
    return bytes_slice(text, runs->starts[(runs->count - count) % PHRASE_RUNS_MAX], runs->end);
}

void text_phrases(Bytes text, TextVisit *visit, void *context)
{
    for (Runs runs = {0}; next_run(text, &runs);)
        for (size_t count = 2; count <= MIN(runs.count, PHRASE_RUNS_MAX); count++)
            visit(last_runs(text, &runs, count), context);
}

void text_whole(Bytes text, TextVisit *visit, void *context)
{
    Runs runs = {0};
    while (next_run(text, &runs))
        if (runs.count >= PHRASE_RUNS_MAX)
            visit(last_runs(text, &runs, PHRASE_RUNS_MAX), context);
    if (runs.count > 0 && runs.count < PHRASE_RUNS_MAX)
        visit(last_runs(text, &runs, runs.count), context);
}

typedef enum {
    TEXT_VALUE,
    TEXT_ERROR,
    TEXT_NAME,
    TEXT_BINARY
} TextKind;

typedef struct {
    const WordSink *sink;
    TextKind kind;
} Splitter;

static void add_part(Bytes part, void *context)
{
    const Splitter *splitter = context;
    const WordSink *sink = splitter->sink;
    bool is_own = splitter->kind != TEXT_NAME &&
                  (splitter->kind != TEXT_BINARY || part.len >= BINARY_WORD_BYTES_MIN);
    if (sink->takes_all || (is_own ? part_identifies(part) : text_is_email_address(part)))
        sink->add(word_of(part), sink->context);
    if (sink->takes_all || (is_own && !sink->skips_plain && !text_is_prose(part)))
        sink->add(word_of_plain(part), sink->context);
}

static void add_value(Bytes value, void *context)
{
    const Splitter *splitter = context;
    if (value_identifies(value) &&
        (splitter->kind != TEXT_BINARY || value.len >= BINARY_WORD_BYTES_MIN))
        splitter->sink->add(word_of(value), splitter->sink->context);
}

/* "Zoë" is no word of an operator's English, as "Mark" and "Express" may be. */
static void add_part_of_name(Bytes part, void *splitter)
{
    for (size_t i = 0; i < part.len; i++) {
        if (part.data[i] >= 0x80) {
            add_value(part, splitter);
            return;
        }
    }
}

/* A text may have fields of its own: those of XML, of a binary format, or names in a list. */
static void add_inner_values(Bytes text, Splitter *splitter)
{
    for (size_t start = 0, end = 0; start < text.len; start = end + 1) {
        while (start < text.len && text.data[start] == ' ')
            start++;
        for (end = start; end < text.len && text.data[end] >= ' '; end++)
            if (strchr("<>\",:;=&|", text.data[end]))
                break;
        Bytes piece = bytes_slice(text, start, end);
        bool is_element =
            start > 0 && end < text.len && text.data[start - 1] == '>' && text.data[end] == '<';
        bool is_field = end == text.len || text.data[end] < ' ';
        bool is_name = text_is_name(piece);
        if (is_name || is_element || (splitter->kind == TEXT_BINARY && is_field))
            text_whole(piece, add_value, splitter);
        if (is_name)
            text_split(piece, add_part_of_name, splitter);
    }
}

static void add_fragment(Bytes fragment, const void *context)
{
    const WordSink *sink = context;
    sink->add(word_of_fragment(fragment), sink->context);
}

static void add_fragments(const WordSink *sink, Bytes text)
{
    if (!sink->fragments || sink->fragments->count == 0 || text.len < FRAGMENT_BYTES_MIN)
        return;
    g_autoptr(Arena) arena = arena_new();
    fragments_find(sink->fragments, query_fold(arena, text), add_fragment, sink);
}

static void add_text(const WordSink *sink, TextKind kind, Bytes text)
{
    Splitter splitter = {sink, kind == TEXT_VALUE && !bytes_are_utf8(text) ? TEXT_BINARY : kind};
    g_autoptr(GString) plain = NULL;
    for (int level = 0; text.len > 0; level++) {
        text_split(text, add_part, &splitter);
        if (splitter.kind == TEXT_VALUE)
            text_whole(text, add_value, &splitter);
        if (kind == TEXT_VALUE)
            add_inner_values(text, &splitter);
        if (kind != TEXT_NAME || sink->takes_all)
            add_fragments(sink, text);
        if (level == ESCAPE_LEVELS_MAX || splitter.kind == TEXT_BINARY ||
            !memchr(text.data, '\\', text.len))
            return;
        if (!plain)
            plain = g_string_new_len((const char *)text.data, (gssize)text.len);
        if (!json_unescape_all(plain))
            return;
        text = bytes_of(plain->str, plain->len);
    }
}

static void add_field(const WordSink *sink, const char *field, Bytes value)
{
    if (value.len == 0)
        return;
    sink->add(word_of_field(field, value), sink->context);
    add_text(sink, TEXT_VALUE, value);
}

static void add_json(const WordSink *sink, GString *field, JsonValue value, Arena *arena)
{
    if (!json_has_members(value)) {
        if (!bytes_is(value, "true") && !bytes_is(value, "false") && !bytes_is(value, "null"))
            add_field(sink, field->str, json_text(arena, value));
        return;
    }
    size_t size = field->len;
    JsonMember member = {0};
    for (size_t index = 0; json_next_member(value, &member); index++) {
        Bytes name = member.name.len > 0 ? json_text(arena, member.name) : BYTES("");
        add_text(sink, TEXT_NAME, name);
        g_string_append_c(field, '/');
        if (member.name.len == 0)
            g_string_append_printf(field, "%zu", index);
        for (size_t i = 0; i < name.len; i++) {
            if (name.data[i] == '~' || name.data[i] == '/')
                g_string_append(field, name.data[i] == '~' ? "~0" : "~1");
            else
                g_string_append_c(field, (char)name.data[i]);
        }
        add_json(sink, field, member.value, arena);
        g_string_truncate(field, size);
    }
}

void body_words(const char *field, Bytes body, const WordSink *sink)
{
    JsonValue root;
    if (!json_scan(body, &root)) {
        add_text(sink, TEXT_VALUE, body);
        return;
    }
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GString) path = g_string_new(field);
    add_json(sink, path, root, arena);
    /* `body:` looks at the bytes, across names and values. */
    add_fragments(sink, body);
}

/* What has no field of its own in a query: the key, the address to reply to, and each broker's own
 * properties. */
static bool add_property(const ProtoPath *path, void *value, void *sink)
{
    /* A Pulsar client makes that name up, from those of its topic and its subscription. */
    if (path->field->type == PROTOBUF_C_TYPE_BYTES &&
        !g_str_equal(path->field->name, "producer_name"))
        add_text(sink, TEXT_VALUE, *(Bytes *)value);
    if (path->field->type == PROTOBUF_C_TYPE_STRING)
        add_text(sink, TEXT_VALUE, bytes_of_string(*(const char **)value));
    return true;
}

/* Beside the fields, a format's own bytes may hold what its schema does not name. */
static void add_body(const Letter *letter, const WordSink *sink)
{
    g_auto(BodyView) view = {sink->decoders, letter, .may_wait = true};
    const DecodedBody *body = body_view_decode(&view);
    if (body->fields.len > 0)
        body_words("body.", body->format ? body->fields : body->input.bytes, sink);
    if (body->fields.len == 0 || body->format)
        add_text(sink, TEXT_VALUE, body->content);
}

void message_words(const Letter *letter, const Message *message, const WordSink *sink)
{
    if (!message)
        return;
    g_autoptr(Arena) arena = arena_new();
    add_field(sink, "message-id", message->id);
    add_field(sink, "correlation-id", message->correlation_id);
    add_field(sink, "trace", bytes_of_string(trace_id_of(arena, message)));
    add_body(letter_with_message(arena, letter ? letter : letter_new(arena), message), sink);
    const char *field = "";
    for (size_t i = 0; i < message->n_headers; i++) {
        const Header *header = message->headers[i];
        if (header->depth == 0)
            field = arena_printf(arena, "header.%.*s", BYTES_FORMAT(header->name));
        add_text(sink, TEXT_NAME, header->name);
        add_field(sink, field, header_to_text(arena, header));
    }
    Message rest = *message;
    rest.id = rest.correlation_id = rest.body = BYTES("");
    rest.n_headers = 0;
    proto_walk(&rest, add_property, (void *)sink);
}

void letter_words(const Letter *letter, const WordSink *sink)
{
    g_autoptr(Arena) arena = arena_new();
    const Failure *failure = letter->failure;
    message_words(letter, letter->message, sink);
    message_words(letter, letter->reported_message, sink);
    add_field(sink, "trace", bytes_of_string(letter->trace_id));
    for (size_t i = 0; i < letter->n_labels; i++) {
        add_text(sink, TEXT_NAME, bytes_of_string(letter->labels[i]->key));
        add_field(sink, arena_printf(arena, "label.%s", letter->labels[i]->key),
                  bytes_of_string(letter->labels[i]->value));
    }
    const Bytes errors[] = {failure->type, failure->text,        failure->stack_trace,
                            failure->code, failure->fingerprint, letter->origin->routing_key};
    for (size_t i = 0; i < G_N_ELEMENTS(errors); i++)
        add_text(sink, TEXT_ERROR, errors[i]);
    for (size_t i = 0; i < letter->n_deaths; i++)
        for (size_t k = 0; k < letter->deaths[i]->n_routing_keys; k++)
            add_text(sink, TEXT_ERROR, letter->deaths[i]->routing_keys[k]);
    add_text(sink, TEXT_NAME, bytes_of_string(letter->origin->broker));
    add_text(sink, TEXT_NAME, bytes_of_string(letter->origin->queue));
}

int word_order(const void *a, const void *b)
{
    Word first = *(const Word *)a;
    Word second = *(const Word *)b;
    return (first > second) - (first < second);
}

void words_sort(GArray *words)
{
    g_array_sort(words, word_order);
    guint kept = 0;
    for (guint i = 0; i < words->len; i++)
        if (kept == 0 || g_array_index(words, Word, i) != g_array_index(words, Word, kept - 1))
            g_array_index(words, Word, kept++) = g_array_index(words, Word, i);
    g_array_set_size(words, kept);
}

/* cli/commands/letters/letter_view.c: the sections of `dlo show`; empty ones are left out. */
#include "cli/commands/letters/letter_view.h"

#include "cli/commands/letters/listing.h"
#include "cli/terminal/output.h"
#include "cli/terminal/table.h"
#include "letter/header.h"
#include "letter/origin_basis.h"
#include "protobuf/field.h"
#include "json/indent.h"

#include <inttypes.h>
#include <string.h>

enum {
    TEXT_BYTES_SHOWN = 256 << 10,
    BINARY_BYTES_SHOWN = 4096,
    HEX_ROW_BYTES = 16,
};

/* Each line of the text, indented. */
static void body_print_text(Output *out, Bytes text)
{
    g_autoptr(GString) line = g_string_new(NULL);
    for (size_t at = 0; at < text.len;) {
        const uint8_t *feed = memchr(text.data + at, '\n', text.len - at);
        size_t end = feed ? (size_t)(feed - text.data) : text.len;
        bool ends_in_crlf = feed && end > at && text.data[end - 1] == '\r';
        g_string_truncate(line, 0);
        text_append_safe(line, bytes_slice(text, at, end - ends_in_crlf));
        output_line(out, "  %s", line->str);
        at = end + 1;
    }
}

static void print_hex(Output *out, Bytes bytes)
{
    for (size_t at = 0; at < bytes.len; at += HEX_ROW_BYTES) {
        Bytes row = bytes_slice(bytes, at, at + HEX_ROW_BYTES);
        char hex[3 * HEX_ROW_BYTES + 1] = "";
        char plain[HEX_ROW_BYTES + 1] = "";
        for (size_t i = 0; i < row.len; i++) {
            g_snprintf(hex + 3 * i, 4, "%02x ", row.data[i]);
            plain[i] = g_ascii_isprint(row.data[i]) ? (char)row.data[i] : '.';
        }
        output_line(out, "  %08zx  %-*s |%s|", at, 3 * HEX_ROW_BYTES, hex, plain);
    }
}

/* Indented JSON, or text, or else a hex dump. Of a long body, says how much it left out. */
static void body_print(Output *out, Bytes body)
{
    g_autoptr(Arena) arena = arena_new();
    bool as_text = bytes_are_text(body);
    Bytes indented;
    if (as_text && json_indent(arena, body, &indented))
        body = indented;
    Bytes shown = bytes_slice(body, 0, as_text ? TEXT_BYTES_SHOWN : BINARY_BYTES_SHOWN);
    (as_text ? body_print_text : print_hex)(out, shown);
    if (shown.len < body.len)
        output_line(out, "  … and more; `dlo show ID --body` writes all of it");
}

enum {
    HEX_BYTES_SHOWN = 256
};

typedef struct {
    Output *out;
    Arena *arena;
    bool is_withheld;
} Page;

static const Column plain_columns[] = {{.title = ""}, {.title = ""}, {.title = ""}, {0}};

static void print_heading(const Page *page, const char *heading)
{
    output_newline(page->out);
    output_styled(page->out, STYLE_BOLD, "%s", heading);
    output_newline(page->out);
}

static void print_bytes(const Page *page, const char *name, Bytes value)
{
    if (value.len == 0)
        return;
    size_t width = text_width(name);
    output_styled(page->out, STYLE_DIM, "  %s%*s", name, width < 16 ? (int)(16 - width) : 0, "");
    output_line(page->out, " %s", text_line(page->arena, value));
}

static void print_text(const Page *page, const char *name, const char *value)
{
    print_bytes(page, name, bytes_of_string(value));
}

static void print_number(const Page *page, const char *name, bool is_set, int64_t number)
{
    if (is_set)
        print_text(page, name, arena_printf(page->arena, "%" PRId64, number));
}

static void print_time(const Page *page, const char *name, const Timestamp *time)
{
    if (time)
        print_text(page, name,
                   arena_printf(page->arena, "%s (%s)", text_time(page->arena, time),
                                text_age(page->arena, time, clock_now_us())));
}

static void print_entry(const Page *page, const char *prefix, const char *name, const char *value)
{
    const char *term = arena_printf(page->arena, "%s.%s", prefix, name);
    print_text(page, text_line(page->arena, bytes_of_string(term)), *value ? value : "\"\"");
}

/* Quoted when it is plain text, and otherwise in hex. */
static const char *binary_text(Arena *arena, Bytes bytes)
{
    const char *line = text_line(arena, bytes);
    if (bytes_is(bytes, line))
        return arena_printf(arena, "\"%s\"", line);
    return arena_printf(arena, "0x%s%s",
                        bytes_to_hex(arena, bytes_slice(bytes, 0, HEX_BYTES_SHOWN)),
                        bytes.len > HEX_BYTES_SHOWN ? "…" : "");
}

static const char *doubt_text(Doubt doubt)
{
    switch (doubt) {
    case DOUBT__DOUBT_UNCONFIRMED_PUBLISH:
        return "an earlier publish got no answer, so it may have been delivered";
    case DOUBT__DOUBT_POSSIBLE_REDELIVERY:
        return "it may be a redelivery of a letter that is already stored";
    case DOUBT__DOUBT_UNCONFIRMED_COMPENSATION:
        return "a compensation's webhook may have acted on it: ask that service before you send it";
    case DOUBT__DOUBT_POSSIBLE_EVICTION:
        return "it was published to a full queue, which may have dropped it or delivered it";
    case DOUBT__DOUBT_POSSIBLY_OTHER_RECORD:
        return "its message is newer than the dead letter that pointed to it, and may be another";
    case DOUBT__DOUBT_EARLIER_SUCCESS:
        return "an earlier letter of this message was confirmed as processed";
    case DOUBT__DOUBT_COPY:
        return "it is a copy that died, or looks like one: another letter is the real message";
    default:
        return "of a kind that only a newer dlo knows";
    }
}

static void print_summary(const Page *page, const GetLetterResponse *found)
{
    const Letter *letter = found->letter;
    output_styled(page->out, STYLE_BOLD, "Letter %s  ", letter->id);
    output_styled(page->out, state_style(letter->state), "%s%s", state_text(page->arena, letter),
                  letter->archived ? ", archived" : "");
    output_newline(page->out);
    if (letter->doubt)
        print_text(page, "doubt", doubt_text(letter->doubt));
    print_time(page, "received", letter->receive_time);
    print_number(page, "earlier replays", letter->replay_count > 0, letter->replay_count);
    print_text(page, "previous letter", letter->previous_id);
    print_text(page, "job", letter->job_id);
    print_text(page, "trace", letter->trace_id);
    print_text(page, "trace link", found->trace_url);
    for (size_t i = 0; i < found->n_keys; i++)
        print_entry(page, "key", found->keys[i]->key, found->keys[i]->value);
    for (size_t i = 0; i < letter->n_labels; i++)
        print_entry(page, "label", letter->labels[i]->key, letter->labels[i]->value);
}

static void print_cause(const Page *page, const Cause *cause)
{
    print_heading(page, arena_printf(page->arena, "Cause %s%s%s", cause->id,
                                     cause->regressed ? " [regressed]" : "",
                                     cause->muted ? " [muted]" : ""));
    print_text(page, "title", cause->title);
    print_text(page, "pattern", cause->pattern);
    print_text(page, "letters",
               arena_printf(page->arena, "%s open of %s",
                            text_count(page->arena, cause->open_count),
                            text_count(page->arena, cause->total_count)));
    print_text(page, "note", cause->note);
}

static void print_origin_basis(const Page *page, const Letter *letter)
{
    const Source *source = letter->source;
    print_text(page, "rests on", origin_basis_text(letter));
    if (!source || *letter->origin->queue || source->n_origin_candidates == 0)
        return;
    for (size_t i = 0; i < source->n_origin_candidates; i++)
        print_text(page, "candidate",
                   origin_candidates_text(page->arena, &source->origin_candidates[i], 1));
    print_text(page, "to choose", "replay with --to QUEUE, or give the drain an origin");
}

static void print_origin(const Page *page, const Letter *letter)
{
    const Origin *origin = letter->origin;
    const char *no_queue = letter_origin_is_disputed(letter) ? "disputed"
                           : letter_was_unroutable(letter)   ? "none took it"
                                                             : "unknown";
    print_heading(page, "Origin");
    print_text(page, "broker", origin->broker);
    print_text(page, origin->topic ? "topic" : "queue", *origin->queue ? origin->queue : no_queue);
    print_text(page, "exchange", origin->exchange);
    print_bytes(page, "routing key", origin->routing_key);
    print_number(page, "partition", origin->partition_value_case, origin->partition);
    print_number(page, "offset", origin->offset_value_case, origin->offset);
    print_bytes(page, "consumer", origin->consumer);
    print_origin_basis(page, letter);
}

static void print_source(const Page *page, const Source *source)
{
    print_heading(page, "Drained from");
    print_text(page, "broker", source->broker);
    print_text(page, "queue", source->queue);
    print_number(page, "partition", source->partition_value_case, source->partition);
    print_number(page, "offset", source->offset_value_case, source->offset);
    print_text(page, "message id", source->message_id);
    print_text(page, "exchange", source->exchange);
    print_bytes(page, "routing key", source->routing_key);
    print_text(page, "dialect", source->dialect);
    print_text(page, "defect", source->defect);
}

static void print_failure(const Page *page, const Failure *failure)
{
    print_heading(page, "Failure");
    print_text(page, "reason", reason_text(page->arena, failure->reason));
    print_time(page, "time", failure->time);
    print_bytes(page, "type", failure->type);
    print_bytes(page, "code", failure->code);
    print_bytes(page, "fingerprint", failure->fingerprint);
    if (bytes_contain(failure->text, BYTES("\n"))) {
        output_newline(page->out);
        body_print_text(page->out, failure->text);
    } else {
        print_bytes(page, "text", failure->text);
    }
    if (failure->stack_trace.len > 0) {
        print_heading(page, "Stack trace");
        body_print_text(page->out, failure->stack_trace);
    }
}

static void print_deaths(const Page *page, const Letter *letter)
{
    Arena *arena = page->arena;
    print_heading(page, "Deaths, latest first");
    g_autoptr(Table) table = table_new(page->out, plain_columns);
    for (size_t i = 0; i < letter->n_deaths; i++) {
        const Death *death = letter->deaths[i];
        g_autoptr(GString) where = g_string_new(text_line(arena, death->queue));
        if (death->exchange.len > 0)
            g_string_append_printf(where, ", exchange %s", text_line(arena, death->exchange));
        for (size_t k = 0; k < death->n_routing_keys; k++)
            g_string_append_printf(where, ", key %s", text_line(arena, death->routing_keys[k]));
        TABLE_ADD(table,
                  arena_printf(arena, "  %s", death->time ? text_time(arena, death->time) : "-"),
                  arena_printf(arena, "%s %s", reason_text(arena, death->reason),
                               text_plural(arena, death->count, "time")),
                  where->str);
    }
    table_flush(table);
}

static void print_properties(const Page *page, const Message *message)
{
    print_bytes(page, "id", message->id);
    print_bytes(page, "correlation id", message->correlation_id);
    if (message->key_value_case)
        print_text(page, "key", binary_text(page->arena, message->key));
    print_bytes(page, "content type", message->content_type);
    print_bytes(page, "content encoding", message->content_encoding);
    print_bytes(page, "type", message->type);
    print_bytes(page, "reply to", message->reply_to);
    print_time(page, "produced", message->time);
    print_number(page, "priority", message->priority_value_case, message->priority);
}

/* NULL for a message within, such as the entries of a JMS map, which are shown as the body. */
static const char *property_text(Arena *arena, const ProtobufCFieldDescriptor *field,
                                 const void *value)
{
    switch (field->type) {
    case PROTOBUF_C_TYPE_MESSAGE:
        return NULL;
    case PROTOBUF_C_TYPE_STRING:
        return *(const char *const *)value;
    case PROTOBUF_C_TYPE_BYTES:
        return bytes_are_text(*(const Bytes *)value) ? text_line(arena, *(const Bytes *)value)
                                                     : binary_text(arena, *(const Bytes *)value);
    case PROTOBUF_C_TYPE_ENUM:
        return proto_enum_word(arena, field->descriptor, *(const int *)value);
    case PROTOBUF_C_TYPE_BOOL:
        return *(const protobuf_c_boolean *)value ? "yes" : "no";
    case PROTOBUF_C_TYPE_INT32:
        return arena_printf(arena, "%" PRId32, *(const int32_t *)value);
    case PROTOBUF_C_TYPE_UINT32:
        return arena_printf(arena, "%" PRIu32, *(const uint32_t *)value);
    case PROTOBUF_C_TYPE_INT64:
        return arena_printf(arena, "%" PRId64, *(const int64_t *)value);
    case PROTOBUF_C_TYPE_UINT64:
        return arena_printf(arena, "%" PRIu64, *(const uint64_t *)value);
    default:
        return "(see --json)";
    }
}

static void print_fields(const Page *page, const ProtobufCMessage *properties)
{
    for (unsigned f = 0; f < properties->descriptor->n_fields; f++) {
        const ProtobufCFieldDescriptor *field = &properties->descriptor->fields[f];
        const char *name = g_strdelimit(arena_strdup(page->arena, field->name), "_", ' ');
        char *values = NULL;
        size_t count = proto_field_is_set(properties, field)
                           ? proto_field_values(properties, field, &values)
                           : 0;
        for (size_t i = 0; i < count; i++) {
            const char *text =
                property_text(page->arena, field, values + i * proto_field_size(field));
            if (text)
                print_text(page, name, text);
        }
    }
}

/* By the schema, so that no property of any broker can be forgotten. */
static void print_broker_properties(const Page *page, const Message *message)
{
    for (unsigned f = 0; f < message__descriptor.n_fields; f++) {
        const ProtobufCFieldDescriptor *field = &message__descriptor.fields[f];
        char *value = NULL;
        if (field->type != PROTOBUF_C_TYPE_MESSAGE ||
            !g_str_has_suffix(((const ProtobufCMessageDescriptor *)field->descriptor)->name,
                              "Properties") ||
            proto_field_values(message, field, &value) == 0)
            continue;
        const ProtobufCMessage *properties = *(ProtobufCMessage **)value;
        if (protobuf_c_message_get_packed_size(properties) > 0)
            print_heading(page, arena_printf(page->arena, "Properties (%s)", field->name));
        print_fields(page, properties);
    }
}

static const char *header_type(Arena *arena, const Header *header)
{
    if (header->value_case == HEADER__VALUE_CONTAINER)
        return proto_enum_word(arena, &container__descriptor, (int)header->container);
    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field(&header__descriptor, header->value_case);
    return field ? arena_copy(arena, field->name, strcspn(field->name, "_")) : "null";
}

static void print_jms_entries(const Page *page, const JmsProperties *jms)
{
    Arena *arena = page->arena;
    g_autoptr(Table) table = table_new(page->out, plain_columns);
    for (size_t i = 0; i < jms->n_entries; i++) {
        const JmsEntry *entry = jms->entries[i];
        int indent = 2 + 2 * (int)MIN(entry->depth, HEADER_DEPTH_MAX);
        const char *name = entry->name.len > 0 ? text_line(arena, entry->name) : "-";
        TABLE_ADD(table, arena_printf(arena, "%*s%s", indent, "", name),
                  text_line(arena, bytes_of_string(entry->type)), text_line(arena, entry->value));
        table_style(table, 1, STYLE_DIM);
    }
    table_flush(table);
}

static const char *reading_heading(Arena *arena, const BodyReading *reading)
{
    g_autoptr(GString) text = g_string_new("Body, decoded from ");
    for (size_t i = 0; i < reading->n_compressions; i++)
        g_string_append_printf(text, "%s, ", reading->compressions[i]);
    g_string_append(text, reading->format);
    if (reading->schema_id_value_case)
        g_string_append_printf(text, " with schema %u", reading->schema_id);
    return text_line(arena, bytes_of(text->str, text->len));
}

/* `reading` is NULL for a repaired message. Text, such as XML, is shown beside its fields. */
static void print_body(const Page *page, const Message *message, const BodyReading *reading)
{
    bool has_entries = message->jms && message->jms->n_entries > 0;
    bool is_decoded = reading && reading->text.len > 0 && !has_entries;
    if (message_body(message).len > 0 && (!is_decoded || bytes_are_text(message->body))) {
        print_heading(page, "Body");
        if (reading && *reading->problem)
            output_styled(page->out, STYLE_YELLOW, "  Undecoded: %s\n",
                          text_line(page->arena, bytes_of_string(reading->problem)));
        if (has_entries)
            print_jms_entries(page, message->jms);
        else
            body_print(page->out, message->body);
    }
    if (is_decoded) {
        print_heading(page, reading_heading(page->arena, reading));
        body_print(page->out, reading->text);
    }
}

static void print_message(const Page *page, const char *heading, const Message *message,
                          const BodyReading *reading)
{
    Arena *arena = page->arena;
    print_heading(page, heading);
    print_properties(page, message);
    print_text(page, "size",
               message_has_body(message) ? text_plural(arena, message->body.len, "byte")
               : page->is_withheld       ? "not shown to a viewer"
               : reading                 ? "the body is withheld"
                                         : "the body is null");
    print_broker_properties(page, message);
    if (message->n_headers > 0)
        print_heading(page, "Headers");
    g_autoptr(Table) table = table_new(page->out, plain_columns);
    for (size_t i = 0; i < message->n_headers; i++) {
        const Header *header = message->headers[i];
        int indent = 2 + 2 * (int)MIN(header->depth, HEADER_DEPTH_MAX);
        const char *name = header->name.len > 0 ? text_line(arena, header->name) : "-";
        TABLE_ADD(table, arena_printf(arena, "%*s%s", indent, "", name), header_type(arena, header),
                  header->value_case == HEADER__VALUE_BYTES
                      ? binary_text(arena, header->bytes)
                      : text_line(arena, header_to_text(arena, header)));
        table_style(table, 1, STYLE_DIM);
    }
    table_flush(table);
    print_body(page, message, reading);
}

static void print_timeline(const Page *page, const Letter *letter)
{
    Arena *arena = page->arena;
    print_heading(page, "Timeline");
    g_autoptr(Table) table = table_new(page->out, plain_columns);
    for (size_t i = 0; i < letter->n_timeline; i++) {
        const TimelineEntry *entry = letter->timeline[i];
        const char *parts[][2] = {{"by ", entry->actor},
                                  {"", entry->detail},
                                  {"job ", entry->job_id},
                                  {"letter ", entry->letter_id},
                                  {"note: ", entry->note}};
        TABLE_ADD(table, arena_printf(arena, "  %s", text_time(arena, entry->time)),
                  proto_enum_word(arena, &step__descriptor, (int)entry->step),
                  text_join_present(arena, parts, G_N_ELEMENTS(parts)));
    }
    table_flush(table);
    for (size_t i = 0; i < letter->n_timeline; i++)
        if (letter->timeline[i]->sent_message)
            print_message(page,
                          arena_printf(arena, "Repaired message, as sent at %s",
                                       text_time(arena, letter->timeline[i]->time)),
                          letter->timeline[i]->sent_message, NULL);
}

static void print_reading(const Page *page, const Letter *letter)
{
    if (letter->origin)
        print_origin(page, letter);
    if (letter->source)
        print_source(page, letter->source);
    if (letter->failure)
        print_failure(page, letter->failure);
    if (letter->n_deaths > 0)
        print_deaths(page, letter);
}

void letter_print_reading(Output *out, const Letter *letter, TextList replay_diff)
{
    g_autoptr(Arena) arena = arena_new();
    const Page page = {out, arena, false};
    print_reading(&page, letter);
    if (replay_diff.count > 0)
        print_heading(&page, "What a replay changes");
    for (size_t i = 0; i < replay_diff.count; i++)
        output_line(out, "  %s", text_line(arena, bytes_of_string(replay_diff.items[i])));
}

void letter_print(Output *out, const GetLetterResponse *found, bool is_withheld)
{
    g_autoptr(Arena) arena = arena_new();
    const Page page = {out, arena, is_withheld};
    const Letter *letter = found->letter;
    print_summary(&page, found);
    if (found->cause)
        print_cause(&page, found->cause);
    print_reading(&page, letter);
    if (letter->message)
        print_message(&page, "Message", letter->message, found->body_reading);
    else
        print_heading(&page, letter->source
                                 ? "It has no message, so it is never replayed"
                                 : "No message was reported, so this letter is never replayed");
    if (letter->n_timeline > 0)
        print_timeline(&page, letter);
}

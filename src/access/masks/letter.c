/* access/masks/letter.c: first the masked fields are replaced, and then their values are hidden in
 * every other text of the letter. */
#include "access/masks/letter.h"

#include "access/masks/json.h"
#include "access/masks/paths.h"
#include "letter/cause/cause.h"
#include "letter/header.h"

#include <string.h>

typedef struct {
    Message *message;
    bool has_fields; /* Its body is JSON by now. */
} Body;

typedef struct {
    Arena *arena;
    const Config *config;
    Letter *letter;
    Secrets *secrets;
    Body *bodies; /* One for each message: the drained one, the reported one, and repaired ones. */
    size_t body_count;
    bool lacks_secrets; /* A body that could not be read may have had some. */
} Masker;

static void set_text(Header *header, Bytes text)
{
    header->value_case = HEADER__VALUE_TEXT;
    header->text = text;
}

static bool has_value(const Header *header)
{
    return header->value_case != HEADER__VALUE__NOT_SET &&
           header->value_case != HEADER__VALUE_CONTAINER;
}

static void mask_header(Masker *masker, Message *message, size_t index, JsonPointer pointer)
{
    Header *header = message->headers[index];
    bool is_list = header->value_case == HEADER__VALUE_CONTAINER &&
                   header->container == CONTAINER__CONTAINER_ARRAY;
    size_t end = header_skip(message, index);
    for (size_t i = index + 1, place = 0; i < end; i = header_skip(message, i), place++) {
        JsonPointer inside;
        if (mask_enter(pointer, is_list ? NULL : &message->headers[i]->name, place, &inside))
            mask_header(masker, message, i, inside);
    }
    if (!has_value(header))
        return;
    Bytes text = header_to_text(masker->arena, header);
    JsonValue json;
    if (pointer.count > 0 && json_scan(text, &json) && json_has_members(json)) {
        set_text(header, json_masked(masker->arena, json, pointer, masker->secrets));
    } else {
        masked_value_note(masker->secrets, text);
        set_text(header, BYTES(MASKED));
    }
}

static void mask_headers(Masker *masker, Message *message, const Field *mask)
{
    for (size_t i = 0; i < message->n_headers; i = header_skip(message, i)) {
        Bytes name = message->headers[i]->name;
        /* A header's own name may hold "./". */
        if (mask_names_equal(name, bytes_of_string(mask->name)))
            mask_header(masker, message, i, (JsonPointer){0});
        else if (mask_names_equal(name, mask->header))
            mask_header(masker, message, i, mask->pointer);
    }
}

static void mask_labels(Masker *masker, const Field *mask)
{
    for (size_t i = 0; i < masker->letter->n_labels; i++) {
        Letter__LabelsEntry *label = masker->letter->labels[i];
        if (mask_names_equal(bytes_of_string(label->key), bytes_of_string(mask->name))) {
            masked_value_note(masker->secrets, bytes_of_string(label->value));
            label->value = MASKED;
        }
    }
}

static bool masks_bodies(const Config *config)
{
    for (size_t i = 0; i < config->masks.count; i++)
        if (config->masks.items[i].field.kind == FIELD_BODY)
            return true;
    return false;
}

static void withhold_body(Masker *masker, Body *body)
{
    if (body->message == masker->letter->message && message_has_body(body->message))
        masker->letter->masking = MASKING__MASKING_BODY_WITHHELD;
    body->message->body_value_case = MESSAGE__BODY_VALUE__NOT_SET;
    body->message->body = BYTES("");
    body->has_fields = false;
}

/* Text without fields is withheld too: it may be JSON that was cut short. */
static void decode_body(Masker *masker, Body *body)
{
    Letter with_message = *masker->letter;
    with_message.message = body->message;
    with_message.masking = MASKING__MASKING_UNSPECIFIED;
    g_auto(BodyView) view = {&masker->config->decoders, &with_message, .may_wait = true};
    const DecodedBody *decoded = body_view_decode(&view);
    body->has_fields = decoded->fields.len > 0 && json_has_members(decoded->fields);
    bool may_hold_secrets = !body->has_fields && masks_bodies(masker->config);
    masker->lacks_secrets |= may_hold_secrets;
    if (decoded->problem || may_hold_secrets)
        withhold_body(masker, body);
    else
        message_set_body(
            body->message,
            bytes_copy(masker->arena, body->has_fields ? decoded->fields : body_view_text(&view)));
}

static void add_message(Masker *masker, Message *message)
{
    if (!message)
        return;
    Body body = {.message = message};
    if (message_body(message).len > 0)
        decode_body(masker, &body);
    /* These are the body and the headers once more, in forms that no mask reaches. */
    if (message->jms) {
        message->jms->n_entries = 0;
        message->jms->properties_bytes = BYTES("");
    }
    if (message->pulsar)
        message->pulsar->metadata_bytes = BYTES("");
    ARENA_APPEND(masker->arena, masker->bodies, masker->body_count, body);
}

static void mask_field(Masker *masker, const Field *mask)
{
    if (mask->kind == FIELD_LABEL)
        mask_labels(masker, mask);
    for (size_t i = 0; i < masker->body_count; i++) {
        Message *message = masker->bodies[i].message;
        if (mask->kind == FIELD_HEADER)
            mask_headers(masker, message, mask);
        if (mask->kind == FIELD_BODY && masker->bodies[i].has_fields)
            message->body =
                json_masked(masker->arena, message->body, mask->pointer, masker->secrets);
    }
}

/* Support finds a customer's letter by those. */
static bool is_business_key(const Config *config, FieldKind kind, Bytes name)
{
    for (size_t i = 0; i < config->keys.count; i++)
        if (config->keys.items[i].field.kind == kind &&
            bytes_is(name, config->keys.items[i].field.name))
            return true;
    return false;
}

static void withhold_text(Bytes *text)
{
    if (text->len > 0)
        *text = BYTES(MASKED);
}

static void withhold_headers(const Config *config, Message *message)
{
    for (size_t i = 0; i < message->n_headers; i++) {
        Header *header = message->headers[i];
        if (has_value(header) &&
            (header->depth > 0 || !is_business_key(config, FIELD_HEADER, header->name)))
            set_text(header, BYTES(MASKED));
    }
}

/* Where the masked values are not known, all goes that is likely to repeat them. */
static void withhold_texts(Masker *masker)
{
    Letter *letter = masker->letter;
    withhold_text(&letter->failure->text);
    withhold_text(&letter->failure->stack_trace);
    withhold_text(&letter->failure->fingerprint);
    for (size_t i = 0; i < letter->n_labels; i++)
        if (!is_business_key(masker->config, FIELD_LABEL, bytes_of_string(letter->labels[i]->key)))
            letter->labels[i]->value = MASKED;
    for (size_t i = 0; i < letter->n_timeline; i++)
        letter->timeline[i]->note = letter->timeline[i]->detail = "";
    for (size_t i = 0; i < masker->body_count; i++) {
        withhold_text(&masker->bodies[i].message->key);
        if (masker->bodies[i].message->pulsar)
            withhold_text(&masker->bodies[i].message->pulsar->ordering_key);
        withhold_headers(masker->config, masker->bodies[i].message);
    }
}

/* dlo goes on using these, and every role sees them. */
static const char *const own_strings[] = {"id",    "cause_id", "previous_id", "job_id", "letter_id",
                                          "actor", "broker",   "queue",       NULL};

/* It visits every text, so a field that is added to letters is covered. */
static bool hide_in_value(const ProtoPath *path, void *value, void *context)
{
    const Masker *masker = context;
    const ProtobufCFieldDescriptor *field = path->field;
    if (field->descriptor == &header__descriptor && header_is_number(*(Header **)value)) {
        Bytes text = header_to_text(masker->arena, *(Header **)value);
        if (secrets_hide(masker->secrets, masker->arena, text).data != text.data)
            set_text(*(Header **)value, BYTES(MASKED));
    }
    if (field->type == PROTOBUF_C_TYPE_BYTES && strcmp(field->name, "body") != 0)
        *(Bytes *)value = secrets_hide(masker->secrets, masker->arena, *(Bytes *)value);
    if (field->type == PROTOBUF_C_TYPE_STRING && !g_strv_contains(own_strings, field->name)) {
        Bytes text = bytes_of_string(*(char **)value);
        Bytes hidden = secrets_hide(masker->secrets, masker->arena, text);
        if (hidden.data != text.data)
            *(char **)value = (char *)hidden.data;
    }
    return true;
}

static void hide_secrets(Masker *masker)
{
    if (!secrets_can_search(masker->secrets, letter__get_packed_size(masker->letter))) {
        masker->lacks_secrets = true;
        for (size_t i = 0; i < masker->body_count; i++)
            withhold_body(masker, &masker->bodies[i]);
    }
    if (masker->lacks_secrets) {
        withhold_texts(masker);
        secrets_shed(masker->secrets, letter__get_packed_size(masker->letter));
    }
    for (size_t i = 0; i < masker->body_count; i++) {
        Bytes *text = &masker->bodies[i].message->body;
        *text = masker->bodies[i].has_fields
                    ? json_without_secrets(masker->arena, *text, masker->secrets)
                    : secrets_hide(masker->secrets, masker->arena, *text);
    }
    proto_walk(masker->letter, hide_in_value, masker);
}

Letter *letter_masked(Arena *arena, const Config *config, const Letter *letter)
{
    g_autoptr(Arena) scratch = arena_new();
    g_autoptr(Secrets) secrets = secrets_new();
    Letter *copy = proto_copy(scratch, letter);
    Masker masker = {scratch, config, copy, secrets, .bodies = NULL};
    letter_restore_exact_texts(copy);
    copy->masking = MASKING__MASKING_MASKED;
    /* All are decoded first, since a header may say how. */
    add_message(&masker, copy->message);
    add_message(&masker, copy->reported_message);
    for (size_t i = 0; i < copy->n_timeline; i++)
        add_message(&masker, copy->timeline[i]->sent_message);
    copy->body_schema = NULL;
    for (size_t i = 0; i < config->masks.count; i++)
        mask_field(&masker, &config->masks.items[i].field);
    hide_secrets(&masker);
    return proto_copy(arena, copy);
}

void cause_take_texts(Arena *arena, const Config *config, const Letter *letter, Cause *cause)
{
    cause->note = "";
    if (g_str_equal(cause->title, CAUSE_OVERFLOW_TITLE))
        return;
    Cause none = CAUSE__INIT;
    none.title = "A cause with no letter in the store";
    const Cause *texts = letter ? grouping_cause_of(arena, &config->grouping, letter) : &none;
    cause->title = texts->title;
    cause->pattern = texts->pattern;
    cause->type = texts->type;
    cause->code = texts->code;
    cause->frame = texts->frame;
}

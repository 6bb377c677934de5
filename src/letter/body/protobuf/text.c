/* letter/body/protobuf/text.c: the grammar of proto2, proto3 and the editions. What has no bearing
 * on the wire, such as services and most options, is passed over unchecked. */
#include "letter/body/protobuf/text.h"

#include "letter/body/protobuf/lexer.h"

#include <string.h>

typedef struct {
    Arena *arena;
    ProtobufLexer *lexer;
    int depth;
} Parser;

/* Where the fields of a block belong. */
typedef struct {
    ProtobufType *scope;
    const char *extendee; /* Or NULL. */
    uint16_t oneof;       /* Or 0. */
} Block;

static const struct {
    const char *name;
    const char *value;
    uint8_t feature;
    uint8_t number;
} settings[] = {
    {"packed", "true", FEATURE_REPEATED, REPEATED_PACKED},
    {"packed", "false", FEATURE_REPEATED, REPEATED_EXPANDED},
    {"field_presence", "EXPLICIT", FEATURE_PRESENCE, PRESENCE_EXPLICIT},
    {"field_presence", "IMPLICIT", FEATURE_PRESENCE, PRESENCE_IMPLICIT},
    {"field_presence", "LEGACY_REQUIRED", FEATURE_PRESENCE, PRESENCE_REQUIRED},
    {"enum_type", "OPEN", FEATURE_ENUM, ENUM_OPEN},
    {"enum_type", "CLOSED", FEATURE_ENUM, ENUM_CLOSED},
    {"repeated_field_encoding", "PACKED", FEATURE_REPEATED, REPEATED_PACKED},
    {"repeated_field_encoding", "EXPANDED", FEATURE_REPEATED, REPEATED_EXPANDED},
    {"utf8_validation", "VERIFY", FEATURE_UTF8, UTF8_VERIFIED},
    {"utf8_validation", "NONE", FEATURE_UTF8, UTF8_UNVERIFIED},
    {"message_encoding", "LENGTH_PREFIXED", FEATURE_MESSAGE, MESSAGE_PREFIXED},
    {"message_encoding", "DELIMITED", FEATURE_MESSAGE, MESSAGE_DELIMITED},
};

static bool is_at(const Parser *parser, const char *text)
{
    return bytes_is(parser->lexer->token, text);
}

static bool take(Parser *parser, const char *text)
{
    return protobuf_lexer_take(parser->lexer, text);
}

static void expect(Parser *parser, const char *text)
{
    protobuf_lexer_expect(parser->lexer, text);
}

static bool has_more(Parser *parser)
{
    if (!parser->lexer->has_failed && !protobuf_check_size(parser->arena, parser->lexer->err))
        protobuf_lexer_stop(parser->lexer);
    return parser->lexer->kind != TOKEN_END;
}

/* Moves to the next statement within braces, or else past their end. */
static bool next_statement(Parser *parser)
{
    while (take(parser, ";"))
        continue;
    if (has_more(parser) && !is_at(parser, "}"))
        return true;
    expect(parser, "}");
    return false;
}

static void skip_statement(Parser *parser)
{
    while (!parser->lexer->has_failed && !take(parser, ";"))
        protobuf_lexer_skip(parser->lexer);
}

/* Moves past `NAME = VALUE` if it sets a feature, and otherwise past a token or two of it. */
static void parse_setting(Parser *parser, ProtobufFeatures *features)
{
    Bytes name = parser->lexer->token;
    protobuf_lexer_skip(parser->lexer);
    if (!take(parser, "=") && !take(parser, ":"))
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        if (bytes_is(name, settings[i].name) && take(parser, settings[i].value))
            features->values[settings[i].feature] = settings[i].number;
}

/* Stops at the symbol that follows the option. */
static void parse_option(Parser *parser, ProtobufFeatures *features)
{
    bool is_feature = take(parser, "features");
    if (is_feature ? take(parser, ".") : is_at(parser, "packed"))
        parse_setting(parser, features);
    else if (is_feature && take(parser, "=") && take(parser, "{"))
        while (next_statement(parser))
            parse_setting(parser, features);
    while (!parser->lexer->has_failed && !is_at(parser, ";") && !is_at(parser, ",") &&
           !is_at(parser, "]"))
        protobuf_lexer_skip(parser->lexer);
}

static void parse_option_list(Parser *parser, ProtobufFeatures *features)
{
    if (!take(parser, "["))
        return;
    do
        parse_option(parser, features);
    while (take(parser, ","));
    expect(parser, "]");
}

static void parse_option_statement(Parser *parser, ProtobufType *type)
{
    if (take(parser, "map_entry"))
        type->is_map_entry = take(parser, "=") && take(parser, "true");
    parse_option(parser, &type->features);
    expect(parser, ";");
}

static ProtobufType *declare(Parser *parser, ProtobufType *scope, ProtobufKind kind)
{
    ProtobufType *type = protobuf_add_type(parser->arena, scope, kind);
    type->line = parser->lexer->line;
    type->name = protobuf_lexer_word(parser->lexer, parser->arena);
    return type;
}

static void parse_enum_value(Parser *parser, ProtobufType *type)
{
    ProtobufEnumValue value = {protobuf_lexer_word(parser->lexer, parser->arena), 0};
    expect(parser, "=");
    value.number = (int32_t)protobuf_lexer_integer(parser->lexer, INT32_MIN, INT32_MAX);
    parse_option_list(parser, &(ProtobufFeatures){0});
    expect(parser, ";");
    ARENA_APPEND(parser->arena, type->values, type->value_count, value);
}

static void parse_enum(Parser *parser, ProtobufType *type)
{
    expect(parser, "{");
    while (next_statement(parser)) {
        if (take(parser, "option"))
            parse_option_statement(parser, type);
        else if (take(parser, "reserved"))
            skip_statement(parser);
        else
            parse_enum_value(parser, type);
    }
}

static void parse_type_name(Parser *parser, ProtobufField *field)
{
    field->line = parser->lexer->line;
    field->type_name = protobuf_lexer_dotted(parser->lexer, parser->arena);
    field->type = protobuf_scalar_named(bytes_of_string(field->type_name));
}

static void parse_number_and_options(Parser *parser, ProtobufField *field)
{
    expect(parser, "=");
    field->number = (uint32_t)protobuf_lexer_integer(parser->lexer, 1, FIELD_NUMBER_MAX);
    parse_option_list(parser, &field->features);
}

/* As protoc names it: the map `unit_price` has a UnitPriceEntry. */
static const char *entry_name(Arena *arena, Bytes map_name)
{
    g_autoptr(GString) name = g_string_new("");
    for (size_t i = 0; i < map_name.len; i++) {
        char letter = (char)map_name.data[i];
        bool begins_word = i == 0 || map_name.data[i - 1] == '_';
        if (letter != '_')
            g_string_append_c(name, begins_word ? g_ascii_toupper(letter) : letter);
    }
    return arena_printf(arena, "%sEntry", name->str);
}

static ProtobufField *parse_entry_part(Parser *parser, ProtobufType *entry, Bytes name)
{
    ProtobufField *part = protobuf_add_field(parser->arena, &entry->fields);
    part->name = name;
    part->number = (uint32_t)entry->fields.count;
    parse_type_name(parser, part);
    return part;
}

static void parse_map(Parser *parser, ProtobufType *scope, ProtobufField *field)
{
    ProtobufType *entry = protobuf_add_type(parser->arena, scope, KIND_MESSAGE);
    entry->line = field->line;
    entry->is_map_entry = entry->is_implied = true;
    expect(parser, "<");
    ProtobufField *key = parse_entry_part(parser, entry, BYTES("key"));
    expect(parser, ",");
    ProtobufField *value = parse_entry_part(parser, entry, BYTES("value"));
    expect(parser, ">");

    field->name = bytes_of_string(protobuf_lexer_word(parser->lexer, parser->arena));
    field->type = entry;
    field->is_repeated = true;
    entry->name = entry_name(parser->arena, field->name);
    parse_number_and_options(parser, field);
    expect(parser, ";");
    key->features = value->features = field->features;
}

static void parse_message(Parser *parser, ProtobufType *type);

static void parse_group(Parser *parser, ProtobufType *scope, ProtobufField *field)
{
    ProtobufType *group = declare(parser, scope, KIND_MESSAGE);
    g_autofree char *name = g_ascii_strdown(group->name, -1);
    group->is_implied = true;
    field->name = bytes_copy(parser->arena, bytes_of_string(name));
    field->type = group;
    field->features.values[FEATURE_MESSAGE] = MESSAGE_DELIMITED;
    parse_number_and_options(parser, field);
    parse_message(parser, group);
}

static void parse_field(Parser *parser, Block block)
{
    ProtobufType *scope = block.scope;
    ProtobufField *field =
        protobuf_add_field(parser->arena, block.extendee ? &scope->extensions : &scope->fields);
    field->line = parser->lexer->line;
    field->extendee = block.extendee;
    field->oneof = block.oneof;
    if (take(parser, "optional"))
        field->features.values[FEATURE_PRESENCE] = PRESENCE_EXPLICIT;
    else if (take(parser, "required"))
        field->features.values[FEATURE_PRESENCE] = PRESENCE_REQUIRED;
    else
        field->is_repeated = take(parser, "repeated");

    if (is_at(parser, "map") && protobuf_lexer_precedes(parser->lexer, "<")) {
        expect(parser, "map");
        parse_map(parser, scope, field);
    } else if (take(parser, "group")) {
        parse_group(parser, scope, field);
    } else {
        parse_type_name(parser, field);
        field->name = bytes_of_string(protobuf_lexer_word(parser->lexer, parser->arena));
        parse_number_and_options(parser, field);
        expect(parser, ";");
    }
}

/* Those of a oneof or an `extend`. */
static void parse_fields(Parser *parser, Block block)
{
    expect(parser, "{");
    while (next_statement(parser)) {
        if (take(parser, "option"))
            skip_statement(parser);
        else
            parse_field(parser, block);
    }
}

/* The statements that both a file and a message may have. False when this is another. */
static bool parse_definition(Parser *parser, ProtobufType *scope)
{
    bool has_visibility = (is_at(parser, "export") || is_at(parser, "local")) &&
                          (protobuf_lexer_precedes(parser->lexer, "message") ||
                           protobuf_lexer_precedes(parser->lexer, "enum"));
    if (has_visibility)
        protobuf_lexer_next(parser->lexer);

    if (take(parser, "message"))
        parse_message(parser, declare(parser, scope, KIND_MESSAGE));
    else if (take(parser, "enum"))
        parse_enum(parser, declare(parser, scope, KIND_ENUM));
    else if (take(parser, "extend"))
        parse_fields(parser,
                     (Block){scope, protobuf_lexer_dotted(parser->lexer, parser->arena), 0});
    else if (take(parser, "option"))
        parse_option_statement(parser, scope);
    else
        return false;
    return true;
}

static void parse_message(Parser *parser, ProtobufType *type)
{
    if (++parser->depth > SCHEMA_NESTING_MAX && !parser->lexer->has_failed) {
        error_set(parser->lexer->err, ERROR_TOO_LARGE,
                  "its messages are nested deeper than the limit of %d levels", SCHEMA_NESTING_MAX);
        protobuf_lexer_stop(parser->lexer);
    }
    expect(parser, "{");
    for (uint16_t oneofs = 0; next_statement(parser);) {
        if (take(parser, "reserved") || take(parser, "extensions")) {
            skip_statement(parser);
        } else if (take(parser, "oneof")) {
            protobuf_lexer_word(parser->lexer, parser->arena);
            oneofs = MIN(oneofs, MESSAGE_ONEOFS_MAX) + 1;
            parse_fields(parser, (Block){type, NULL, oneofs});
        } else if (!parse_definition(parser, type)) {
            parse_field(parser, (Block){type, NULL, 0});
        }
    }
    parser->depth--;
}

static void parse_syntax(Parser *parser, ProtobufFile *file)
{
    bool is_edition = take(parser, "edition");
    if (!is_edition && !take(parser, "syntax"))
        return;
    expect(parser, "=");
    const char *value = protobuf_lexer_string(parser->lexer, parser->arena);
    file->syntax = is_edition ? "editions" : value;
    expect(parser, ";");
}

static void parse_import(Parser *parser, ProtobufFile *file)
{
    if (parser->lexer->kind == TOKEN_WORD) /* public, weak or option */
        protobuf_lexer_next(parser->lexer);
    ARENA_APPEND(parser->arena, file->imports.items, file->imports.count,
                 protobuf_lexer_string(parser->lexer, parser->arena));
    expect(parser, ";");
}

static void skip_service(Parser *parser)
{
    protobuf_lexer_word(parser->lexer, parser->arena);
    if (!is_at(parser, "{"))
        expect(parser, "{");
    protobuf_lexer_skip(parser->lexer);
}

bool protobuf_parse_text(Arena *arena, Bytes text, ProtobufFile *file, Error *err)
{
    ProtobufLexer lexer = protobuf_lexer_of(text, err);
    Parser parser = {arena, &lexer, 0};
    parse_syntax(&parser, file);
    while (has_more(&parser)) {
        if (take(&parser, "package")) {
            file->scope.name = protobuf_lexer_dotted(&lexer, arena);
            expect(&parser, ";");
        } else if (take(&parser, "import")) {
            parse_import(&parser, file);
        } else if (take(&parser, "service")) {
            skip_service(&parser);
        } else if (!take(&parser, ";") && !parse_definition(&parser, &file->scope)) {
            protobuf_lexer_miss(&lexer, "a message, an enum or another definition");
        }
    }
    return !lexer.has_failed || protobuf_blame(file, lexer.line, err);
}

/* Protobuf's schemas, values and patches, byte by byte. Here ' stands for ". */
#include "letter/body/protobuf/protobuf.h"
#include "letter/body/protobuf/wire.h"
#include "support/body_format.h"
#include "support/test.h"

#include <string.h>

#define PROTO2(fields) "syntax = 'proto2'; message M {" fields "}"
#define PROTO3(fields) "syntax = 'proto3'; message M {" fields "}"
#define EDITION(options, fields) "edition = '2023';" options "message M {" fields "}"
#define ONE(type) PROTO3(type " a = 1;")
#define KNOWN(type) ONE("google.protobuf." type)
#define STATE "enum State { option allow_alias = true; NEW = 0; PAID = 1; SETTLED = 1; }"
#define TREE PROTO3("M m = 1; optional int32 a = 2; optional int32 b = 3;")
#define CHOICE PROTO3("oneof o { M m = 1; int32 a = 2; string s = 3; } optional int32 b = 4;")
#define HOLDER PROTO3("google.protobuf.Any any = 1; optional int32 a = 2;")
#define ANOTHER_SCHEMA ", so the body has another schema"

/* Files are parted by `|`, and named 1.proto, 2.proto and so on. */
static bool compile(Arena *arena, const char *text, const void **out, Error *err)
{
    BodySchema schema = BODY_SCHEMA__INIT;
    g_auto(GStrv) texts = g_strsplit(text, "|", -1);
    for (char **each = texts; *each; each++) {
        SchemaFile *file = ARENA_NEW(arena, SchemaFile, 1);
        file->name = arena_printf(arena, "%zu.proto", schema.n_files + 1);
        file->text = bytes_of_string(with_double_quotes(arena, *each));
        ARENA_APPEND(arena, schema.files, schema.n_files, file);
    }
    return protobuf_format.compile(arena, &schema, out, err);
}

static BodyInput input_of(Arena *arena, const char *schema, const char *hex)
{
    Error err;
    BodyInput input = {.bytes = from_hex(arena, hex)};
    assert_ok(compile(arena, schema, &input.schema, &err));
    return input;
}

static char *read_input(Arena *arena, BodyInput input)
{
    return format_read(arena, &protobuf_format, input, NULL);
}

typedef struct {
    const char *schema;
    const char *hex;
    const char *expected;
} ReadRow;

static void check_reads(Arena *arena, const ReadRow *rows, size_t count)
{
    for (const ReadRow *row = rows; row < rows + count; row++)
        assert_string_equal(read_input(arena, input_of(arena, row->schema, row->hex)),
                            row->expected);
}

typedef struct {
    const char *schema;
    const char *hex;
    const char *operations;
    const char *expected;
} PatchRow;

static void check_patches(Arena *arena, const PatchRow *rows, size_t count)
{
    for (const PatchRow *row = rows; row < rows + count; row++)
        assert_patched(arena, &protobuf_format, input_of(arena, row->schema, row->hex),
                       row->operations, row->expected);
}

static void each_type_is_read_exactly_and_written_back(void **state)
{
    static const ReadRow rows[] = {
        {ONE("int32"), "08 ffffffffffffffffff01", "-1"},
        {ONE("int64"), "08 80808080808080808001", "-9223372036854775808"},
        {ONE("uint32"), "08 ffffffff0f", "4294967295"},
        {ONE("uint64"), "08 ffffffffffffffffff01", "18446744073709551615"},
        {ONE("sint32"), "08 ffffffff0f", "-2147483648"},
        {ONE("sint64"), "08 feffffffffffffffff01", "9223372036854775807"},
        {ONE("fixed32"), "0d ffffffff", "4294967295"},
        {ONE("sfixed32"), "0d feffffff", "-2"},
        {ONE("fixed64"), "09 ffffffffffffffff", "18446744073709551615"},
        {ONE("sfixed64"), "09 feffffffffffffff", "-2"},
        {ONE("float"), "0d cdcccc3d", "0.1"},
        {ONE("double"), "09 000000000000f0ff", "'-Infinity'"},
        {ONE("double"), "09 0000000000000080", "-0"},
        {ONE("bool"), "08 01", "true"},
        {ONE("string"), "0a03 00c3a9", "'\\u0000é'"},
        {ONE("bytes"), "0a02 00ff", "'AP8='"},
        {ONE(STATE "State"), "08 01", "'PAID'"},
        {ONE(STATE "State"), "08 07", "7"},
        {ONE("optional int32"), "08 00", "0"},
        {ONE("repeated sint32"), "0a02 0102", "[-1,1]"},
        {ONE("repeated string"), "0a00 0a0161", "['','a']"},
        {PROTO2("repeated bool a = 1;"), "0801 0800", "[true,false]"},
        {PROTO2("repeated bool a = 1 [deprecated = true, packed = true];"), "0a01 01", "[true]"},
        {ONE("map<sint32, string>"), "0a04 0801 1200", "{'-1':''}"},
        {ONE("map<bool, M>"), "0a04 0800 1200", "{'false':{'a':{}}}"},
        {PROTO2("optional group A = 1 { optional int32 b = 2; }"), "0b 1005 0c", "{'b':5}"},
        {EDITION("option features.message_encoding = DELIMITED;", "M a = 1;"), "0b 0c", "{}"},
        {EDITION("", "int32 a = 1;"), "08 00", "0"},
        {EDITION("option features = { repeated_field_encoding: EXPANDED };",
                 "repeated int32 a = 1;"),
         "08 01", "[1]"},
        {KNOWN("Timestamp"), "0a04 0801 1001", "'1970-01-01T00:00:01.000000001Z'"},
        {KNOWN("Timestamp"), "0a00", "'1970-01-01T00:00:00Z'"},
        {KNOWN("Timestamp"), "0a07 0880d095ffbc31", "{'seconds':1700000000000,'nanos':0}"},
        {KNOWN("Duration"), "0a0b 1080b6ca91feffffffff01", "'-0.500s'"},
        {KNOWN("Duration"), "0a02 083c", "'60s'"},
        {KNOWN("Int64Value"), "0a00", "0"},
        {KNOWN("StringValue"), "0a03 0a0161", "'a'"},
        {KNOWN("Struct"), "0a0d 0a0b 0a016b 1206 3204 0a02 0800", "{'k':[null]}"},
        {KNOWN("Value"), "0a09 11 000000000000f83f", "1.5"},
        {KNOWN("FieldMask"), "0a03 0a0161", "{'paths':['a']}"},
        {KNOWN("Any"), "0a00", "{}"},
        {KNOWN("Any"), "0a08 0a022f4d 12020a00", "{'@type':'/M','a':{}}"},
        {KNOWN("Any"), "0a07 0a022f58 1201ff", "{'@type':'/X','value':'/w=='}"},
        {KNOWN("Any"), "0a20 0a1a 2f676f6f676c652e70726f746f6275662e426f6f6c56616c7565 12020801",
         "{'@type':'/google.protobuf.BoolValue','value':true}"},
        {ONE("google.type.Money"), "0a02 1005", "{'currency_code':'','units':5,'nanos':0}"},
        {ONE("confluent.type.Decimal"), "0a06 0a02fb1d 1802", "-12.51"},
    };
    Arena *arena = *state;
    for (const ReadRow *row = rows; row < rows + G_N_ELEMENTS(rows); row++) {
        BodyInput input = input_of(arena, row->schema, row->hex);
        assert_string_equal(read_input(arena, input),
                            arena_printf(arena, "{'a':%s}", row->expected));
        input.bytes = BYTES("");
        assert_patched(arena, &protobuf_format, input,
                       arena_printf(arena, SET("/a", "%s"), row->expected), row->hex);
    }
}

static void only_a_field_without_presence_has_a_default(void **state)
{
    static const ReadRow rows[] = {
        {PROTO3(STATE "State e = 4; string s = 2; int64 n = 1; bytes b = 3; bool t = 5;"), "",
         "{'n':0,'s':'','b':'','e':'NEW','t':false}"},
        {PROTO3("repeated M l = 1; map<string, M> m = 2; M one = 3; optional int32 o = 4;"), "",
         "{'l':[],'m':{}}"},
        {CHOICE, "", "{}"},
        {PROTO2("optional int32 a = 1 [default = 5]; required int32 b = 2;"), "", "{}"},
        {EDITION("option features.field_presence = IMPLICIT;",
                 "int32 a = 1; int32 b = 2 [features.field_presence = EXPLICIT];"),
         "", "{'a':0}"},
    };
    check_reads(*state, rows, G_N_ELEMENTS(rows));
}

static void records_that_repeat_are_merged(void **state)
{
    static const ReadRow rows[] = {
        {TREE, "1801 1001 1002", "{'a':2,'b':1}"},
        {TREE, "0a04 1001 1801  1005  0a02 1002", "{'m':{'a':2,'b':1},'a':5}"},
        {ONE("repeated int32"), "0801 0a020203 0a00 0804", "{'a':[1,2,3,4]}"},
        {ONE("int32"), "08 8180808010", "{'a':1}"},
        {CHOICE, "1a0161 1005", "{'a':5}"},
        {CHOICE, "0a022001 1005 0a021002 0a00", "{'m':{'a':2}}"},
        {ONE("map<int32, int32>"), "0a04 0802 1001  0a00  0a05 1003 088200", "{'a':{'0':0,'2':3}}"},
        {PROTO2("extensions 5 to max; extend M { repeated int32 x = 5; }"), "2801",
         "{'[M.x]':[1]}"},
        {PROTO2("extensions 5; extend M { repeated int32 x = 5; }"), "2a00", "{}"},
    };
    check_reads(*state, rows, G_N_ELEMENTS(rows));
}

static void unknown_fields_are_shown_by_their_numbers(void **state)
{
    static const ReadRow rows[] = {
        {TREE, "2807 1001 2d01000000", "{'a':1,'5':[7,1]}"},
        {TREE, "0a05 2a03616e6e", "{'m':{'5':['ann']}}"},
        {TREE, "2a020807 2a01ff 2b0801 2c", "{'5':[{'1':[7]},'/w==',{'1':[1]}]}"},
    };
    check_reads(*state, rows, G_N_ELEMENTS(rows));
}

static void a_body_of_another_type_is_refused(void **state)
{
    static const ReadRow rows[] = {
        {ONE("int32"), "0a00", "M.a is not encoded as its type (int32) would be" ANOTHER_SCHEMA},
        {TREE, "0a02 0801", "M.m is not encoded as its type (M) would be" ANOTHER_SCHEMA},
        {KNOWN("Timestamp"), "0a02 1801",
         "a google.protobuf.Timestamp in it has a field 3" ANOTHER_SCHEMA},
        {ONE("string"), "0a01 ff",
         "the string a is not UTF-8, so the body is damaged or has another schema"},
        {PROTO2("optional string a = 1;"), "0a01 ff", "{'a':'\xef\xbf\xbd'}"},
        {ONE("repeated fixed32"), "0a03 000000", "the list a is cut short"},
    };
    static const char *const broken[] = {"10",    "0a05 00", "00 00", "2c",
                                         "2b 34", "2e",      "2b",    "10 ffffffffffffffffffff01"};
    check_reads(*state, rows, G_N_ELEMENTS(rows));
    for (size_t i = 0; i < G_N_ELEMENTS(broken); i++)
        assert_string_equal(read_input(*state, input_of(*state, TREE, broken[i])),
                            "a M in it is cut short or is not protobuf");
}

static void the_type_is_chosen_by_indexes_or_by_name(void **state)
{
    static const char schema[] =
        "message Imported {} | syntax = 'proto3'; import '1.proto'; enum E { Z = 0; }"
        "message A { int32 a = 1; } package shop;"
        "message B { map<int32, int32> b = 1; message C { int32 c = 1; } message D { int32 d = 1; "
        "} }";
    static const char no_message[] = "its message indexes name no message of the schema";
    static const struct {
        bool is_framed;
        const char *message;
        const char *hex;
        const char *expected;
    } rows[] = {
        {true, NULL, "00 0801", "{'a':1}"},
        {true, "shop.B", "02 00 0801", "{'a':1}"},
        {true, NULL, "02 02", "{'b':{}}"},
        {true, NULL, "04 02 02", "{'d':0}"},
        {true, NULL, "04 02 04", "{'d':0}"},
        {true, NULL, "02 04", no_message},
        {true, NULL, "02 01", no_message},
        {true, NULL, "01", no_message},
        {true, NULL, "", no_message},
        {false, "shop.B.C", "", "{'c':0}"},
        {false, "type.googleapis.com/shop.A", "", "{'a':0}"},
        {false, "shop.E", "", "its content type names a message that the schema lacks"},
        {false, NULL, "",
         "the schema has several messages, or none: name one in the config, as the decoder's "
         "`message`"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        BodyInput input = input_of(*state, schema, rows[i].hex);
        input.is_framed = rows[i].is_framed;
        input.message = rows[i].message;
        assert_string_equal(read_input(*state, input), rows[i].expected);
    }

    Error err;
    BodyInput input = input_of(*state, schema, "04 02 00 0801");
    input.is_framed = true;
    assert_patched(*state, &protobuf_format, input, SET("/c", "2"), "04 02 00 0802");
    assert_false(protobuf_format.check_message(input.schema, "A", &err));
    assert_string_equal(err.message, "the schema has no message \"A\": did you mean \"shop.A\"?");
    assert_non_null(strstr(read_input(*state, (BodyInput){0}), "under `decoders`"));
}

static void a_patch_leaves_all_other_bytes_alone(void **state)
{
    static const PatchRow rows[] = {
        {TREE, "2807 1801 108100 1002 2a00", SET("/b", "5"), "2807 1805 108100 1002 2a00"},
        {TREE, "1001 2807 1002", SET("/a", "5"), "1005 2807"},
        {TREE, "0a08 3001 0a04 2807 1001 3801", SET("/m/m/b", "300"),
         "0a0b 3001 0a07 18ac02 2807 1001 3801"},
        {TREE, "0a02 1001 1801 0a02 2807", SET("/m/a", "2"), "0a04 1002 2807 1801"},
        {TREE, "2807 3001", REMOVE("/5"), "3001"},
        {TREE, "1001", SET("/a", "null"), ""},
        {TREE, "0a02 2807", MOVE("copy", "/m", "/m/m"), "0a06 0a022807 2807"},
        {ONE("int32"), "0801", SET("/a", "0"), ""},
        {ONE("int32"), "0801", REMOVE("/a"), ""},
        {ONE("repeated int32"), "088100 0802", SET("/a/-", "3"), "088100 0802 0803"},
        {ONE("repeated int32"), "0a03 8100 02", SET("/a/1", "3"), "0a04 8100 03 02"},
        {ONE("repeated int32"), "0a01 01", REMOVE("/a/0"), ""},
        {ONE("repeated M"), "0a022807 0a022808", SET("/a/1/a/0", "{}"), "0a022807 0a04 0a00 2808"},
        {ONE("map<string, int32>"), "0a05 1001 0a0161  0a07 0a0162 1002 1809",
         SET("/a/b", "0") "," SET("/a/", "4"),
         "0a05 1001 0a0161  0a07 0a0162 1000 1809  0a04 0a00 1004"},
        {ONE("map<int32, int32>"), "0a04 0801 1001  0a04 0801 1002", REMOVE("/a/1"), ""},
        {ONE("map<int32, int32>"), "0a04 0801 1001", MOVE("move", "/a/1", "/a/2"),
         "0a04 0802 1001"},
        {CHOICE, "1a0161 1005", SET("/b", "1"), "1a0161 1005 2001"},
        {CHOICE, "1a0161 1005", REMOVE("/a"), ""},
        {CHOICE, "1005", REMOVE("/a") "," SET("/s", "''"), "1a00"},
        {PROTO3("int32 a = 1; sint64 b = 2;"), "0803", MOVE("move", "/a", "/b"), "1006"},
        {PROTO2("required int32 a = 1; optional int32 b = 2;"), "1001", SET("/b", "2"), "1002"},
        {PROTO2("optional group G = 1 { optional int32 a = 2; }"), "0b 1001 2807 0c",
         SET("/g/a", "2"), "0b 1002 2807 0c"},
        {HOLDER, "0a0a 0a022f4d 1204 1001 2807", SET("/any/a", "2"),
         "0a0a 0a022f4d 1204 1002 2807"},
        {KNOWN("Struct"), "0a09 0a07 12022001 0a016b", SET("/a/l", "false"),
         "0a12 0a07 12022001 0a016b 0a07 0a016c 12022000"},
        {KNOWN("Timestamp"), "0a07 0880d095ffbc31", SET("/a/seconds", "5"), "0a02 0805"},
        {ONE("confluent.type.Decimal"), "0a07 0a0101 1001 1802", SET("/a", "2.5"),
         "0a08 0a0200fa 1003 1802"},
    };
    check_patches(*state, rows, G_N_ELEMENTS(rows));
}

static void what_does_not_fit_is_refused_with_its_place(void **state)
{
    static const PatchRow rows[] = {
        {TREE, "0a00", SET("/m/a", "2147483648"),
         "/m/a must be a whole number from -2147483648 to 2147483647"},
        {ONE("uint64"), "", SET("/a", "1.5"),
         "/a must be a whole number from 0 to 18446744073709551615"},
        {ONE("float"), "", SET("/a", "16777217"),
         "/a must be a number that a float holds without rounding"},
        {ONE("bool"), "", SET("/a", "null"), "/a must be true or false"},
        {ONE("repeated string"), "", SET("/a/0", "5"), "/a/0 must be a string"},
        {ONE("repeated string"), "", SET("/a", "'x'"), "/a must be an array"},
        {ONE("map<int32, M>"), "", SET("/a", "[]"), "/a must be an object"},
        {ONE("map<int32, M>"), "", SET("/a/01", "{}"), "/a/01 must have a key of the type int32"},
        {ONE("map<int32, M>"), "", SET("/a/1", "null"),
         "/a/1 must be an object with the fields of M"},
        {ONE(STATE "State"), "", SET("/a", "'paid'"),
         "/a must be a value of M.State: NEW, PAID, SETTLED"},
        {PROTO2(STATE "optional State a = 1;"), "", SET("/a", "7"),
         "/a must be a value of M.State: NEW, PAID, SETTLED"},
        {PROTO3("int32 amount = 1;"), "", SET("/amuont", "1"),
         "/amuont is not a field of M: did you mean amount?"},
        {PROTO3("int32 amount = 1;"), "2807", SET("/5/0", "1"), "/5 is not a field of M"},
        {TREE, "", SET("", "[]"), "the body must be an object with the fields of M"},
        {CHOICE, "1005", SET("/s", "''"),
         "the body cannot have both a and s, which are in one oneof"},
        {PROTO2("required int32 a = 1;"), "0801", REMOVE("/a"),
         "the body must have the required field a"},
        {PROTO2("required int32 a = 1; optional M m = 2;"), "0801", SET("/m", "{}"),
         "/m must have the required field a"},
        {EDITION("", "string a = 1 [features.utf8_validation = NONE]; string b = 2;"), "0a01ff",
         MOVE("copy", "/a", "/b"), "/b must be UTF-8"},
        {KNOWN("Timestamp"), "", SET("/a", "'2026-11-01T10:00:00.0000000001Z'"),
         "/a must be a time such as 2026-11-01T10:00:00Z"},
        {KNOWN("Duration"), "", SET("/a", "'0.0000000001s'"),
         "/a must be seconds such as 1.5s, with at most 9 decimal places"},
        {KNOWN("Struct"), "", SET("/a", "{'id':9007199254740993}"),
         "/a/id must be a number that a double holds without rounding"},
        {HOLDER, "", SET("/any", "{'a':1}"), "/any must have an @type, which is a string"},
        {HOLDER, "", SET("/any", "{'@type':'/X','a':1}"),
         "/any must have an @type that the schema knows, or only a value"},
    };
    check_patches(*state, rows, G_N_ELEMENTS(rows));
}

static void all_of_the_grammar_is_taken(void **state)
{
    static const ReadRow rows[] = {
        {"\xef\xbb\xbf// a }\r\nsyntax = 'pro' 'to3'; /* } \n */\r\n\r\n;"
         "import public 'validate/validate.proto'; option (a.b).c = { d: '};' e { f: [1, -2.5e+3] "
         "} };"
         "extend google.protobuf.FieldOptions { missing.Rules rules = 1071; }"
         "service S { rpc Get(stream M) returns (M) { option (http) = { get: '/{a}' }; } }"
         "message M { reserved 2, 5 to max; reserved 'old'; option deprecated = true;;"
         "  enum map { reserved -5 to -1; Z = 0 [(x) = 'a\\'b']; N = -0x10; }"
         "  oneof o { option (y) = true; . M . map message = 010 [(packed) = true, json_name = "
         "'x']; }"
         "  map z = 1; } // end",
         "40 f0ffffffffffffffff01", "{'z':'Z','message':'N'}"},
        {"edition = '2024'; import option 'o.proto'; export message M { local enum local { Z = 0; }"
         "reserved old; local a = 1; }",
         "0800", "{'a':'Z'}"},
        {PROTO3("message E { option map_entry = true; string key = 1; bool value = 2; }"
                "repeated .M.E a = 1;"),
         "0a00", "{'a':{'':false}}"},
        /* In base64, the descriptor of ONE("int32"). */
        {"CgFkIg4KAU0SCQoBYRgBIAEoBWIGcHJvdG8z", "", "{'a':0}"},
        {"package a; message T { optional int32 outer = 1; } |"
         "package a.b; import '1.proto'; message U { optional T t = 1; } |"
         "package a.b; import '2.proto'; enum T { Z = 0; } message M { optional b.U u = 1; }",
         "0a04 0a02 0801", "{'u':{'t':{'outer':1}}}"},
        {"package google.protobuf; message Timestamp {} | import '1.proto';"
         "message M { optional google.protobuf.Timestamp t = 1; }",
         "0a00", "{'t':'1970-01-01T00:00:00Z'}"},
    };
    check_reads(*state, rows, G_N_ELEMENTS(rows));
}

static void a_mistake_in_a_text_is_told_with_its_file_and_line(void **state)
{
    static const char *const rows[][2] = {
        {"message A {} |\n\nmessage M { int32 a = 1 }", "2.proto, line 3: expected \";\""},
        {"message M {\n", "1.proto, line 2: expected \"}\""},
        {"\n/* a\n\n", "1.proto, line 2: expected the end of this comment"},
        {"import 'a\n';", "1.proto, line 1: expected the end of this string"},
        {"option a = { ;", "1.proto, line 1: expected a closing bracket"},
        {"{'type':'record'}", "1.proto, line 1: expected a message, an enum or another definition"},
        {"syntax = 'proto4';", "1.proto: its syntax must be proto2 or proto3, or an edition"},
        {PROTO3("int32 a = 0;"), "1.proto, line 1: expected a number from 1 to 536870911"},
        {PROTO3("\nMoney a = 1;"), "1.proto, line 2: there is no type \"Money\""},
        {"import 'money.proto'; message M { Money a = 1; }",
         "1.proto, line 1: there is no type \"Money\", and the import money.proto is missing: a "
         "descriptor set can hold a file with its imports"},
        {PROTO3("M a = 1; M b = 1;"), "1.proto, line 1: b of M has the number of another field"},
        {PROTO3("M a = 1; M a = 2;"), "1.proto, line 1: a of M has the name of another field"},
        {"message M {}\nenum M { Z = 0; }", "1.proto, line 2: M is defined twice"},
        {PROTO3("oneof o { repeated M a = 1; }"), "1.proto, line 1: a cannot be in a oneof"},
        {ONE("map<float, M>"), "1.proto, line 1: the map M.AEntry needs a value, and a key that is "
                               "an integer, a bool or a string"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        Error err;
        const void *schema = NULL;
        assert_false(compile(*state, rows[i][0], &schema, &err));
        assert_string_equal(err.message, rows[i][1]);
    }
}

static Bytes repeated(Arena *arena, Bytes piece, size_t count)
{
    Bytes all = bytes_of(arena_alloc(arena, count + 1, piece.len), count * piece.len);
    for (size_t i = 0; i < count; i++)
        memcpy(all.data + i * piece.len, piece.data, piece.len);
    return all;
}

static Bytes nested(Arena *arena, Bytes core, uint32_t number, WireType wire_type, int levels)
{
    g_autoptr(GString) out = g_string_new_len((const char *)core.data, (gssize)core.len);
    for (int i = 0; i < levels; i++)
        protobuf_wrap(out, 0, number, wire_type);
    return bytes_copy(arena, bytes_of(out->str, out->len));
}

static const char *refusal_of_set(Arena *arena, Bytes set)
{
    SchemaFile file = {.name = "", .descriptor_bytes = set};
    BodySchema source = {.n_files = 1, .files = &(SchemaFile *){&file}};
    Error err;
    const void *schema = NULL;
    assert_false(protobuf_format.compile(arena, &source, &schema, &err));
    return arena_strdup(arena, err.message);
}

static void schemas_have_limits(void **state)
{
    Arena *arena = *state;
    Error err;
    const void *schema = NULL;
    assert_false(
        compile(arena, (char *)repeated(arena, BYTES("message M {"), 50000).data, &schema, &err));
    assert_string_equal(
        err.message, "1.proto, line 1: its messages are nested deeper than the limit of 32 levels");

    Bytes file = nested(arena, nested(arena, BYTES(""), 3, WIRE_LENGTH, 2000), 4, WIRE_LENGTH, 1);
    assert_string_equal(refusal_of_set(arena, nested(arena, file, 1, WIRE_LENGTH, 1)),
                        "its messages are nested deeper than the limit of 32 levels");
    assert_string_equal(refusal_of_set(arena, BYTES("syntax = 'proto3';")),
                        "it is not a FileDescriptorSet, as protoc --descriptor_set_out writes one");
    assert_string_equal(refusal_of_set(arena, repeated(arena, BYTES("\x0a\x00"), 1000000)),
                        "the schema takes more than the limit of 64 MiB");
}

static void bodies_have_limits(void **state)
{
    Arena *arena = *state;
    BodyInput input = input_of(arena, TREE, "");
    input.bytes = nested(arena, BYTES(""), 1, WIRE_LENGTH, 2000);
    assert_string_equal(read_input(arena, input),
                        "it is nested deeper than the limit of 256 levels");
    input.bytes = nested(arena, BYTES(""), 5, WIRE_LENGTH, 2000);
    assert_true(g_str_has_prefix(read_input(arena, input), "{'5':[{'5':["));
    input.bytes = repeated(arena, BYTES("\x2b"), 1000000);
    assert_string_equal(read_input(arena, input), "a M in it is cut short or is not protobuf");
    input.bytes = repeated(arena, BYTES("\x10\x01"), (1 << 20) + 1);
    assert_string_equal(read_input(arena, input),
                        "a message in it has more than the limit of 1048576 fields and list items");

    input =
        input_of(arena, EDITION("option features.message_encoding = DELIMITED;", "M m = 1;"), "");
    Bytes large = nested(arena, repeated(arena, BYTES("a"), 1 << 20), 2, WIRE_LENGTH, 1);
    input.bytes = nested(arena, large, 1, WIRE_GROUP, 70);
    assert_string_equal(read_input(arena, input),
                        "its groups and merged messages take more than the limit of 64 MiB");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(each_type_is_read_exactly_and_written_back),
        ARENA_TEST(only_a_field_without_presence_has_a_default),
        ARENA_TEST(records_that_repeat_are_merged),
        ARENA_TEST(unknown_fields_are_shown_by_their_numbers),
        ARENA_TEST(a_body_of_another_type_is_refused),
        ARENA_TEST(the_type_is_chosen_by_indexes_or_by_name),
        ARENA_TEST(a_patch_leaves_all_other_bytes_alone),
        ARENA_TEST(what_does_not_fit_is_refused_with_its_place),
        ARENA_TEST(all_of_the_grammar_is_taken),
        ARENA_TEST(a_mistake_in_a_text_is_told_with_its_file_and_line),
        ARENA_TEST(schemas_have_limits),
        ARENA_TEST(bodies_have_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

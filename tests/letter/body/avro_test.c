/* Avro's schemas, values and patches, byte by byte. Here ' stands for " in all JSON. */
#include "letter/body/avro/avro.h"
#include "letter/body/schema.h"
#include "support/body_format.h"
#include "support/test.h"

#include <string.h>

#define RECORD(name, fields) "{'type':'record','name':'" name "','fields':[" fields "]}"
#define FIELD(name, type) "{'name':'" name "','type':" type "}"
#define ARRAY(items) "{'type':'array','items':" items "}"
#define MAP(values) "{'type':'map','values':" values "}"
#define LOGICAL(type, name) "{'type':'" type "','logicalType':'" name "'}"
#define FIXED(size, more) "{'type':'fixed','name':'F','size':" #size more "}"
#define MONEY "{'type':'bytes','logicalType':'decimal','precision':6,'scale':2}"
#define STATE "{'type':'enum','name':'State','symbols':['NEW','PAID']}"
#define LIST RECORD("List", FIELD("next", "['null','List']"))
#define PAYMENT RECORD("Payment", FIELD("cents", "'int'"))
#define REFUND RECORD("Refund", FIELD("cents", "'int'"))
#define MISFIT "it does not fit its schema: "
#define MARKER "00112233445566778899aabbccddeeff"
/* Of a container file of ints. */
#define HEADER "4f626a01 02 16 6176726f2e736368656d61 0a 22696e7422 00" MARKER

/* Files are parted by `|`. */
static bool compile(Arena *arena, const char *text, const void **out, Error *err)
{
    BodySchema schema = BODY_SCHEMA__INIT;
    g_auto(GStrv) texts = g_strsplit(text, "|", -1);
    for (char **each = texts; *each; each++) {
        SchemaFile *file = ARENA_NEW(arena, SchemaFile, 1);
        file->name = "shop.Part";
        file->text = bytes_of_string(with_double_quotes(arena, *each));
        ARENA_APPEND(arena, schema.files, schema.n_files, file);
    }
    return avro_format.compile(arena, &schema, out, err);
}

static BodyInput input_of(Arena *arena, const char *schema, const char *hex)
{
    Error err;
    BodyInput input = {.bytes = from_hex(arena, hex)};
    assert_ok(!schema || compile(arena, schema, &input.schema, &err));
    return input;
}

static char *read_input(Arena *arena, BodyInput input, BodyNode **root)
{
    return format_read(arena, &avro_format, input, root);
}

typedef struct {
    const char *schema;
    const char *hex;
    const char *expected;
} ReadRow;

static void check_reads(Arena *arena, const ReadRow *rows, size_t count)
{
    for (const ReadRow *row = rows; row < rows + count; row++)
        assert_string_equal(read_input(arena, input_of(arena, row->schema, row->hex), NULL),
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
        assert_patched(arena, &avro_format, input_of(arena, row->schema, row->hex), row->operations,
                       row->expected);
}

static void each_type_is_read_exactly_and_written_back(void **state)
{
    static const ReadRow rows[] = {
        {"'null'", "", "null"},
        {"'boolean'", "01", "true"},
        {"'int'", "ffffffff0f", "-2147483648"},
        {"'long'", "feffffffffffffffff01", "9223372036854775807"},
        {"'float'", "cdcccc3d", "0.1"},
        {"'double'", "000000000000f0ff", "'-Infinity'"},
        {"'bytes'", "04 00ff", "'AP8='"},
        {"{'type':'string','avro.java.string':'String'}", "06 00c3a9", "'\\u0000é'"},
        {FIXED(2, ""), "00ff", "'AP8='"},
        {STATE, "02", "'PAID'"},
        {ARRAY("'int'"), "04 02 04 00", "[1,2]"},
        {MAP("['null','int']"), "02 0261 0202 00", "{'a':1}"},
        {LIST, "02 00", "{'next':{'next':null}}"},
        {MONEY, "04 fb1e", "-12.50"},
        {LOGICAL("bytes", "big-decimal"), "08 04fb1e 04", "-12.50"},
        {LOGICAL("bytes", "big-decimal"), "06 0207 05", "7e3"},
        {FIXED(4, ",'logicalType':'decimal','precision':9"), "ffffff7f", "-129"},
        {FIXED(16, ",'logicalType':'uuid'"), MARKER, "'00112233-4455-6677-8899-aabbccddeeff'"},
        {FIXED(12, ",'logicalType':'duration'"), "01000000 02000000 ffffffff",
         "{'months':1,'days':2,'milliseconds':4294967295}"},
        {LOGICAL("int", "date"), "01", "'1969-12-31'"},
        {LOGICAL("int", "time-millis"), "02", "'00:00:00.001'"},
        {LOGICAL("long", "time-micros"), "02", "'00:00:00.000001'"},
        {LOGICAL("long", "timestamp-millis"), "01", "'1969-12-31T23:59:59.999Z'"},
        {LOGICAL("long", "timestamp-nanos"), "ffffffffffffffffff01",
         "'1677-09-21T00:12:43.145224192Z'"},
        {LOGICAL("long", "local-timestamp-micros"), "02", "'1970-01-01T00:00:00.000001'"},
        /* Outside the calendar. */
        {LOGICAL("long", "timestamp-millis"), "feffffffffffffffff01", "9223372036854775807"},
        {LOGICAL("int", "time-millis"), "01", "-1"},
        /* Unknown or invalid logical types. */
        {LOGICAL("long", "date"), "02", "1"},
        {LOGICAL("bytes", "decimal"), "02 01", "'AQ=='"},
        {FIXED(1, ",'logicalType':'decimal','precision':3"), "01", "'AQ=='"},
        {FIXED(1, ",'logicalType':'uuid'"), "01", "'AQ=='"},
    };
    check_reads(*state, rows, G_N_ELEMENTS(rows));
    for (const ReadRow *row = rows; row < rows + G_N_ELEMENTS(rows); row++) {
        const char *operation = arena_printf(*state, SET("", "%s"), row->expected);
        check_patches(*state, &(PatchRow){row->schema, row->hex, operation, row->hex}, 1);
    }
}

static void names_are_found_through_namespaces_and_references(void **state)
{
    static const ReadRow rows[] = {
        {RECORD("a.R", FIELD("x", STATE) "," FIELD("y", "'a.State'") "," FIELD("z", "'State'")),
         "00 02 00", "{'x':'NEW','y':'PAID','z':'NEW'}"},
        {"{'type':'record','name':'R','namespace':'a','fields':[" FIELD(
             "x", FIXED(0, ",'namespace':''")) "," FIELD("y", "{'type':'F'}") "]}",
         "", "{'x':'','y':''}"},
        {RECORD("A", FIELD("s", STATE)) "|" RECORD("B", FIELD("s", STATE)) "|['A','B']", "02 02",
         "{'s':'PAID'}"},
        {"\xef\xbb\xbf\r\n/* a\r\n*/{'type':'int', // it\r\n'doc':'\\'// /*'}\r\n\r\n//", "02",
         "1"},
    };
    check_reads(*state, rows, G_N_ELEMENTS(rows));
}

static void a_wrong_schema_is_refused_with_its_line(void **state)
{
    static const char *const rows[][2] = {
        {RECORD("a.R", "\n" FIELD("x", "'Money'")),
         "line 2: the type a.Money is not defined before this"},
        {"[" STATE ",\r\n" STATE "]", "line 2: the type State is defined twice"},
        {RECORD("R", FIELD("x", "'int'") "," FIELD("x", "'int'")),
         "line 1: the field x is defined twice"},
        {"{'type':'record','name':'R'}", "line 1: \"fields\" is missing"},
        {"{'type':'enum','name':'E','symbols':{}}", "line 1: \"symbols\" must be an array"},
        {"{'type':'enum','name':'E','symbols':[1]}", "line 1: a symbol must be a string"},
        {RECORD("R", "1"), "line 1: a field must be an object"},
        {FIXED(-1, ""), "line 1: \"size\" must be a number from 0 to 67108864"},
        {"[['int']]", "line 1: a union cannot hold another union"},
        {"[null]", "line 1: a type must be a name in quotes, an object or an array"},
        {"{}|'int'", "its reference shop.Part: line 1: \"type\" is missing"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        Error err;
        assert_row(i, compile(*state, rows[i][0], &(const void *){NULL}, &err), false);
        assert_string_equal(err.message, rows[i][1]);
    }
}

static void a_schema_has_limits(void **state)
{
    Error err;
    g_autoptr(GString) text = g_string_new(RECORD("R0", ""));
    for (int i = 0; i < 600; i++)
        g_string_append_printf(text, "|" RECORD("R%d", FIELD("x", "'R%d'")), i + 1, i);
    assert_false(compile(*state, text->str, &(const void *){NULL}, &err));
    assert_string_equal(err.message, "the schema is nested deeper than the limit of 512 levels");

    g_string_assign(text, "[");
    for (int i = 0; i < 100000; i++)
        g_string_append(text, "'int',");
    assert_false(
        compile(*state, g_string_append(text, "'int']")->str, &(const void *){NULL}, &err));
    assert_string_equal(err.message, "the schema has more than the limit of 100000 parts");
}

static void bytes_that_do_not_fit_are_refused_within_limits(void **state)
{
    const ReadRow rows[] = {
        {PAYMENT, "80",
         "it does not fit its schema at the field cents: a number is cut off or too long"},
        {PAYMENT, "02 02", MISFIT "bytes are left after the last value"},
        {"'long'", "ffffffffffffffffff02", MISFIT "a number is cut off or too long"},
        {"'int'", "8080808010", MISFIT "a number is too large for an int"},
        {"'boolean'", "02", MISFIT "a boolean is neither 0 nor 1"},
        {"'double'", "00", MISFIT "it ends too early"},
        {"'string'", "01", MISFIT "a length goes past its end"},
        {LOGICAL("bytes", "big-decimal"), "04 0207",
         MISFIT "a big-decimal is not a number and its scale"},
        {STATE, "04", MISFIT "the enum has no such symbol"},
        {"['null']", "01", MISFIT "the union has no such branch"},
        {ARRAY("'int'"), "03 04 0204 02 06 00", "[1,2,3]"},
        {ARRAY("'int'"), "01 01 02 00", MISFIT "a block of items goes past its end"},
        {ARRAY("'int'"), "ffffffffffffffffff01 00", MISFIT "a number is cut off or too long"},
        {ARRAY("'null'"), "80a8d6b907 00",
         "it has more than the limit of 100000 items that take no bytes"},
        {RECORD("R", FIELD("r", "'R'")), "", "it is nested deeper than the limit of 256 levels"},
        {NULL, "02",
         "it does not hold its schema: name a schema file or a registry in the config, under "
         "`decoders`"},
    };
    check_reads(*state, rows, G_N_ELEMENTS(rows));
}

static void a_single_object_must_have_the_fingerprint_of_its_schema(void **state)
{
    static const ReadRow rows[] = {
        {"'int'", "c301 8f5c393f1ad57572 0e", "7"},
        {"'int'", "c301 8f5c393f1ad57573 0e",
         "its fingerprint shows that it was written with another schema than the config's"},
        {RECORD("R", FIELD("a", "'int'") "," FIELD("b", "'double'")), "c301 0000000000000000",
         "{'a':-98,'b':0}"},
    };
    check_reads(*state, rows, G_N_ELEMENTS(rows));
    check_patches(*state,
                  &(PatchRow){"'int'", rows[0].hex, SET("", "1"), "c301 8f5c393f1ad57572 02"}, 1);
}

static void a_registrys_bytes_have_no_length(void **state)
{
    BodyInput input = input_of(*state, "'bytes'", "00ff");
    input.is_framed = true;
    assert_string_equal(read_input(*state, input, NULL), "'AP8='");
    assert_patched(*state, &avro_format, input, SET("", "'AQ=='"), "01");
}

#define PAIR(a, b) RECORD("R", FIELD("a", a) "," FIELD("b", b))

static void what_a_patch_does_not_touch_keeps_its_bytes(void **state)
{
    static const PatchRow rows[] = {
        /* A block with its size, a number that is longer than it need be, and a NaN's own bits. */
        {PAIR(ARRAY("'int'"), "'int'"), "01 04 8200 00 00", SET("/b", "1"), "01 04 8200 00 02"},
        {PAIR("'float'", "'int'"), "0100c07f 00", SET("/b", "1"), "0100c07f 02"},
        /* Text that is not UTF-8. */
        {PAIR("'string'", "['null','string']"), "02ff 00", MOVE("copy", "/a", "/b"), "02ff 0202ff"},
        {MAP("'int'"), "04 02ff02 026104 00", SET("/\\ufffd", "3") "," MOVE("move", "/a", "/b"),
         "04 02ff06 026204 00"},
        {ARRAY("['int','long']"), "04 0202 0004 00", MOVE("move", "/0", "/1"), "04 0004 0202 00"},
        {ARRAY("'int'"), "02 02 00", REMOVE("/0"), "00"},
        {PAIR("'int'", "'double'"), "02 0000000000000000", MOVE("copy", "/a", "/b"),
         "02 000000000000f03f"},
    };
    check_patches(*state, rows, G_N_ELEMENTS(rows));
}

static void a_value_keeps_its_branch_or_takes_the_one_that_fits(void **state)
{
    static const PatchRow rows[] = {
        {"['int','long']", "02 00", SET("", "1"), "02 02"},
        {"['int','long']", "00 00", SET("", "2147483648"), "02 8080808010"},
        {"['null','double','long']", "00", SET("", "1"), "04 02"},
        {"['null','float','double']", "00", SET("", "1.5"), "04 000000000000f83f"},
        {"['null','bytes','string']", "00", SET("", "'AAAA'"), "04 08 41414141"},
        {"['null','string'," STATE "]", "00", SET("", "'PAID'"), "04 02"},
        {"['long','string']", "00 00", SET("", "'7'"), "02 0237"},
        {"['null','long']", "00", SET("", "'7'"), "02 0e"},
        {"['null','double']", "00", SET("", "'Infinity'"), "02 000000000000f07f"},
        {"['null'," MAP("'int'") "," PAYMENT "]", "00", SET("", "{'cents':1}"), "04 02"},
        {"[" PAYMENT "," REFUND "]", "02 00", SET("", "{'cents':1}"), "02 02"},
        {"[" PAYMENT "," REFUND "]", "02 00", SET("/cents", "1"), "02 02"},
        {"['null'," PAYMENT "," REFUND "]", "00", SET("", "{'cents':1}"),
         "the body fits both Payment and Refund"},
        {"[" PAYMENT "," MAP("'int'") "]", "00 00", SET("/cent", "1"),
         "/cent is not a field of Payment"},
        {"['null'," MONEY "]", "00", SET("", "1.005"),
         "the body must have at most 2 decimal places"},
        {"['null','long']", "00", SET("", "true"),
         "the body must have one of the types null, long"},
    };
    check_patches(*state, rows, G_N_ELEMENTS(rows));
}

#define DEFAULTED(type, value) RECORD("R", "{'name':'a','type':" type ",'default':" value "}")

static void a_missing_field_takes_its_default(void **state)
{
    static const PatchRow rows[] = {
        {DEFAULTED("['string','null']", "'x'"), "02", REMOVE("/a"), "00 0278"},
        {DEFAULTED(MONEY, "'\\u0000\\u00ff'"), "0201", SET("", "{}"), "04 00ff"},
        {DEFAULTED("'float'", "0.123456789"), "00000000", REMOVE("/a"), "ead6fc3d"},
        {DEFAULTED(MAP(PAYMENT), "{'k':{'cents':1}}"), "00", REMOVE("/a"), "02 026b02 00"},
        {RECORD("R", FIELD("a", "['int','null']")), "00 00", REMOVE("/a"), "02"},
        {PAYMENT, "00", REMOVE("/cents"), "/cents is missing, and has no default"},
        {DEFAULTED("'int'", "null"), "00", REMOVE("/a"),
         "/a is missing, and its default does not fit its type"},
        {DEFAULTED("['R','null']", "{}"), "02", REMOVE("/a"),
         "it would be nested deeper than the limit of 256 levels"},
    };
    check_patches(*state, rows, G_N_ELEMENTS(rows));
}

static void what_does_not_fit_is_refused_with_its_place(void **state)
{
    static const PatchRow rows[] = {
        {MAP(ARRAY(PAYMENT)), "00", SET("/a~1b", "[{'cents':1},{'cents':1.5}]"),
         "/a~1b/1/cents must be a whole number from -2147483648 to 2147483647"},
        {PAYMENT, "00", SET("", "[]"), "the body must be an object with the fields of Payment"},
        {ARRAY("'int'"), "00", SET("", "{}"), "the body must be an array"},
        {MAP("'int'"), "00", SET("", "{'\\ud800':1}"),
         "the body must have no key with half a surrogate pair"},
        {"'string'", "00", SET("", "7"), "the body must be a string"},
        {"'boolean'", "00", SET("", "'true'"), "the body must be true or false"},
        {"'float'", "00000000", SET("", "16777217"),
         "the body must be a number that a float holds without rounding"},
        {STATE, "00", SET("", "'paid'"), "the body must be one of NEW, PAID"},
        {FIXED(1, ""), "00", SET("", "'AAA='"), "the body must be exactly 1 bytes"},
        {MONEY, "00", SET("", "10000"), "the body must have at most 4 digits before the point"},
        {LOGICAL("string", "uuid"), "00", SET("", "'7'"), "the body must be a UUID"},
        {LOGICAL("long", "timestamp-millis"), "00", SET("", "'2026-11-01T10:00:00.0001Z'"),
         "the body must be in whole milliseconds"},
        {LOGICAL("long", "timestamp-nanos"), "00", SET("", "'2300-01-01T00:00:00Z'"),
         "the body must be from 1677-09-22 to 2262-04-11"},
        {FIXED(12, ",'logicalType':'duration'"), "000000000000000000000000", SET("/days", "-1"),
         "/days must be a whole number from 0 to 4294967295"},
    };
    check_patches(*state, rows, G_N_ELEMENTS(rows));
}

static void unions_within_unions_take_bounded_work(void **state)
{
    const char *schema =
        RECORD("A", FIELD("x", "['null','A'," RECORD("B", FIELD("x", "['null','A','B']")) "]"));
    const char *value = "7";
    for (int i = 0; i < 100; i++)
        value = arena_printf(*state, "{'x':%s}", value);
    PatchRow row = {schema, "00", arena_printf(*state, SET("", "%s"), value),
                    "fitting it to its schema takes more than the limit of 2000000 steps"};
    check_patches(*state, &row, 1);
}

static void a_container_holds_one_record_or_an_array(void **state)
{
    static const ReadRow reads[] = {
        {NULL, HEADER, "[]"},
        {"'string'", HEADER "00 00" MARKER "02 02 0e" MARKER, "7"},
        {NULL, HEADER "04 04 0204" MARKER "02 02 06" MARKER, "[1,2,3]"},
        {NULL, HEADER "02 04 0204" MARKER, MISFIT "bytes are left after the last value"},
        {NULL, HEADER "02 02 0e 00" MARKER, "a block of the file is cut off or damaged"},
        {NULL, "4f626a01 02", "the file's header is cut off"},
        {NULL, "4f626a01 02 14 6176726f2e636f646563 04 787a 00" MARKER,
         "the file's codec is not null, deflate, snappy or zstandard"},
    };
    check_reads(*state, reads, G_N_ELEMENTS(reads));
    /* The second block's count is longer than it need be, which shows that it is copied. */
    const char *two_blocks = HEADER "04 04 0204" MARKER "8200 02 06" MARKER;
    const PatchRow patches[] = {
        {NULL, HEADER "02 02 0e" MARKER, SET("", "1"), HEADER "02 02 02" MARKER},
        {NULL, HEADER, SET("/-", "1"), HEADER "02 02 02" MARKER},
        {NULL, two_blocks, SET("/1", "4"), HEADER "06 06 020804" MARKER "8200 02 06" MARKER},
        {NULL, two_blocks, REMOVE("/0"), HEADER "02 02 04" MARKER "8200 02 06" MARKER},
        {NULL, two_blocks, SET("", "[5,6]"), HEADER "04 04 0a0c" MARKER},
        {NULL, two_blocks, SET("", "5"), "the body must be an array of records"},
        {NULL, two_blocks, SET("/2", "null"),
         "/2 must be a whole number from -2147483648 to 2147483647"},
    };
    check_patches(*state, patches, G_N_ELEMENTS(patches));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(each_type_is_read_exactly_and_written_back),
        ARENA_TEST(names_are_found_through_namespaces_and_references),
        ARENA_TEST(a_wrong_schema_is_refused_with_its_line),
        ARENA_TEST(a_schema_has_limits),
        ARENA_TEST(bytes_that_do_not_fit_are_refused_within_limits),
        ARENA_TEST(a_single_object_must_have_the_fingerprint_of_its_schema),
        ARENA_TEST(a_registrys_bytes_have_no_length),
        ARENA_TEST(what_a_patch_does_not_touch_keeps_its_bytes),
        ARENA_TEST(a_value_keeps_its_branch_or_takes_the_one_that_fits),
        ARENA_TEST(a_missing_field_takes_its_default),
        ARENA_TEST(what_does_not_fit_is_refused_with_its_place),
        ARENA_TEST(unions_within_unions_take_bounded_work),
        ARENA_TEST(a_container_holds_one_record_or_an_array),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* XML's fields, pointers and patches. Here ' stands for " in all JSON. */
#include "letter/body/xml/xml.h"
#include "support/body_format.h"
#include "support/test.h"

#define LATIN_1 "<?xml version='1.0' encoding='ISO-8859-1'?>"
#define DOCTYPE "it has a DOCTYPE, which dlo does not expand"

static char *read_text(Arena *arena, const char *xml)
{
    return format_read(arena, &xml_format, (BodyInput){.bytes = bytes_of_string(xml)}, NULL);
}

static void elements_become_fields(void **state)
{
    static const char *const rows[][2] = {
        {"<a/>", "{'a':''}"},
        {"<a> 1 &amp; <![CDATA[<2>]]><!-- c -->&#233;</a>", "{'a':' 1 & <2>é'}"},
        {"<a id='7'>\n <b>1</b>\n <c/>\n <b x=\"y\">2</b>\n</a>",
         "{'a':{'@id':'7','b':['1',{'@x':'y','#text':'2'}],'c':''}}"},
        {"<a>one <b/>two</a>", "{'a':{'b':'','#text':'one two'}}"},
        {"<s:a xmlns:s='u'><b xmlns='v'>1</b><s:b s:t='2'/></s:a>",
         "{'a':{'b':['1',{'@s:t':'2'}]}}"},
        {"\xef\xbb\xbf\r\n<?xml version='1.0'?>\r\n<a>1\r\n</a>\r\n", "{'a':'1\\n'}"},
        {LATIN_1 "<a>\xe9</a>", "{'a':'é'}"},
        {LATIN_1 "<a>é</a>", "{'a':'é'}"},
        {"<?xml version='1.0' encoding='windows-1252'?><a>\x80</a>", "{'a':'€'}"},
        {"<?xml version='1.0' encoding='utf-16'?><a>é</a>", "{'a':'é'}"},
        {"<?xml version='1.0' encoding='none'?><a>\xe9</a>",
         "it is not in a character set that it names"},
        {"<a>\n<b></a>", "line 2: mismatched tag"},
        {"<a>&secret;</a>", "line 1: undefined entity"},
        {"a", "line 1: it is not XML"},
        {"<!DOCTYPE a [<!ENTITY e 'x'>]><a>&e;</a>", DOCTYPE},
        {"<!DOCTYPE a SYSTEM 'a.dtd'><a/>", DOCTYPE},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        assert_string_equal(read_text(*state, rows[i][0]), rows[i][1]);
}

static char *repeated(Arena *arena, const char *part, size_t count)
{
    g_autoptr(GString) text = g_string_new("<a>");
    while (count-- > 0)
        g_string_append(text, part);
    return arena_strdup(arena, text->str);
}

static void size_nesting_and_values_are_limited(void **state)
{
    const char *too_many = "it has more than the limit of 524288 elements and equals signs";
    assert_string_equal(read_text(*state, repeated(*state, "<a>", 300)),
                        "it is nested deeper than the limit of 256 levels");
    assert_string_equal(read_text(*state, repeated(*state, "<a/>", 600000)), too_many);
    assert_string_equal(read_text(*state, repeated(*state, "=", 600000)), too_many);
    assert_string_equal(read_text(*state, repeated(*state, "0123456789abcdef", 1 << 20)),
                        "it is larger than the limit of 16 MiB");
}

static void only_what_begins_as_xml_is_taken_for_it(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *text;
        bool is_xml;
    } rows[] = {
        {"<a/>", true},         {"\xef\xbb\xbf <?xml", true},
        {"<!DOCTYPE a>", true}, {"", false},
        {"<", false},           {"<3 you", false},
        {"a<b/>", false},       {"<!doctype html>", false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        assert_row(i, xml_format.has_magic(bytes_of_string(rows[i].text)), rows[i].is_xml);
}

static void a_pointer_works_whatever_shape_an_element_has(void **state)
{
    static const char *const rows[][3] = {
        {"<a><b><c>1</c></b></a>", "/a/b/0/c", "\"1\""},
        {"<a><b><c>1</c></b></a>", "/a/b/1/c", ""},
        {"<a><b><c>1</c></b><b><c>2</c></b></a>", "/a/b/1/c", "\"2\""},
        {"<a><b><c>1</c></b><b><c>2</c></b></a>", "/a/b/c", "\"1\""},
        {"<a><b x='y'>1</b><b>2</b></a>", "/a/b", "\"1\""},
        {"<a>5</a>", "/a/#text", "\"5\""},
        {"<a>5</a>", "/a/b", ""},
        {"<a unit='kg'>5</a>", "/a", "\"5\""},
        {"<a unit='kg'>5</a>", "/a/@unit", "\"kg\""},
        {"<a unit='kg'/>", "/a", "{\"@unit\":\"kg\"}"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        Error err;
        JsonPointer pointer;
        JsonValue found = BYTES("");
        assert_ok(json_pointer_parse(*state, bytes_of_string(rows[i][1]), &pointer, &err));
        Bytes fields = bytes_of_string(with_double_quotes(*state, read_text(*state, rows[i][0])));
        assert_row(i, xml_format.find(pointer, fields, &found), *rows[i][2] != '\0');
        assert_bytes(found, bytes_of_string(rows[i][2]));
    }
}

static void a_patch_changes_only_what_it_names(void **state)
{
    static const char *const rows[][3] = {
        {"<?p?> <a  x = '&#49;' ><!--c--><b >&#50;</b\n><c>3</c ></a> <!--d-->",
         SET("/a/c", "4.50"),
         "<?p?> <a  x = '&#49;' ><!--c--><b >&#50;</b\n><c>4.50</c ></a> <!--d-->"},
        {"<a y='1' x = '2' z='3' />",
         REMOVE("/a/@y") "," SET("/a/@x", "'\\u0027\\n'") "," SET("/a/@w", "'<'"),
         "<a x = '&apos;&#10;' z='3' w=\"&lt;\" />"},
        {"<a>1</a>", SET("/a/@x", "true"), "<a x=\"true\">1</a>"},
        {"<a unit='kg'>1</a>", SET("/a", "2"), "<a unit='kg'>2</a>"},
        {"<a>1</a>", SET("/a/#text", "'&\\r'"), "<a>&amp;&#13;</a>"},
        {"<a xsi:nil='true'/>", SET("/a", "2"), "<a>2</a>"},
        {"<a><!--c--><![CDATA[<!--1-->]]></a>", SET("/a", "'<'"), "<a><!--c--><![CDATA[<]]></a>"},
        {"<a><![CDATA[1]]></a>", SET("/a", "']]>'"), "<a>]]&gt;</a>"},
        {"<a>\n <b>1</b>\n <c/>\n <b>2</b>\n</a>", REMOVE("/a/b/0"), "<a>\n <c/>\n <b>2</b>\n</a>"},
        {"<a>\n <b>1</b>\n <c/>\n</a>", SET("/a/b/-", "2") "," SET("/a/b/0", "0"),
         "<a>\n <b>0</b>\n <b>1</b>\n <b>2</b>\n <c/>\n</a>"},
        {"<a><b>1</b><c/><b>2</b></a>", MOVE("move", "/a/b/0", "/a/b/-"),
         "<a><c/><b>2</b><b>1</b></a>"},
        {"<a>\n <b/>\n</a>", SET("/a/c", "{'@x':1,'d':['',2]}"),
         "<a>\n <b/>\n <c x=\"1\"><d/><d>2</d></c>\n</a>"},
        {"<a/>", SET("/a/b", "1"), "<a><b>1</b></a>"},
        {"<a><b x='1'><c/></b></a>", MOVE("move", "/a/b", "/a/d"), "<a><d x='1'><c/></d></a>"},
        {"<a><b x='1'>2</b></a>", MOVE("copy", "/a/b", "/a/@y"), "<a y=\"2\"><b x='1'>2</b></a>"},
        {"<s:e xmlns:s='u'><s:a/></s:e>", MOVE("move", "/e/a", ""),
         "the body must have exactly one element at its top"},
        {"<a><p:b xmlns:p='u'/></a>", SET("/a/c", "{'d':1}"),
         "<a><p:b xmlns:p='u'/><p:c xmlns:p='u'><p:d>1</p:d></p:c></a>"},
        {"<p:a xmlns:p='u'/>", SET("/a/b", "1"), "<p:a xmlns:p='u'><p:b>1</p:b></p:a>"},
        {"<p:a xmlns:p='u'><b/></p:a>", SET("/a/c", "1"), "<p:a xmlns:p='u'><b/><c>1</c></p:a>"},
        {"<a>one <b>1</b> two</a>", SET("/a/b", "2"), "<a>one <b>2</b> two</a>"},
        {LATIN_1 "<a x='\xe9'/>", SET("/a", "'€'"), LATIN_1 "<a x='\xe9'>&#8364;</a>"},
        {"<a><b/><b/></a>", SET("/a/b", "1"),
         "/a/b is several elements, so it needs an index or a list"},
        {"<a>1</a>", SET("/a", "null"), "/a cannot be null in XML: remove it, or make it \"\""},
        {"<a>1</a>", SET("/a", "'\\u0001'"), "/a has a control character, which XML cannot hold"},
        {"<a/>", SET("/a/b c", "1"), "/a/b c must have a name that XML allows"},
        {"<a/>", SET("/a/@b=", "1"), "/a/@b= must have a name that XML allows"},
        {"<a/>", SET("/a/@b", "[]"), "/a/@b must be a string, a number or a boolean"},
        {"<a/>", SET("/a/b", "[[]]"), "/a/b/0 is a list in a list, which XML cannot hold"},
        {"<a/>", SET("/b", "1"), "the body must have exactly one element at its top"},
        {"<a/>", SET("/a/p:b", "1"),
         "the body would have a name that XML does not allow, or a prefix that is not declared "
         "there"},
        {"<a>one <b/></a>", SET("/a/#text", "2"),
         "/a has elements, and a patch cannot change the text between them"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        const char *expected = rows[i][2];
        assert_patched(
            *state, &xml_format, (BodyInput){.bytes = bytes_of_string(rows[i][0])}, rows[i][1],
            *expected == '<' ? bytes_to_hex(*state, bytes_of_string(expected)) : expected);
    }
}

static void a_patch_keeps_utf_16(void **state)
{
    BodyInput input = {.bytes = BYTES("\xff\xfe<\0a\0/\0>\0")};
    assert_patched(*state, &xml_format, input, SET("/a", "'é'"),
                   "fffe 3c0061003e00 e900 3c002f0061003e00");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(elements_become_fields),
        ARENA_TEST(size_nesting_and_values_are_limited),
        cmocka_unit_test(only_what_begins_as_xml_is_taken_for_it),
        ARENA_TEST(a_pointer_works_whatever_shape_an_element_has),
        ARENA_TEST(a_patch_changes_only_what_it_names),
        ARENA_TEST(a_patch_keeps_utf_16),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* letter/query/value_list.c: the values, sorted by their text and by the number that they spell.
 * It must agree with the plain values of match.c. */
#include "letter/query/value_list.h"

#include "base/number.h"
#include "letter/header.h"
#include "json/scan.h"

#include <stdlib.h>

typedef struct {
    Bytes text;
    uint32_t place;
    bool has_matched;
} Entry;

typedef struct {
    Entry *entries;
    size_t count;
} Index;

struct ValueList {
    Index texts;
    Index numbers;
    bool *has_matched;
};

static int entry_order(const void *a, const void *b)
{
    return bytes_compare(((const Entry *)a)->text, ((const Entry *)b)->text);
}

/* False unless it is a number as JSON writes them. */
static bool spell_number(Arena *arena, Bytes text, Bytes *out)
{
    ExactNumber number;
    JsonValue value;
    if (!json_scan(text, &value) || !number_parse(value, &number))
        return false;
    *out = number.extreme ? value : bytes_of_string(number_format(arena, &number));
    return true;
}

ValueList *value_list_new(Arena *arena, const char *const *values, size_t count)
{
    ValueList *list = ARENA_NEW(arena, ValueList, 1);
    list->texts.entries = ARENA_NEW(arena, Entry, count);
    list->numbers.entries = ARENA_NEW(arena, Entry, count);
    list->has_matched = ARENA_NEW(arena, bool, count);
    for (uint32_t i = 0; i < count; i++) {
        Entry entry = {bytes_of_string(values[i]), i, false};
        list->texts.entries[list->texts.count++] = entry;
        g_autoptr(Arena) scratch = arena_new();
        Bytes number;
        if (!spell_number(scratch, entry.text, &number))
            continue;
        /* Nearly all are spelt that way already, and need no copy. */
        if (!bytes_equal(number, entry.text))
            entry.text = bytes_copy(arena, number);
        list->numbers.entries[list->numbers.count++] = entry;
    }
    qsort(list->texts.entries, list->texts.count, sizeof(Entry), entry_order);
    qsort(list->numbers.entries, list->numbers.count, sizeof(Entry), entry_order);
    return list;
}

static bool look_up(ValueList *list, const Index *index, Bytes text)
{
    Entry *end = index->entries + index->count;
    Entry *entry =
        bsearch(&(Entry){.text = text}, index->entries, index->count, sizeof(Entry), entry_order);
    /* A value that is listed many times is gone through once, however many letters have it. */
    if (!entry || entry->has_matched)
        return entry != NULL;
    while (entry > index->entries && bytes_equal(entry[-1].text, text))
        entry--;
    for (; entry < end && bytes_equal(entry->text, text); entry++)
        entry->has_matched = list->has_matched[entry->place] = true;
    return true;
}

static bool match_text(ValueList *list, Arena *arena, Bytes text, bool is_number)
{
    Bytes number;
    return is_number && spell_number(arena, text, &number) ? look_up(list, &list->numbers, number)
                                                           : look_up(list, &list->texts, text);
}

static bool match_header(ValueList *list, Arena *arena, const Header *header)
{
    return header->value_case != HEADER__VALUE__NOT_SET &&
           header->value_case != HEADER__VALUE_CONTAINER &&
           match_text(list, arena, header_to_text(arena, header), header_is_number(header));
}

Truth value_list_match(ValueList *list, const Field *field, BodyView *view)
{
    g_autoptr(Arena) arena = arena_new();
    if (!field->key && field->kind == FIELD_HEADER) {
        size_t count = 0;
        const Header **headers = field_find_headers(arena, field, view->letter->message, &count);
        bool any = false;
        for (size_t i = 0; i < count; i++)
            any |= match_header(list, arena, headers[i]);
        return truth_of(any);
    }
    bool is_json = !field->key && field->kind == FIELD_BODY;
    Bytes found;
    Truth truth = is_json ? body_view_find(view, field->pointer, &found)
                          : field_find(arena, field, view, &found);
    if (truth != TRUTH_YES)
        return truth;
    return truth_of(match_text(list, arena, is_json ? json_text(arena, found) : found,
                               is_json && found.data[0] != '"'));
}

bool value_list_has_matched(const ValueList *list, size_t place)
{
    return list->has_matched[place];
}

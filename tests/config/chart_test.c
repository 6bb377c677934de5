/* config/chart_test.c: the Helm chart knows which settings are not text. */
#include "config/sections.h"
#include "support/manual.h"
#include "support/test.h"

#include <stdio.h>

static void list_non_texts(Arena *arena, const Section *section, const char *prefix, GString *out)
{
    for (const Setting *setting = section->settings; setting->key; setting++) {
        const char *name = arena_printf(arena, "%s%s", prefix, setting->key);
        const char *joint = setting->kind == SETTING_NAMED  ? ".NAME."
                            : setting->kind == SETTING_LIST ? "[]."
                                                            : ".";
        /* A dialect's picks nest without end. */
        if (setting->section && setting->section->lone_map)
            continue;
        if (setting->section)
            list_non_texts(arena, setting->section, arena_printf(arena, "%s%s", name, joint), out);
        else if (setting->kind >= SETTING_BOOL && setting->kind <= SETTING_REAL)
            g_string_append_printf(out, "%s\n", name);
    }
}

/* Prints the list when it differs, ready to be pasted. */
static void the_chart_lists_every_number_and_switch(void **state)
{
    g_autoptr(GString) names = g_string_new("");
    list_non_texts(*state, &root_section, "", names);
    const char *listed = manual_page(*state, "../helm/dlo/files/numbers-and-switches.txt");
    if (!g_str_equal(names->str, listed))
        fputs(names->str, stdout);
    assert_string_equal(names->str, listed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(the_chart_lists_every_number_and_switch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

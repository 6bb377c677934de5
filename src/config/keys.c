/* config/keys.c: the business keys. */
#include "config/sections.h"

static const Setting settings[] = {
    {SETTING("from", SETTING_TEXT, BusinessKey, field.text), .required = true,
     .help = "`header.NAME`, `label.NAME` or `body./json/pointer`"},
    {0},
};

static bool check_key(const SectionCheck *check, void *item, Error *err)
{
    BusinessKey *key = item;
    return field_parse_definition(check->arena, key->field.text, &key->field, err) ||
           section_blame(check, "from", err);
}

const Section keys_section = {settings, sizeof(BusinessKey), .shorthand = true, .check = check_key};

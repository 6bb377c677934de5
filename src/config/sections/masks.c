/* config/sections/masks.c: the fields that are hidden from the role support. */
#include "config/sections.h"

enum {
    /* Each may or may not stand for a step, so the work doubles with each. */
    WILDCARDS_MAX = 4
};

static const Setting settings[] = {
    {SETTING("field", SETTING_TEXT, MaskConfig, field.text), .required = true,
     .help = "`body./json/pointer`, `header.NAME`, `label.NAME` or `key.NAME`; in a pointer, `*` "
             "is any member"},
    {0},
};

static bool check_mask(const SectionCheck *check, void *item, Error *err)
{
    Field *field = &((MaskConfig *)item)->field;
    if (!field_parse(check->arena, field->text, &check->config->keys, field, err))
        return section_blame(check, "field", err);
    field->key = NULL;
    size_t wildcards = 0;
    for (size_t i = 0; i < field->pointer.count; i++)
        wildcards +=
            bytes_is(field->pointer.steps[i], "*") || bytes_is(field->pointer.steps[i], "0");
    return wildcards <= WILDCARDS_MAX ||
           section_refuse(check, "field", err, "at most 4 of its steps may be * or 0");
}

const Section masks_section = {settings, sizeof(MaskConfig), .shorthand = true, .lone_map = true,
                               .check = check_mask};

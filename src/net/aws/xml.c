/* net/aws/xml.c: one pass of GLib's parser for each element asked for. */
#include "net/aws/xml.h"

typedef struct {
    Arena *arena;
    const char *element;
    TextList texts;
} ElementSearch;

static void collect_text(GMarkupParseContext *context, const char *text, gsize size, gpointer data,
                         GError **error G_GNUC_UNUSED)
{
    ElementSearch *search = data;
    TextList *texts = &search->texts;
    if (size > 0 && g_strcmp0(g_markup_parse_context_get_element(context), search->element) == 0)
        ARENA_APPEND(search->arena, texts->items, texts->count,
                     arena_copy(search->arena, text, size));
}

bool xml_texts(Arena *arena, Bytes xml, const char *element, TextList *out)
{
    static const GMarkupParser parser = {.text = collect_text};
    ElementSearch search = {.arena = arena, .element = element};
    g_autoptr(GMarkupParseContext) context = g_markup_parse_context_new(&parser, 0, &search, NULL);
    bool parsed =
        g_markup_parse_context_parse(context, (const char *)xml.data, (gssize)xml.len, NULL) &&
        g_markup_parse_context_end_parse(context, NULL);
    *out = search.texts;
    return parsed;
}

const char *xml_text(Arena *arena, Bytes xml, const char *element)
{
    TextList texts;
    return xml_texts(arena, xml, element, &texts) && texts.count > 0 ? texts.items[0] : NULL;
}

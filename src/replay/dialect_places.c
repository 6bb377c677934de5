/* replay/dialect_places.c: a place that no letter has is most likely misspelt. */
#include "replay/dialect_places.h"

#define KEY(name)                                                                                  \
    {                                                                                              \
#name, offsetof(Dialect, name)                                                             \
    }

static const struct {
    const char *name;
    size_t offset;
} keys[] = {
    KEY(when),
    KEY(origin),
    KEY(exchange),
    KEY(routing_key),
    KEY(partition),
    KEY(offset),
    KEY(consumer),
    KEY(type),
    KEY(text),
    KEY(trace),
    KEY(code),
    KEY(time),
    KEY(attempts),
    KEY(next_attempt),
    KEY(retries),
    KEY(deadline),
    KEY(counters),
    KEY(unwrap.body),
    KEY(unwrap.key),
    KEY(unwrap.headers),
    KEY(unwrap.id),
    KEY(unwrap.correlation_id),
    KEY(unwrap.content_type),
    KEY(unwrap.content_encoding),
    KEY(unwrap.reply_to),
    KEY(unwrap.type),
    KEY(unwrap.app_id),
    KEY(unwrap.user_id),
    KEY(unwrap.priority),
    KEY(unwrap.delivery_mode),
    KEY(unwrap.time),
};

static void add_places(DialectPlaces *places, const Dialect *dialect, const char *key, Picks picks)
{
    for (size_t i = 0; i < picks.count; i++) {
        CountedPlace place = {dialect, &picks.items[i], PROTO_NEW(places->arena, dialect_place)};
        place.counts->dialect = dialect->name;
        place.counts->key = key;
        place.counts->place = pick_name(place.pick);
        ARENA_APPEND(places->arena, places->items, places->count, place);
    }
}

DialectPlaces dialect_places_of(Arena *arena, DialectList dialects)
{
    DialectPlaces places = {.arena = arena};
    for (size_t d = 0; d < dialects.count; d++)
        for (size_t k = 0; k < G_N_ELEMENTS(keys); k++)
            add_places(&places, &dialects.items[d], keys[k].name,
                       G_STRUCT_MEMBER(Picks, &dialects.items[d], keys[k].offset));
    return places;
}

/* For header.a.b.c, where the message has a header a: header.a./b/c. Else "". */
static const char *suggest_pointer(Arena *arena, const Pick *pick, const Message *message)
{
    if (pick->place != PLACE_FIELD || pick->field.kind != FIELD_HEADER)
        return "";
    Bytes name = pick->field.header;
    for (size_t i = 0; i < message->n_headers; i++) {
        Bytes start = message->headers[i]->name;
        if (message->headers[i]->depth > 0 || start.len >= name.len ||
            name.data[start.len] != '.' || !bytes_equal(bytes_slice(name, 0, start.len), start))
            continue;
        Bytes rest = bytes_slice(name, start.len, name.len);
        char *pointer = arena_copy(arena, rest.data, rest.len);
        return arena_printf(arena, "header.%s.%s", bytes_to_text(arena, start),
                            g_strdelimit(pointer, ".", '/'));
    }
    return "";
}

void dialect_places_count(DialectPlaces *places, BrokerKind kind, const Letter *letter)
{
    g_autoptr(Arena) arena = arena_new();
    Picker picker = {.arena = arena, .letter = letter};
    bool fits = false;
    for (size_t i = 0; i < places->count; i++) {
        const CountedPlace *place = &places->items[i];
        DialectPlace *counts = place->counts;
        if (picker.dialect != place->dialect) {
            picker.dialect = place->dialect;
            fits = place->dialect->brokers & kind && picker_fits(&picker);
        }
        bool is_there = pick_has_place(&picker, place->pick);
        counts->fitting_count += fits;
        counts->found_count += fits && is_there;
        if (!is_there && !*counts->suggestion)
            counts->suggestion = suggest_pointer(places->arena, place->pick, letter->message);
    }
}

/* broker/dialects/replay.c: every dialect that fits a letter has its say, since a message may have
 * passed through several frameworks. */
#include "broker/dialects/replay.h"

#include "broker/dialects/dialect.h"
#include "broker/dialects/edit.h"
#include "broker/dialects/envelope.h"

typedef struct {
    DialectSet all;
    DialectSet fitting; /* The letter, or the message in its envelope. */
    Letter letter;      /* With that message. */
} Opened;

static bool has_dialect(DialectSet set, const Dialect *dialect)
{
    for (size_t i = 0; i < set.count; i++)
        if (set.items[i] == dialect)
            return true;
    return false;
}

static Opened open_letter(Arena *arena, DialectList own, unsigned brokers, const Letter *letter)
{
    Opened opened = {.all = dialects_for(arena, own, brokers), .letter = *letter};
    DialectSet *fitting = &opened.fitting;
    *fitting = dialects_fitting(arena, opened.all, letter);
    opened.letter.message = arena_copy(arena, letter->message, sizeof(Message));
    bool is_unwrapped = false;
    for (size_t i = 0; i < fitting->count && !is_unwrapped; i++) {
        const Picker picker = {
            .arena = arena, .letter = &opened.letter, .dialect = fitting->items[i]};
        is_unwrapped = picks_hold(&picker, picker.dialect->unwrap.body);
        opened.letter.message = envelope_open(&picker);
    }
    DialectSet inner =
        is_unwrapped ? dialects_fitting(arena, opened.all, &opened.letter) : (DialectSet){0};
    for (size_t i = 0; i < inner.count; i++)
        if (!has_dialect(*fitting, inner.items[i]))
            ARENA_APPEND(arena, fitting->items, fitting->count, inner.items[i]);
    return opened;
}

Message *dialects_restore(Arena *arena, DialectList own, unsigned brokers, const Letter *letter,
                          bool *is_signed)
{
    Opened opened = open_letter(arena, own, brokers, letter);
    Message *message = opened.letter.message;
    for (size_t i = 0; i < opened.fitting.count; i++) {
        const Dialect *dialect = opened.fitting.items[i];
        const Picker picker = {.arena = arena, .letter = &opened.letter, .dialect = dialect};
        if (picks_hold(&picker, dialect->signature)) {
            *is_signed = true;
            continue;
        }
        headers_strip(arena, message, dialect->strip);
        headers_reset(arena, message, dialect->reset);
    }
    for (size_t i = 0; i < opened.all.count; i++)
        headers_strip(arena, message, opened.all.items[i]->strip_always);
    return message;
}

static const char *describe_fault(const Picker *picker)
{
    Picks places = picker->dialect->unwrap.body;
    const char *start =
        arena_printf(picker->arena, "the dialect %s cannot unwrap it", picker->dialect->name);
    for (size_t i = 0; i < places.count; i++)
        if (pick_has_place(picker, &places.items[i]))
            return arena_printf(picker->arena, "%s: %s is not written as `unwrap` says", start,
                                pick_name(&places.items[i]));
    return arena_printf(picker->arena, "%s: it has no %s", start, pick_name(places.items));
}

const char *dialects_envelope_fault(Arena *arena, DialectList own, unsigned brokers,
                                    const Letter *letter)
{
    DialectSet all = dialects_for(arena, own, brokers);
    const char *fault = NULL;
    for (size_t i = 0; i < all.count; i++) {
        const Picker picker = {.arena = arena, .letter = letter, .dialect = all.items[i]};
        if (picker.dialect->unwrap.body.count == 0 || !picker_fits(&picker))
            continue;
        if (picks_hold(&picker, picker.dialect->unwrap.body))
            return NULL;
        fault = fault ? fault : describe_fault(&picker);
    }
    return fault;
}

static void add_present(const Picker *picker, Picks picks, FieldList *fields)
{
    Bytes value;
    for (size_t i = 0; i < picks.count; i++)
        if (pick_read(picker, &picks.items[i], &value) && value.len > 0)
            ARENA_APPEND(picker->arena, fields->items, fields->count, picks.items[i].field);
}

ReplayNotes dialects_replay_notes(Arena *arena, DialectList own, unsigned brokers,
                                  const Letter *letter)
{
    Opened opened = open_letter(arena, own, brokers, letter);
    ReplayNotes notes = {0};
    for (size_t i = 0; i < opened.fitting.count; i++) {
        const Dialect *dialect = opened.fitting.items[i];
        const Picker picker = {.arena = arena, .letter = &opened.letter, .dialect = dialect};
        add_present(&picker, dialect->deadline, &notes.deadlines);
        add_present(&picker, dialect->counters, &notes.counters);
        notes.is_pointer |= dialect->pointer;
    }
    return notes;
}

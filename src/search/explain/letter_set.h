/* search/explain/letter_set.h: some of the letters that are compared, by their numbers. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum {
    SIDE_SELECTION,
    SIDE_BASELINE,
    SIDES
} Side;

enum {
    SIDE_LETTERS_MAX = 5000,
    LETTER_SET_WORDS = SIDES * SIDE_LETTERS_MAX / 64 + 1
};

typedef struct {
    uint64_t words[LETTER_SET_WORDS];
} LetterSet;

static inline void letter_set_add(LetterSet *set, size_t letter)
{
    set->words[letter / 64] |= UINT64_C(1) << letter % 64;
}

static inline bool letter_set_has(const LetterSet *set, size_t letter)
{
    return set->words[letter / 64] >> letter % 64 & 1;
}

static inline void letter_set_add_all(LetterSet *set, const LetterSet *other)
{
    for (size_t i = 0; i < LETTER_SET_WORDS; i++)
        set->words[i] |= other->words[i];
}

static inline void letter_set_remove_all(LetterSet *set, const LetterSet *other)
{
    for (size_t i = 0; i < LETTER_SET_WORDS; i++)
        set->words[i] &= ~other->words[i];
}

static inline void letter_set_keep_only(LetterSet *set, const LetterSet *other)
{
    for (size_t i = 0; i < LETTER_SET_WORDS; i++)
        set->words[i] &= other->words[i];
}

/* How many letters are in both. */
static inline size_t letter_set_count(const LetterSet *set, const LetterSet *other)
{
    size_t count = 0;
    for (size_t i = 0; i < LETTER_SET_WORDS; i++)
        count += (size_t)__builtin_popcountll(set->words[i] & other->words[i]);
    return count;
}

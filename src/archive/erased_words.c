/* archive/erased_words.c: one pass finds the words that anything quotes, which are few, and another
 * looks for those in the letters that are left. */
#include "archive/erased_words.h"

#include "archive/scan.h"
#include "store/archive/erasure_leftovers.h"

#include <stdlib.h>

enum {
    /* More take another round of both passes. */
    ROUND_WORDS = 2 << 20,
    STEP_LETTERS = 2000,
    STEP_BYTES = 8 << 20,
};

typedef enum {
    IS_QUOTED = 1,
    IS_SHARED = 2,
    IS_NAMED = 4,
} WordFlag;

typedef struct {
    Word word;
    unsigned flags;
} Verdict;

struct ErasedWords {
    const Archive *archive;
    RunReceipt *receipt;
    GArray *verdicts; /* On the words that go, in order. */

    /* Of the round under way. */
    WordList round;
    uint8_t *flags;
    size_t unshared; /* Quoted, and not yet seen in a letter that is left. */
    Fragments fragments;
};

ErasedWords *erased_words_new(const Archive *archive, RunReceipt *receipt)
{
    ErasedWords *words = g_new(ErasedWords, 1);
    *words =
        (ErasedWords){archive, receipt, .verdicts = g_array_new(false, false, sizeof(Verdict))};
    return words;
}

void erased_words_free(ErasedWords *words)
{
    if (words)
        g_array_unref(words->verdicts);
    g_free(words);
}

static uint8_t *flags_of(const ErasedWords *words, Word word)
{
    const Word *found =
        bsearch(&word, words->round.items, words->round.count, sizeof word, word_order);
    return found ? &words->flags[found - words->round.items] : NULL;
}

static bool mark_quoted(Word word, CensorScope scope G_GNUC_UNUSED, void *context)
{
    ErasedWords *words = context;
    uint8_t *flags = flags_of(words, word);
    if (flags && !(*flags & IS_QUOTED)) {
        *flags |= IS_QUOTED;
        words->unshared++;
    }
    return false;
}

static void mark_shared(Word word, void *context)
{
    ErasedWords *words = context;
    uint8_t *flags = flags_of(words, word);
    if (flags && (*flags & (IS_QUOTED | IS_SHARED)) == IS_QUOTED) {
        *flags |= IS_SHARED;
        words->unshared--;
    }
}

/* Both say whether to go on. */
static bool look_for_quotes(ErasedWords *words, Arena *arena, Letter *letter)
{
    Censor marker = {mark_quoted, words, &words->archive->config->keys};
    for (size_t i = 0; i < letter->n_timeline; i++)
        censor_timeline_entry(&marker, arena, letter->timeline[i]);
    return true;
}

static bool look_for_shared(ErasedWords *words, Arena *arena G_GNUC_UNUSED, Letter *letter)
{
    letter_words(letter, &(WordSink){mark_shared, words, &words->fragments, .takes_all = true,
                                     .decoders = &words->archive->config->decoders});
    return words->unshared > 0;
}

static bool read_letters(ErasedWords *words, bool archived,
                         bool (*look)(ErasedWords *, Arena *, Letter *), Error *err)
{
    const Archive *archive = words->archive;
    Query all = {.text = "", .keys = &archive->config->keys};
    Search search = {.query = &all, .whole = true, .for_erasure = true};
    while (!search.finished) {
        g_autoptr(Arena) arena = arena_new();
        Found found;
        if (archived
                ? !scan_step(archive, &search, SIZE_MAX, STEP_BYTES, arena, &found, err)
                : !search_step(archive->db, &search, STEP_LETTERS, STEP_BYTES, arena, &found, err))
            return false;
        scan_name_unread(&found, words->receipt);
        for (size_t i = 0; i < found.count; i++)
            if (!look(words, arena, found.letters[i]))
                return true;
    }
    return true;
}

static bool run_round(ErasedWords *words, WordList named, Error *err)
{
    Db *db = words->archive->db;
    Censor marker = {mark_quoted, words, &words->archive->config->keys};
    words->unshared = 0;
    if (!quotes_clear_texts(db, &marker, NULL, err) ||
        !quotes_clear_jobs(db, &marker, "", NULL, err) ||
        !quotes_clear_timelines(db, &marker, NULL, err) ||
        !read_letters(words, true, look_for_quotes, err) ||
        (words->unshared > 0 && !read_letters(words, false, look_for_shared, err)) ||
        (words->unshared > 0 && !read_letters(words, true, look_for_shared, err)))
        return false;
    for (size_t i = 0; i < named.count; i++) {
        uint8_t *flags = flags_of(words, named.items[i]);
        if (flags)
            *flags |= IS_NAMED;
    }
    for (size_t i = 0; i < words->round.count; i++) {
        Verdict verdict = {words->round.items[i], words->flags[i]};
        if ((verdict.flags & IS_QUOTED) &&
            (!(verdict.flags & IS_SHARED) || (verdict.flags & IS_NAMED) ||
             word_is_address(verdict.word)))
            g_array_append_val(words->verdicts, verdict);
    }
    return true;
}

bool erased_words_find(ErasedWords *words, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    Db *db = words->archive->db;
    if (!quotes_load_fragments(db, arena, &words->fragments, err))
        return false;
    Word last = 0;
    for (const Word *after = NULL;; after = &last) {
        g_autoptr(Arena) scratch = arena_new();
        WordList named;
        if (!leftovers_words(db, after, ROUND_WORDS, scratch, &words->round, &named, err))
            return false;
        words->flags = ARENA_NEW(scratch, uint8_t, words->round.count);
        if (words->round.count > 0 && !run_round(words, named, err))
            return false;
        if (words->round.count < ROUND_WORDS)
            return true;
        last = words->round.items[ROUND_WORDS - 1];
    }
}

bool erased_words_are_none(const ErasedWords *words)
{
    return words->verdicts->len == 0;
}

static bool removes(Word word, CensorScope scope, void *context)
{
    const GArray *verdicts = ((const ErasedWords *)context)->verdicts;
    const Verdict *verdict = verdicts->len > 0 ? bsearch(&word, verdicts->data, verdicts->len,
                                                         sizeof(Verdict), word_order)
                                               : NULL;
    return verdict && (scope == CENSOR_FREE_TEXT || !(verdict->flags & IS_SHARED));
}

Censor erased_words_censor(ErasedWords *words)
{
    return (Censor){removes, words, &words->archive->config->keys};
}

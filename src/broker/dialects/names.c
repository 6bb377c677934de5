/* broker/dialects/names.c: a name is words, between punctuation, digits and changes of case. */
#include "broker/dialects/names.h"

#include <string.h>

enum {
    /* It may go with the other words, as in "dead-letter-queue". */
    SAYS_NOTHING = 1 << 8,
    MARKS_DEAD_LETTERS = SAYS_DEAD | SAYS_PARKED,
};

#define WORD(text, sense)                                                                          \
    {                                                                                              \
        text, sizeof(text) - 1, sense                                                              \
    }

static const struct {
    const char *text;
    size_t size;
    unsigned sense;
} words[] = {
    WORD("dlq", SAYS_DEAD),
    WORD("dlt", SAYS_DEAD),
    WORD("dlx", SAYS_DEAD),
    WORD("dead", SAYS_DEAD),
    WORD("deadletter", SAYS_DEAD),
    WORD("deadletters", SAYS_DEAD),
    WORD("xq", SAYS_DEAD),
    WORD("error", SAYS_PARKED),
    WORD("errors", SAYS_PARKED),
    WORD("failed", SAYS_PARKED),
    WORD("failures", SAYS_PARKED),
    WORD("parked", SAYS_PARKED),
    WORD("parking", SAYS_PARKED),
    WORD("parkinglot", SAYS_PARKED),
    WORD("poison", SAYS_PARKED),
    WORD("quarantine", SAYS_PARKED),
    WORD("skipped", SAYS_PARKED),
    WORD("unroutable", SAYS_UNROUTABLE),
    WORD("unrouted", SAYS_UNROUTABLE),
    WORD("alternate", SAYS_UNROUTABLE),
    WORD("ae", SAYS_UNROUTABLE),
    WORD("wait", SAYS_DELAY),
    WORD("retry", SAYS_DELAY),
    WORD("retries", SAYS_DELAY),
    WORD("delay", SAYS_DELAY),
    WORD("delays", SAYS_DELAY),
    WORD("delayed", SAYS_DELAY),
    WORD("backoff", SAYS_DELAY),
    WORD("cooldown", SAYS_DELAY),
    WORD("deferred", SAYS_DELAY),
    WORD("dq", SAYS_DELAY),
    WORD("ttl", SAYS_MAYBE_DELAY),
    WORD("waiting", SAYS_MAYBE_DELAY),
    WORD("hold", SAYS_MAYBE_DELAY),
    WORD("holding", SAYS_MAYBE_DELAY),
    WORD("later", SAYS_MAYBE_DELAY),
    WORD("pause", SAYS_MAYBE_DELAY),
    WORD("sleep", SAYS_MAYBE_DELAY),
    WORD("requeue", SAYS_MAYBE_DELAY),
    WORD("scheduled", SAYS_MAYBE_DELAY),
    WORD("letter", SAYS_NOTHING),
    WORD("letters", SAYS_NOTHING),
    WORD("lot", SAYS_NOTHING),
    WORD("queue", SAYS_NOTHING),
    WORD("q", SAYS_NOTHING),
    WORD("topic", SAYS_NOTHING),
};

typedef struct {
    size_t start;
    size_t end;
} Word;

static bool is_punctuation(uint8_t byte)
{
    return byte <= INT8_MAX && !g_ascii_isalnum(byte);
}

static bool begins_word(uint8_t before, uint8_t byte)
{
    return g_ascii_isdigit(before) != g_ascii_isdigit(byte) ||
           (g_ascii_islower(before) && g_ascii_isupper(byte));
}

/* Moves `word`, which starts as {0}, to the next one. */
static bool next_word(Bytes name, Word *word)
{
    size_t at = word->end;
    while (at < name.len && is_punctuation(name.data[at]))
        at++;
    if (at == name.len)
        return false;
    word->start = at++;
    while (at < name.len && !is_punctuation(name.data[at]) &&
           !begins_word(name.data[at - 1], name.data[at]))
        at++;
    word->end = at;
    return true;
}

static unsigned sense_of(Bytes name, Word word)
{
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (words[i].size == word.end - word.start &&
            g_ascii_strncasecmp((const char *)name.data + word.start, words[i].text,
                                words[i].size) == 0)
            return words[i].sense;
    return 0;
}

unsigned name_says(Bytes name, Bytes beside)
{
    unsigned senses = 0;
    bool is_shared = true;
    for (Word word = {0}, other = {0}; next_word(name, &word);) {
        is_shared = is_shared && next_word(beside, &other) &&
                    bytes_equal(bytes_slice(name, word.start, word.end),
                                bytes_slice(beside, other.start, other.end));
        if (!is_shared)
            senses |= sense_of(name, word);
    }
    return senses & ~(unsigned)SAYS_NOTHING;
}

/* A number, or the unit that is written against one. */
static bool is_duration(Bytes name, Word word)
{
    return g_ascii_isdigit(name.data[word.start]) ||
           (word.start > 0 && g_ascii_isdigit(name.data[word.start - 1]) &&
            word.end - word.start <= strlen("ms"));
}

/* Up to the last mark, when only words that say nothing follow it. */
static Bytes before_last_mark(Bytes name, unsigned marks)
{
    size_t stem_end = 0;
    size_t previous_end = 0;
    for (Word word = {0}; next_word(name, &word); previous_end = word.end) {
        unsigned sense = sense_of(name, word);
        if (sense & marks)
            stem_end = previous_end;
        else if (sense != SAYS_NOTHING && !(marks == SAYS_DELAY && is_duration(name, word)))
            stem_end = 0;
    }
    return bytes_slice(name, 0, stem_end);
}

static Bytes after_first_mark(Bytes name)
{
    Word word = {0};
    if (!next_word(name, &word) || !(sense_of(name, word) & MARKS_DEAD_LETTERS))
        return BYTES("");
    while (next_word(name, &word))
        if (sense_of(name, word) != SAYS_NOTHING)
            return bytes_slice(name, word.start, name.len);
    return BYTES("");
}

Bytes name_stem(Bytes dead_letter_queue)
{
    Bytes stem = before_last_mark(dead_letter_queue, MARKS_DEAD_LETTERS);
    return stem.len > 0 ? stem : after_first_mark(dead_letter_queue);
}

Bytes name_before_delay(Bytes name)
{
    return before_last_mark(name, SAYS_DELAY);
}

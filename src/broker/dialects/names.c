/* broker/dialects/names.c: a name is words, between punctuation, digits and changes of case. */
#include "broker/dialects/names.h"

#include <limits.h>
#include <string.h>

enum {
    /* It may go with the other words, as in "dead-letter-queue". */
    SAYS_NOTHING = 1 << 8,
    /* It does not tell one service from another, as in "orders.work" or "all.errors". */
    SAYS_LITTLE = 1 << 9,
    ANY_DELAY = SAYS_DELAY | SAYS_MAYBE_DELAY,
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
    WORD("err", SAYS_PARKED),
    WORD("error", SAYS_PARKED),
    WORD("errors", SAYS_PARKED),
    WORD("failed", SAYS_PARKED),
    WORD("failure", SAYS_PARKED),
    WORD("failures", SAYS_PARKED),
    WORD("faults", SAYS_PARKED),
    WORD("rejected", SAYS_PARKED),
    WORD("rejects", SAYS_PARKED),
    WORD("invalid", SAYS_PARKED),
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
    WORD("work", SAYS_LITTLE),
    WORD("main", SAYS_LITTLE),
    WORD("all", SAYS_LITTLE),
    WORD("app", SAYS_LITTLE),
    WORD("common", SAYS_LITTLE),
    WORD("default", SAYS_LITTLE),
    WORD("global", SAYS_LITTLE),
    WORD("shared", SAYS_LITTLE),
    WORD("final", SAYS_LITTLE),
    WORD("message", SAYS_LITTLE),
    WORD("messages", SAYS_LITTLE),
};

typedef struct {
    size_t start;
    size_t end;
} Word;

static bool is_punctuation(uint8_t byte)
{
    return byte <= INT8_MAX && !g_ascii_isalnum(byte);
}

/* The last capital of several begins a word too, as in EUDeadLetters. */
static bool begins_word(Bytes name, size_t at)
{
    uint8_t before = name.data[at - 1];
    uint8_t byte = name.data[at];
    bool lower_follows = at + 1 < name.len && g_ascii_islower(name.data[at + 1]);
    return g_ascii_isdigit(before) != g_ascii_isdigit(byte) ||
           (g_ascii_isupper(byte) && (g_ascii_islower(before) || lower_follows));
}

static bool word_is(Bytes name, Word word, const char *text, size_t size)
{
    return size == word.end - word.start &&
           g_ascii_strncasecmp((const char *)name.data + word.start, text, size) == 0;
}

/* The whole of what stands between punctuation, if the word begins there; else empty. */
static Bytes part_from(Bytes name, Word word)
{
    if (word.start > 0 && !is_punctuation(name.data[word.start - 1]))
        return BYTES("");
    size_t end = word.end;
    while (end < name.len && !is_punctuation(name.data[end]))
        end++;
    return bytes_slice(name, word.start, end);
}

static size_t count_digits(Bytes text)
{
    size_t count = 0;
    while (count < text.len && g_ascii_isdigit(text.data[count]))
        count++;
    return count;
}

/* Such as 5m. */
static bool is_time_span(Bytes part)
{
    static const char *const units[] = {"ms", "s", "sec", "m", "min", "h", "d"};
    size_t digits = count_digits(part);
    for (size_t i = 0; digits > 0 && i < G_N_ELEMENTS(units); i++)
        if (word_is(part, (Word){digits, part.len}, units[i], strlen(units[i])))
            return true;
    return false;
}

/* Such as v2. */
static bool is_version(Bytes part)
{
    return part.len > 1 && g_ascii_tolower((char)part.data[0]) == 'v' &&
           count_digits(bytes_slice(part, 1, part.len)) == part.len - 1;
}

/* Moves `word`, which starts as {0}, to the next one. A time span or a version is one word. */
static bool next_word(Bytes name, Word *word)
{
    size_t at = word->end;
    while (at < name.len && is_punctuation(name.data[at]))
        at++;
    if (at == name.len)
        return false;
    word->start = at++;
    while (at < name.len && !is_punctuation(name.data[at]) && !begins_word(name, at))
        at++;
    word->end = at;
    Bytes part = part_from(name, *word);
    if (is_time_span(part) || is_version(part))
        word->end = word->start + part.len;
    return true;
}

static unsigned sense_of(Bytes name, Word word)
{
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (word_is(name, word, words[i].text, words[i].size))
            return words[i].sense;
    Bytes text = bytes_slice(name, word.start, word.end);
    return is_time_span(text) ? SAYS_MAYBE_DELAY : is_version(text) ? SAYS_NOTHING : 0;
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
    return senses & ~(unsigned)(SAYS_NOTHING | SAYS_LITTLE);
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

Bytes name_before_any_delay(Bytes name)
{
    size_t end = 0;
    for (Word word = {0}; next_word(name, &word); end = word.end)
        if (sense_of(name, word) & ANY_DELAY)
            return bytes_slice(name, 0, end);
    return BYTES("");
}

Bytes name_before_last_word(Bytes name)
{
    Word last = {0};
    size_t end = 0;
    for (Word word = {0}; next_word(name, &word); last = word)
        end = last.end;
    return bytes_slice(name, 0, end);
}

static Bytes singular(Bytes name, Word word)
{
    bool is_plural = word.end - word.start > 1 && name.data[word.end - 1] == 's';
    return bytes_slice(name, word.start, word.end - is_plural);
}

static bool has_word(Bytes name, Bytes wanted)
{
    for (Word word = {0}; next_word(name, &word);) {
        Bytes text = singular(name, word);
        if (word_is(text, (Word){0, text.len}, (const char *)wanted.data, wanted.len))
            return true;
    }
    return false;
}

/* Words with one of the `ignored` senses do not count, nor does the number in pay.retry.2. */
static bool has_word_beyond(Bytes name, Bytes other, unsigned ignored)
{
    bool is_step = false;
    for (Word word = {0}; next_word(name, &word);) {
        unsigned sense = sense_of(name, word) & ignored;
        is_step = sense & (ANY_DELAY | MARKS_DEAD_LETTERS) || (is_step && is_duration(name, word));
        if (!sense && !is_step && !has_word(other, singular(name, word)))
            return true;
    }
    return false;
}

bool name_points_away(Bytes name, Bytes other)
{
    return has_word_beyond(name, other, UINT_MAX);
}

bool name_serves(Bytes name, Bytes queue)
{
    return name_says(name, queue) & (ANY_DELAY | SAYS_DEAD) && !name_points_away(name, queue) &&
           !has_word_beyond(queue, name, SAYS_NOTHING | SAYS_LITTLE);
}

bool name_starts_with(Bytes name, Bytes start)
{
    return start.len > 0 && bytes_equal(bytes_slice(name, 0, start.len), start);
}

/* letter/erasure/words.h: the values of a letter as digests, by which an erasure knows them in
 * notes and recorded queries once the letter is gone. Case is ignored. */
#pragma once
#include "letter/erasure/fragments.h"
#include "letter/letter.h"

typedef int64_t Word;

Word word_of(Bytes text);
/* A value in its place, such as "body./customer" or "message-id". It may be of any length. */
Word word_of_field(const char *field, Bytes value);
/* For one of `Fragments`. */
Word word_of_fragment(Bytes folded);
/* It is an email address. */
bool word_is_address(Word word);

/* Visits each run of three or more letters and digits, each chain such as a@b.c or 1-2-3, each two
 * of those with a space between, and each two Chinese characters. `part` points into `text`. */
typedef void TextVisit(Bytes part, void *context);
void text_split(Bytes text, TextVisit *visit, void *context);
/* It has only small ASCII letters and spaces, as the fixed part of an error has. */
bool text_is_prose(Bytes text);

typedef struct {
    void (*add)(Word word, void *context);
    void *context;
    const Fragments *fragments; /* May be NULL. */
    /* Also what is no customer's own: names of fields and queues, and the prose of errors. */
    bool takes_all;
} WordSink;

/* A word may come more than once. A letter's timeline is left out. */
void letter_words(const Letter *letter, const WordSink *sink);
void message_words(const Message *message, const WordSink *sink);
/* Of JSON that stands at `field`, or of any other text or bytes. */
void body_words(const char *field, Bytes body, const WordSink *sink);

/* Sorts a GArray of Words, and leaves each once. */
void words_sort(GArray *words);
int word_order(const void *a, const void *b);

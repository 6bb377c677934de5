/* letter/erasure/words.h: the values of a letter as digests, by which an erasure knows them in
 * notes and recorded queries once the letter is gone. Case is ignored. */
#pragma once
#include "letter/body/view.h"
#include "letter/erasure/fragments.h"

typedef int64_t Word;

Word word_of(Bytes text);
/* A value in its place, such as "body./customer" or "message-id". It may be of any length. */
Word word_of_field(const char *field, Bytes value);
/* For one of `Fragments`. */
Word word_of_fragment(Bytes folded);
/* For a word that identifies nobody, and so goes only from texts that dlo made of its letter. */
Word word_of_plain(Bytes text);
/* It is an email address. */
bool word_is_address(Word word);

/* Visits each run of three or more letters and digits, each chain such as a@b.c or 1-2-3, each two
 * of those with a space between, and each two Chinese characters. `part` points into `text`. */
typedef void TextVisit(Bytes part, void *context);
void text_split(Bytes text, TextVisit *visit, void *context);
/* Visits each stretch of two to eight runs of letters and digits, with whatever is between them. A
 * Chinese character counts as a run. */
void text_phrases(Bytes text, TextVisit *visit, void *context);
/* Visits those of the text's parts and phrases that make up the whole of it: itself without the
 * punctuation around it, or else each of its longest phrases. */
void text_whole(Bytes text, TextVisit *visit, void *context);

typedef struct {
    void (*add)(Word word, void *context);
    void *context;
    const Fragments *fragments; /* May be NULL. */
    /* Also what is no customer's own: names of fields and queues, and the prose of errors. */
    bool takes_all;
    bool skips_plain;         /* Those of word_of_plain. */
    const Decoders *decoders; /* May be NULL. */
} WordSink;

/* A word may come more than once. A letter's timeline is left out. */
void letter_words(const Letter *letter, const WordSink *sink);
/* Of one of the letter's messages, or NULL. Without a letter, no schema is known for its body. */
void message_words(const Letter *letter, const Message *message, const WordSink *sink);
/* Of JSON that stands at `field`, or of any other text or bytes. */
void body_words(const char *field, Bytes body, const WordSink *sink);

/* Sorts a GArray of Words, and leaves each once. */
void words_sort(GArray *words);
int word_order(const void *a, const void *b);

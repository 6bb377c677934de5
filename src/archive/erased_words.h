/* archive/erased_words.h: which words of the erased letters must go from what quotes them. A word
 * goes if no letter that is left has it. An email address, and a value that the erasure's query
 * named, go from free text even then. */
#pragma once
#include "archive/archive.h"
#include "store/archive/erasure_quotes.h"

typedef struct ErasedWords ErasedWords;

ErasedWords *erased_words_new(const Archive *archive, RunReceipt *receipt);
void erased_words_free(ErasedWords *words);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ErasedWords, erased_words_free)

/* For the erasures that this run has taken. What it cannot read is named in the receipt. */
MUST_USE bool erased_words_find(ErasedWords *words, Error *err);
/* True when nothing quotes them. */
bool erased_words_are_none(const ErasedWords *words);
Censor erased_words_censor(ErasedWords *words);

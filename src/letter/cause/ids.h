/* letter/cause/ids.h: random text that is known by what stands before it. */
#pragma once
#include "letter/cause/words.h"

/* "req_k3j9x0q2m8v7b1", whichever letters and digits chance has given it. */
bool word_is_prefixed_id(const Word *word);
/* The end of the name of a JVM's proxy, or the name of a temporary file. */
bool word_is_generated_name(const Word *word);

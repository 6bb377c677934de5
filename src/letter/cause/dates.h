/* letter/cause/dates.h: the words in a date, as programming languages print one. */
#pragma once
#include "letter/cause/words.h"

/* Whether a word without a digit is a month, a day, a half of the day or a time zone, in a date. */
bool word_is_in_date(const Word *word, bool follows_value);
/* The size of a space and the time zone's long name that follow a time, or 0. */
size_t date_zone_name_size(Bytes before, Bytes rest);
/* The size of the space, whatever kind, and the "AM" or "p.m." that `rest` starts with, or 0. */
size_t date_half_day_size(Bytes rest);
/* Whether the text goes on with a number, or with a month and a number. */
bool text_precedes_date_or_number(Bytes after);

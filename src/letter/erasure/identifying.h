/* letter/erasure/identifying.h: which texts point to a customer, and which anybody might write. An
 * erasure cannot be undone, so it must not take ordinary words out of other people's notes. */
#pragma once
#include "base/bytes.h"

/* It has only small ASCII letters and spaces, as the fixed part of an error has. */
bool text_is_prose(Bytes text);
bool text_is_email_address(Bytes text);
/* Two to four words that each begin with a capital. */
bool text_is_name(Bytes text);
/* For a part of a longer text: an address, a long number or an id. */
bool part_identifies(Bytes part);
/* For all that a field holds: anything but a short common value, such as 250, true or EUR. */
bool value_identifies(Bytes value);

/* search/explain/serials.h: ids, counters and timestamps. Letters that failed one after another
 * have them close together, and that explains nothing. Pure. */
#pragma once
#include "base/number.h"
#include "search/explain/facts.h"

/* One letter's number. */
typedef struct {
    ExactNumber number;
    Bytes text;
    uint16_t letter;
} Reading;

/* `failed_us` is of a letter that has the value. */
bool serial_is_timestamp(const Topic *topic, Bytes value, int64_t failed_us);
/* Its name says that its numbers are ids or times. */
bool serial_by_name(const Topic *topic);
/* Its name says that they are amounts, sizes or the like. */
bool serial_is_quantity(const Topic *topic);
/* These two take sorted readings. They are long or consecutive, as ids are. */
bool serial_by_numbers(const Topic *topic, const Reading *readings, size_t count);
/* On each side, a number that is well above another came later. */
bool serial_grows_with_time(const Facts *facts, const Reading *readings, size_t count);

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
/* They behave like those, and the name is not that of a quantity. `readings` are sorted. */
bool serial_by_numbers(const Facts *facts, const Topic *topic, const Reading *readings,
                       size_t count);

/* search/explain/ranges.c: the range of numbers, or of time, that best sets the selection apart. */
#include "base/clock.h"
#include "search/explain/leads.h"
#include "search/explain/serials.h"

#include <math.h>
#include <stdlib.h>

/* A range goes on to the last value if its gap shrinks by no more than this. */
#define OPEN_END_LOSS 0.03
/* Letters that failed so close to the selection do not show that its time is special. */
#define TIME_MARGIN_US (5 * MINUTE_US)

/* Letters in the order of their values. */
typedef struct {
    uint16_t letter;
    bool is_new_value;
} Point;

typedef struct {
    size_t start;
    size_t end; /* Exclusive. */
    double tries;
} Span;

/* `gaps[i]` is how much larger a share of the selection than of the baseline is before point i. */
static double *running_gaps(Arena *arena, const Facts *facts, const Point *points, size_t count)
{
    double totals[SIDES] = {0};
    for (size_t i = 0; i < count; i++)
        totals[letter_set_has(&facts->sides[SIDE_BASELINE], points[i].letter)]++;
    double *gaps = ARENA_NEW(arena, double, count + 1);
    for (size_t i = 0; i < count; i++)
        gaps[i + 1] = letter_set_has(&facts->sides[SIDE_BASELINE], points[i].letter)
                          ? gaps[i] - 1 / totals[SIDE_BASELINE]
                          : gaps[i] + 1 / totals[SIDE_SELECTION];
    return gaps;
}

/* False when there is none that leaves anything out. */
static bool find_span(Arena *arena, const Facts *facts, const Point *points, size_t count,
                      Span *out)
{
    const double *gaps = running_gaps(arena, facts, points, count);
    Span best = {0};
    double values = 0;
    for (size_t end = 1, lowest = 0; end <= count; end++) {
        if (end < count && !points[end].is_new_value)
            continue;
        values++;
        if (gaps[end] - gaps[lowest] > gaps[best.end] - gaps[best.start])
            best = (Span){lowest, end, 0};
        if (gaps[end] <= gaps[lowest])
            lowest = end;
    }
    if (best.end == 0)
        return false;
    *out = (Span){-gaps[best.start] <= OPEN_END_LOSS ? 0 : best.start,
                  gaps[best.end] <= OPEN_END_LOSS ? count : best.end, values * values / 2};
    return out->start > 0 || out->end < count;
}

static int compare_readings(const void *a, const void *b)
{
    const Reading *first = a;
    const Reading *second = b;
    int order = number_compare(&first->number, &second->number);
    return order ? order : first->letter - second->letter;
}

/* The roundest number from the one to the other, which may be either of them. */
static Reading round_between(Arena *arena, const Reading *low, const Reading *high)
{
    double from = g_ascii_strtod((const char *)low->text.data, NULL);
    for (int power = 15; power >= -9 && fabs(from) < 1e15; power--) {
        char text[G_ASCII_DTOSTR_BUF_SIZE];
        g_snprintf(text, sizeof text, "%.0fe%d", ceil(from / pow(10, power) - 1e-9) + 0.0, power);
        ExactNumber number;
        number_parse(bytes_of_string(text), &number);
        Reading round = {.text = bytes_of_string(number_format(arena, &number))};
        number_parse(round.text, &round.number);
        if (number_compare(&low->number, &round.number) <= 0 &&
            number_compare(&round.number, &high->number) <= 0)
            return round;
    }
    return *low;
}

/* A bound between two neighbours, where `inside` is in the range and the other is not. */
static Reading closed_bound(Arena *arena, const Reading *low, const Reading *high,
                            const Reading *inside)
{
    Reading bound = round_between(arena, low, high);
    const Reading *outside = inside == low ? high : low;
    return number_compare(&bound.number, &outside->number) == 0 ? *inside : bound;
}

static const char *describe_numbers(Arena *arena, const Reading *readings, size_t count, Span span)
{
    const Reading *first = &readings[span.start];
    const Reading *last = &readings[span.end - 1];
    if (span.start > 0 && span.end < count) {
        Reading least = closed_bound(arena, first - 1, first, first);
        Reading most = closed_bound(arena, last, last + 1, last);
        return arena_printf(arena, "%s..%s", least.text.data, most.text.data);
    }
    bool is_above = span.start > 0;
    Reading bound =
        is_above ? round_between(arena, first - 1, first) : round_between(arena, last, last + 1);
    bool or_equal = number_compare(&bound.number, is_above ? &first->number : &last->number) == 0;
    return arena_printf(arena, "%c%s%s", is_above ? '>' : '<', or_equal ? "=" : "",
                        bound.text.data);
}

void leads_of_numbers(Inquiry *inquiry, const Topic *topic)
{
    if (!inquiry->has_baseline || !topic_is_field(topic) || serial_by_name(topic))
        return;
    LetterSet known = leads_known_letters(inquiry->facts, topic);
    g_autoptr(Arena) arena = arena_new();
    Reading *readings = ARENA_NEW(arena, Reading, topic->facts->len);
    size_t count = 0;
    LetterSet numbered = {0};
    for (guint i = 0; i < topic->facts->len; i++) {
        const Fact *fact = &g_array_index(topic->facts, Fact, i);
        Reading reading = {.text = fact_text(fact), .letter = fact->letter};
        if (fact->text && number_parse(reading.text, &reading.number) && !reading.number.extreme &&
            letter_set_has(&known, fact->letter)) {
            readings[count++] = reading;
            letter_set_add(&numbered, fact->letter);
        }
    }
    qsort(readings, count, sizeof *readings, compare_readings);
    Point *points = ARENA_NEW(arena, Point, count);
    for (size_t i = 0; i < count; i++)
        points[i] = (Point){readings[i].letter, i > 0 && number_compare(&readings[i - 1].number,
                                                                        &readings[i].number) != 0};
    Span span;
    if (!find_span(arena, inquiry->facts, points, count, &span) ||
        number_compare(&readings[span.start].number, &readings[span.end - 1].number) == 0)
        return;
    bool follows_time = serial_grows_with_time(inquiry->facts, readings, count);
    if (!serial_is_quantity(topic) && (follows_time || serial_by_numbers(topic, readings, count)))
        return;
    Lead lead = {topic, FINDING_KIND__FINDING_KIND_RANGE, .follows_time = follows_time,
                 .value = bytes_of_string(describe_numbers(arena, readings, count, span))};
    for (size_t i = span.start; i < span.end; i++)
        letter_set_add(&lead.letters, readings[i].letter);
    leads_offer(inquiry, &lead, &known, &numbered, span.tries);
}

typedef struct {
    int64_t minute_us;
    uint16_t letter;
} Moment;

static int compare_moments(const void *a, const void *b)
{
    int64_t first = ((const Moment *)a)->minute_us;
    int64_t second = ((const Moment *)b)->minute_us;
    return (first > second) - (first < second);
}

void leads_of_time(Inquiry *inquiry)
{
    static const Topic topic = {.kind = TOPIC_TIME, .name = "time", .place = "time"};
    const Facts *facts = inquiry->facts;
    g_autoptr(Arena) arena = arena_new();
    size_t count = facts->letter_count;
    Moment *moments = ARENA_NEW(arena, Moment, count);
    Point *points = ARENA_NEW(arena, Point, count);
    for (size_t i = 0; i < count; i++)
        moments[i] =
            (Moment){MAX(facts->times[i].failed_us, 0) / MINUTE_US * MINUTE_US, (uint16_t)i};
    qsort(moments, count, sizeof *moments, compare_moments);
    for (size_t i = 0; i < count; i++)
        points[i] =
            (Point){moments[i].letter, i > 0 && moments[i].minute_us > moments[i - 1].minute_us};
    Span span;
    if (!find_span(arena, facts, points, count, &span))
        return;
    int64_t since_us = moments[span.start].minute_us;
    int64_t until_us = moments[span.end - 1].minute_us + MINUTE_US;
    const char *since = time_format(arena, since_us);
    const char *until = time_format(arena, until_us);
    const char *range = span.start == 0     ? arena_printf(arena, "<%s", until)
                        : span.end == count ? arena_printf(arena, ">=%s", since)
                                            : arena_printf(arena, "%s..%s", since, until);
    Lead lead = {&topic, FINDING_KIND__FINDING_KIND_RANGE, bytes_of_string(range),
                 .follows_time = true};
    LetterSet all = {0};
    LetterSet telling = {0};
    for (size_t i = 0; i < count; i++) {
        bool is_inside = i >= span.start && i < span.end;
        letter_set_add(&all, moments[i].letter);
        if (is_inside)
            letter_set_add(&lead.letters, moments[i].letter);
        if (is_inside || moments[i].minute_us < since_us - TIME_MARGIN_US ||
            moments[i].minute_us >= until_us + TIME_MARGIN_US)
            letter_set_add(&telling, moments[i].letter);
    }
    leads_offer(inquiry, &lead, &all, &telling, span.tries);
}

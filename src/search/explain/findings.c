/* search/explain/findings.c: gathers the leads, keeps one for each fact, and puts them in order. */
#include "search/explain/findings.h"

#include "search/explain/wording.h"

#include <string.h>

/* Nearly every cause began at some time, so that says less than a field does. */
#define TIME_WEIGHT 0.5
enum {
    /* Only the best are chosen from, since each is compared with all before it. */
    CHOICES_MAX = 1000
};

static double strength_of(const Lead *lead)
{
    return lead->strength * (lead->follows_time ? TIME_WEIGHT : 1);
}

/* Of two leads that say the same, the more exact one is kept even if it is a little weaker. */
static double preference_of(const Lead *lead)
{
    static const double weights[] = {[FINDING_KIND__FINDING_KIND_VALUE] = 1,
                                     [FINDING_KIND__FINDING_KIND_MISSING] = 1,
                                     [FINDING_KIND__FINDING_KIND_TYPE] = 0.95,
                                     [FINDING_KIND__FINDING_KIND_RANGE] = 0.9,
                                     [FINDING_KIND__FINDING_KIND_PRESENT] = 0.85};
    return strength_of(lead) * weights[lead->kind];
}

static int compare_by(double (*measure)(const Lead *), const Lead *a, const Lead *b)
{
    if (measure(a) != measure(b))
        return measure(a) > measure(b) ? -1 : 1;
    if (a->topic->kind != b->topic->kind)
        return (int)a->topic->kind - (int)b->topic->kind;
    int order = strcmp(a->topic->name, b->topic->name);
    return order ? order : bytes_compare(a->value, b->value);
}

static int by_strength(const void *a, const void *b)
{
    return compare_by(strength_of, *(Lead *const *)a, *(Lead *const *)b);
}

static int by_preference(const void *a, const void *b)
{
    return compare_by(preference_of, *(Lead *const *)a, *(Lead *const *)b);
}

static bool is_index(const char *step)
{
    return g_ascii_isdigit(step[0]) && (step[1] == '/' || step[1] == '\0');
}

/* Such as /items/0/vat and /items/1/vat. */
static bool differ_only_in_items(const char *a, const char *b)
{
    for (size_t i = 0; a[i] != '\0' || b[i] != '\0'; i++)
        if (a[i] != b[i] && !(i > 0 && a[i - 1] == '/' && is_index(a + i) && is_index(b + i)))
            return false;
    return true;
}

static bool are_related(const Lead *a, const Lead *b)
{
    const char *first = a->topic->place;
    const char *second = b->topic->place;
    return place_is_within(first, second) || place_is_within(second, first) ||
           differ_only_in_items(first, second);
}

/* Most of its letters are already accounted for by leads about the same field. */
static bool is_said_already(const Facts *facts, const GPtrArray *kept, const Lead *lead)
{
    LetterSet said = {0};
    for (guint i = 0; i < kept->len; i++) {
        const Lead *other = kept->pdata[i];
        if (!are_related(lead, other))
            continue;
        if (lead->topic != other->topic && lead->kind == other->kind &&
            bytes_equal(lead->value, other->value))
            return true;
        letter_set_add_all(&said, &other->letters);
    }
    letter_set_keep_only(&said, &lead->letters);
    return 2 * letter_set_count(&said, &facts->sides[SIDE_SELECTION]) >
           lead->contrast.hits[SIDE_SELECTION];
}

static void gather_leads(Inquiry *inquiry, const Restating *restating)
{
    const GPtrArray *topics = inquiry->facts->topics;
    for (guint i = 0; i < topics->len; i++) {
        if (restating_has_topic(restating, topics->pdata[i]))
            continue;
        leads_of_topic(inquiry, topics->pdata[i]);
        leads_of_numbers(inquiry, topics->pdata[i]);
    }
    if (inquiry->has_baseline && !restating_has(restating, "time"))
        leads_of_time(inquiry);
}

static GPtrArray *choose_leads(const Facts *facts, GPtrArray *leads)
{
    GPtrArray *kept = g_ptr_array_new();
    g_ptr_array_sort(leads, by_preference);
    for (guint i = 0; i < MIN(leads->len, CHOICES_MAX); i++)
        if (!is_said_already(facts, kept, leads->pdata[i]))
            g_ptr_array_add(kept, leads->pdata[i]);
    g_ptr_array_sort(kept, by_strength);
    return kept;
}

/* Some names, such as a header's empty one, cannot be written in a query. */
static bool is_valid_term(const char *term, const BusinessKeys *keys)
{
    g_autoptr(Arena) arena = arena_new();
    Query *query = NULL;
    Error ignored;
    return query_parse(arena, term, keys, 0, &query, &ignored);
}

static const char *query_with(Arena *arena, const Query *query, const char *term)
{
    const char *text =
        query->term_count > 0 ? arena_printf(arena, "%s %s", query->text, term) : term;
    return strlen(text) <= QUERY_BYTES_MAX ? text : "";
}

static ExplainOutcome outcome_of(const Facts *facts, bool has_baseline, size_t finding_count)
{
    size_t selected = letter_set_count(facts->sides, facts->sides);
    if (selected == 0)
        return EXPLAIN_OUTCOME__EXPLAIN_OUTCOME_NO_LETTERS;
    if (!has_baseline)
        return EXPLAIN_OUTCOME__EXPLAIN_OUTCOME_NO_BASELINE;
    if (selected < CONTRAST_LETTERS_MIN)
        return EXPLAIN_OUTCOME__EXPLAIN_OUTCOME_TOO_FEW_LETTERS;
    return finding_count > 0 ? EXPLAIN_OUTCOME__EXPLAIN_OUTCOME_FOUND
                             : EXPLAIN_OUTCOME__EXPLAIN_OUTCOME_NOTHING_FOUND;
}

void findings_list(Arena *arena, const Comparison *comparison, ExplainLettersResponse *out)
{
    const Facts *facts = comparison->facts;
    const LetterSet *baseline = &facts->sides[SIDE_BASELINE];
    g_autoptr(Arena) scratch = arena_new();
    g_autoptr(GPtrArray) leads = g_ptr_array_new();
    Inquiry inquiry = {facts,
                       letter_set_count(baseline, baseline) >= CONTRAST_LETTERS_MIN,
                       {comparison->worth[SIDE_SELECTION], comparison->worth[SIDE_BASELINE]},
                       scratch,
                       leads};
    gather_leads(&inquiry, comparison->restating);
    g_autoptr(GPtrArray) chosen = choose_leads(facts, leads);
    for (guint i = 0; i < chosen->len; i++) {
        if (out->n_findings == comparison->limit) {
            out->left_out_count = chosen->len - i;
            break;
        }
        ExplainFinding *finding = wording_of(arena, chosen->pdata[i], inquiry.has_baseline);
        finding->query = query_with(arena, comparison->query, finding->term);
        if (is_valid_term(finding->term, comparison->query->keys))
            ARENA_APPEND(arena, out->findings, out->n_findings, finding);
    }
    out->has_more_fields = facts->has_more_topics || leads->len > CHOICES_MAX;
    out->outcome = outcome_of(facts, inquiry.has_baseline, out->n_findings);
}

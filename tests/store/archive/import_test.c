/* store/archive/import_test.c: where the writer treats imported letters unlike arrivals. */
#include "base/clock.h"
#include "letter/cause/cause.h"
#include "store/archive/import.h"
#include "store/letters/hashes.h"
#include "support/store_fixture.h"

static ImportItem item_of(StoreFixture *f, const char *queue, const char *text, State state)
{
    static Id last;
    last = id_new_after(last, clock_now_us());
    Letter *letter = fixture_report(f, queue, text, "{}")->letter;
    letter->state = state;
    letter->revision = 1;
    letter->receive_time = timestamp_new(f->arena, id_time_us(last));
    return (ImportItem){.id = last, .letter = letter};
}

static void import(StoreFixture *f, ImportItem *items, size_t count)
{
    ImportOptions options = {
        .config = f->config, .audit_id = id_new(clock_now_us()), .audit = AUDIT_ENTRY__INIT};
    Error err;
    assert_ok(import_store(f->db, &options, items, count, &err));
    for (size_t i = 0; i < count; i++)
        assert_int_equal(items[i].outcome, IMPORT_OUTCOME__IMPORT_OUTCOME_STORED);
    fixture_check_counters(f);
}

static void an_import_raises_no_event_and_makes_no_cause_regress(void **state)
{
    StoreFixture *f = *state;
    ImportItem handled = item_of(f, "orders", "boom", STATE__STATE_DISCARDED);
    ImportItem open = item_of(f, "orders", "boom", STATE__STATE_OPEN);
    import(f, &handled, 1);
    import(f, &open, 1);

    assert_int_equal(fixture_number(f, "SELECT count(*) FROM event"), 0);
    assert_int_equal(fixture_number(f, "SELECT count(*) FROM cause WHERE regressed_at IS NULL"), 1);
}

static void the_causes_with_the_lowest_ids_get_the_room(void **state)
{
    StoreFixture *f = *state;
    const char *texts[] = {"no stock", "bad address", "card declined", "too late", "no stock"};
    ImportItem items[G_N_ELEMENTS(texts)];
    int64_t lowest = INT64_MAX;
    for (size_t i = 0; i < G_N_ELEMENTS(items); i++) {
        items[i] = item_of(f, "orders", texts[i], STATE__STATE_OPEN);
        lowest = MIN(lowest, cause_id_of(cause_of(f->arena, items[i].letter)->id));
    }
    f->config->limits.causes_per_origin = 1;
    import(f, items, G_N_ELEMENTS(items));

    for (size_t i = 0; i < G_N_ELEMENTS(items); i++) {
        const Cause *own = cause_of(f->arena, items[i].letter);
        const Cause *overflow = cause_overflow(f->arena, items[i].letter->origin, "");
        assert_string_equal(fixture_get(f, items[i].id)->cause_id,
                            cause_id_of(own->id) == lowest ? own->id : overflow->id);
    }
    assert_int_equal(fixture_number(f, "SELECT count(*) FROM cause"), 2);
}

static void a_restored_letter_brings_its_origin_although_its_cause_is_known(void **state)
{
    StoreFixture *f = *state;
    Id first = STORE(f, fixture_report(f, "orders", "boom", "{}"))->id;
    ImportItem item = item_of(f, "refunds", "boom", STATE__STATE_OPEN);
    item.letter->cause_id = fixture_get(f, first)->cause_id;
    ImportOptions options = {.config = f->config,
                             .restoring = true,
                             .audit_id = id_new(clock_now_us()),
                             .audit = AUDIT_ENTRY__INIT};
    Error err;
    assert_ok(import_store(f->db, &options, &item, 1, &err));

    assert_string_equal(fixture_get(f, item.id)->origin->queue, "refunds");
    assert_string_equal(fixture_get(f, item.id)->cause_id, item.letter->cause_id);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(an_import_raises_no_event_and_makes_no_cause_regress),
        STORE_TEST(the_causes_with_the_lowest_ids_get_the_room),
        STORE_TEST(a_restored_letter_brings_its_origin_although_its_cause_is_known),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* support/store_fixture.h: a migrated database of its own for each test, on a real PostgreSQL. */
#pragma once
#include "store/intake/intake.h"
#include "store/letters/search.h"
#include "support/test.h"

typedef struct {
    Arena *arena;
    Config *config; /* The defaults, which a test may change. */
    const char *url;
    Store *store;
    Db *db;
    LiveConfig *live;
    Intake *intake;
} StoreFixture;

/* A test whose `*state` is a StoreFixture. */
#define STORE_TEST(test)                                                                           \
    cmocka_unit_test_setup_teardown(test, store_fixture_new, store_fixture_free)
int store_fixture_new(void **state);
int store_fixture_free(void **state);

/* A report from `queue` on the broker "rabbit", whose failure has `text`. */
Arrival *fixture_report(StoreFixture *f, const char *queue, const char *text, const char *body);
/* A message that `queue` rejected. Both may be paired. */
Arrival *fixture_drained(StoreFixture *f, const char *queue, const char *body);

/* Stores the arrivals in one batch. */
Receipt *fixture_store(StoreFixture *f, Arrival *const *arrivals, size_t count);
#define STORE(f, ...)                                                                              \
    fixture_store((f), (Arrival *const[]){__VA_ARGS__},                                            \
                  sizeof((Arrival *const[]){__VA_ARGS__}) / sizeof(Arrival *))

Letter *fixture_get(StoreFixture *f, Id id);
Query *fixture_query(StoreFixture *f, const char *text);
/* Every match, whole, found in steps of `step` letters. */
Found fixture_search(StoreFixture *f, const char *query, bool oldest_first, size_t step);
/* The one number that `sql` selects. */
int64_t fixture_number(StoreFixture *f, const char *sql);
/* Fails unless the counters and trends say what counting the letters says. */
void fixture_check_counters(StoreFixture *f);

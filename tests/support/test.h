/* support/test.h: cmocka with what it needs before it, and an arena that outlives a failure. */
#pragma once
#include "base/bytes.h"
#include "base/error.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* A test whose `*state` is an Arena. */
#define ARENA_TEST(test) cmocka_unit_test_setup_teardown(test, test_arena_new, test_arena_free)
int test_arena_new(void **state);
int test_arena_free(void **state);

/* Fails with the message of the local `Error err`. */
#define assert_ok(call) ((call) ? (void)0 : test_fail(err.message, __FILE__, __LINE__))
#define assert_bytes(actual, expected) test_same_bytes((actual), (expected), __FILE__, __LINE__)
/* For a table of cases: names the row. */
#define assert_row(row, actual, expected)                                                          \
    test_same_in_row((row), (actual), (expected), __FILE__, __LINE__)
void test_same_in_row(size_t row, int64_t actual, int64_t expected, const char *file, int line);
G_NORETURN void test_fail(const char *message, const char *file, int line);
void test_same_bytes(Bytes actual, Bytes expected, const char *file, int line);

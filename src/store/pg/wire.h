/* store/pg/wire.h: what writing and reading PostgreSQL's binary format share. */
#pragma once
#include "store/pg/statement.h"

#define POSTGRES_EPOCH_US INT64_C(946684800000000)
enum {
    ARRAY_HEADER_BYTES = 20
};

/* Never a NULL pointer, which libpq would take for SQL's NULL. */
Bytes db_value_bytes(const DbValue *value);

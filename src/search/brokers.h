/* search/brokers.h: refusing a query that names a broker which does not exist. */
#pragma once
#include "access/scope.h"
#include "store/store.h"

/* Whether the query names a broker that is not in the config, and so needs the check below. */
bool brokers_need_check(const Config *config, const Query *query);
/* A name is real when it is in the config, or when the store or the archive has had letters from
 * it. Only those of the scope are looked at, or suggested. */
MUST_USE bool brokers_check(Db *db, const Config *config, const Scope *scope, const Query *query,
                            Error *err);

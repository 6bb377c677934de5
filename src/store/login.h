/* store/login.h: a new password or user for a store that is in use. */
#pragma once
#include "store/store.h"

/* Whether both were opened for the same server and database, whatever their logins. */
bool store_same_place(Store *store, Store *other);
/* Connections that are in use finish their work, and all later ones are opened with `url`. */
void store_change_login(Store *store, const char *url);

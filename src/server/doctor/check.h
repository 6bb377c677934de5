/* server/doctor/check.h: what a check is given. A new check is one function and one row in
 * doctor.c. */
#pragma once
#include "server/doctor/doctor.h"
#include "store/store.h"

typedef struct {
    Arena *arena;
    const Config *config;
    /* Set by the check of the store, once it has found one with this binary's schema. */
    Store *store;
    const char *store_name; /* Set once it has reached a store, with any schema. */
    bool store_is_empty;    /* It has no schema yet. */
    int folder_fd;          /* Of the embedded PostgreSQL's socket, or -1. */
    bool notifies;
    FindingSink *sink;
    void *context;
} Doctor;

/* What the store holds is known, if only that it holds nothing yet. */
static inline bool has_read_store(const Doctor *doctor)
{
    return doctor->store || doctor->store_is_empty;
}

#define SAME_STORE_FIX "if dlo serve runs, give doctor the same --data-dir or --database"

/* Of whom a finding speaks. */
typedef struct {
    Doctor *doctor;
    const char *check;
    const char *name;
    Drain *drain;
} Subject;

void doctor_ok(Subject subject, const char *format, ...) G_GNUC_PRINTF(2, 3);
void doctor_warn(Subject subject, const char *fix, const char *format, ...) G_GNUC_PRINTF(3, 4);
void doctor_fail(Subject subject, const char *fix, const char *format, ...) G_GNUC_PRINTF(3, 4);

void doctor_check_tokens(Doctor *doctor);
void doctor_check_provider(Doctor *doctor);
void doctor_check_store(Doctor *doctor);
void doctor_check_keys(Doctor *doctor);
void doctor_check_registries(Doctor *doctor);
void doctor_check_archive(Doctor *doctor);
void doctor_check_brokers(Doctor *doctor);
void doctor_check_redirects(Doctor *doctor);
void doctor_check_retention(Doctor *doctor);
void doctor_check_teams(Doctor *doctor);
void doctor_check_fields(Doctor *doctor);

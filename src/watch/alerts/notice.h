/* watch/alerts/notice.h: what each kind of notice says, in plain text. */
#pragma once
#include "config/config.h"
#include "dlo/v1/replay_service.pb-c.h"
#include "dlo/v1/status_service.pb-c.h"
#include "dlo/v1/watch_service.pb-c.h"

enum {
    /* The most causes, or notices, that one notice lists. */
    NOTICE_ITEMS_MAX = 10
};

typedef struct {
    Arena *arena;
    const AlertConfig *alert;
    const char *public_url; /* Or NULL. */
} NoticeSource;

Notice *notice_of_cause(NoticeSource source, const Cause *cause);
Notice *notice_of_job(NoticeSource source, const Job *job);
Notice *notice_of_archive(NoticeSource source, const char *error);
Notice *notice_of_drain(NoticeSource source, const Drain *drain, bool resolved);
/* For a backlog or a rate, with those of its `cause_count` causes that have the most letters. */
Notice *notice_of_count(NoticeSource source, uint64_t count, Cause *const *largest,
                        size_t largest_count, size_t cause_count);
/* One in place of many. `waiting` more subjects have not been looked at yet. */
Notice *notice_digest(NoticeSource source, Notice **notices, size_t count, size_t waiting);
Notice *notice_trial(Arena *arena, const char *public_url);

/* job/typed_headers.h: the headers of a repair, as people type them. Pure. */
#pragma once
#include "base/arena.h"
#include "base/error.h"
#include "dlo/v1/replay_service.pb-c.h"

/* "NAME=TEXT" or "NAME: TEXT", without the blanks around either. Quotes are part of the text,
 * except those that keep a blank at one of its ends. */
MUST_USE bool header_setting_parse(Arena *arena, const char *line, HeaderSetting **out, Error *err);
/* The request with its `set_header_lines` in its repair, and no blanks around a header's name. */
MUST_USE bool typed_headers_resolve(Arena *arena, const PlanReplayRequest *request,
                                    const PlanReplayRequest **out, Error *err);

/* config/sections.h: the tables of settings. Each is in sections/, in its own file or root.c. */
#pragma once
#include "config/setting.h"

extern const Section root_section;
extern const Section alerts_section;
extern const Section approval_section;
extern const Section archive_section;
extern const Section brokers_section;
extern const Section decoders_section;
extern const Section dialects_section;
extern const Section fixers_section;
extern const Section grouping_section;
extern const Section keys_section;
extern const Section limits_section;
extern const Section masks_section;
extern const Section notifiers_section;
extern const Section oidc_section;
extern const Section redirects_section;
extern const Section retention_section;
extern const Section rules_section;
extern const Section teams_section;
extern const Section tls_section;
extern const Section tokens_section;

/* The choices of a key `role`. */
extern const char *const role_names[];
/* Checks the key `teams` of an item that may be limited to some. */
bool section_check_teams(const SectionCheck *check, TextList names, Error *err);

/* Once the decoders are checked. */
const char *decoders_fingerprint(Arena *arena, const Decoders *decoders);

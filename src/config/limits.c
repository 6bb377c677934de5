/* config/limits.c: the limits that an operator may move. */
#include "config/sections.h"

static const Setting settings[] = {
    {SETTING("request_bytes", SETTING_SIZE, LimitsConfig, request_bytes), .fallback = "16MiB",
     .least = "1KiB", .most = "512MiB", .help = "the largest request"},
    {SETTING("request_letters", SETTING_COUNT, LimitsConfig, request_letters), .fallback = "1000",
     .least = "1", .most = "100000", .help = "the most letters in one request"},
    {SETTING("admission_bytes", SETTING_SIZE, LimitsConfig, admission_bytes), .fallback = "32MiB",
     .least = "1KiB", .most = "64GiB", .help = "the memory for letters that wait to be stored"},
    {SETTING("causes_per_origin", SETTING_COUNT, LimitsConfig, causes_per_origin),
     .fallback = "1000", .least = "1", .most = "1000000",
     .help = "the most causes of one origin; further letters share an overflow cause"},
    {SETTING("replays_per_letter", SETTING_COUNT, LimitsConfig, replays_per_letter),
     .fallback = "5", .least = "1", .most = "1000000",
     .help = "the replays of one message after which a plan leaves it out"},
    {SETTING("database_connections", SETTING_COUNT, LimitsConfig, database_connections),
     .fallback = "16", .least = "4", .most = "1000",
     .help = "the most connections that one replica opens to PostgreSQL"},
    {0},
};

const Section limits_section = {settings, .size = sizeof(LimitsConfig)};

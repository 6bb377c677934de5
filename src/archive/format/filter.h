/* archive/format/filter.h: telling, without reading a file, that none of its letters can match. */
#pragma once
#include "dlo/v1/archive_manifest.pb-c.h"
#include "letter/query/query.h"

/* ArchiveFile.decoders of a file whose keys no decoder has a say in. */
#define FILTER_ANY_DECODERS "any"

/* Appends the int64_t hashes of the letter's cause, ids and business keys. True when other decoders
 * might give other keys. */
bool filter_add_letter(GArray *hashes, const Letter *letter, const BusinessKeys *keys);
/* A Bloom filter that wrongly lets about one value in 2,000 through. */
Bytes filter_build(Arena *arena, const GArray *hashes);
/* As ArchiveFile.keys spells it. */
const char *filter_key_name(Arena *arena, const BusinessKey *key);

/* By what the manifest says: ids, times and origins. */
bool file_may_match(const ArchiveFile *file, const Query *query);
/* Whether the file's filter could rule the query out. */
bool filter_applies(const ArchiveFile *file, const Query *query);
bool filter_may_match(Bytes filter, const ArchiveFile *file, const Query *query);

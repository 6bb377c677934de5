/* archive/files.h: writing and reading a month's files, always against their checksums. */
#pragma once
#include "archive/archive.h"
#include "dlo/v1/archive_manifest.pb-c.h"

/* "month=2026-11" */
const char *month_folder(Arena *arena, const ArchiveManifest *manifest);
const char *file_path(Arena *arena, const ArchiveManifest *manifest, const char *name);

/* Fails with ERROR_CONFLICT when no archive is configured. */
MUST_USE bool archive_require(const Archive *archive, Error *err);

ArchiveObject *object_describe(Arena *arena, const char *name, Bytes content);
/* A file that is missing, cut or altered is ERROR_CORRUPT, with a message that names it. */
MUST_USE bool object_read(const Archive *archive, const ArchiveManifest *manifest,
                          const ArchiveObject *object, Arena *arena, Bytes *out, Error *err);
/* The failure's message, made to name the file. */
const char *file_problem(Arena *arena, const char *path, const Error *failure);
/* Writes it and reads it back. */
MUST_USE bool object_write(const Archive *archive, const ArchiveManifest *manifest,
                           const ArchiveObject *object, Bytes content, Error *err);
/* Reads the letters, and checks their checksum, number, order and range. */
MUST_USE bool file_verify(const Archive *archive, const ArchiveManifest *manifest,
                          const ArchiveFile *file, Arena *arena, Bytes *content, Error *err);

/* config/sections/archive.c: the settings of cold storage. */
#include "config/sections.h"

#include <string.h>

static const Setting settings[] = {
    {SETTING("url", SETTING_TEXT, ArchiveConfig, url), .needs_restart = true, .required = true,
     .help = "`s3://BUCKET/PREFIX` or `file:///FOLDER`"},
    {SETTING("after", SETTING_DURATION, ArchiveConfig, after_us), .fallback = "30d",
     .help = "the age at which a handled letter of a finished month is archived"},
    {SETTING("open_after", SETTING_DURATION, ArchiveConfig, open_after_us), .least = "1s",
     .help = "the same for an open letter, which otherwise stays in the store"},
    {SETTING("retention", SETTING_DURATION, ArchiveConfig, retention_us), .least = "1d",
     .help = "how long after its end an archived month is deleted"},
    {SETTING("automatic", SETTING_BOOL, ArchiveConfig, automatic), .fallback = "true",
     .help = "whether runs start by themselves"},
    {SETTING("every", SETTING_DURATION, ArchiveConfig, every_us), .fallback = "6h", .least = "1s",
     .help = "how often to look for letters that are due"},
    {SETTING("file_letters", SETTING_COUNT, ArchiveConfig, file_letters), .fallback = "20000",
     .least = "1", .most = "100000", .help = "the most letters in one file"},
    {SETTING("endpoint", SETTING_HTTP_URL, ArchiveConfig, endpoint), .needs_restart = true,
     .help = "the S3 server, when it is not Amazon's"},
    {SETTING("region", SETTING_TEXT, ArchiveConfig, region), .needs_restart = true,
     .help = "the bucket's region"},
    {SETTING("storage_class", SETTING_TEXT, ArchiveConfig, storage_class),
     .help = "the S3 storage class of the files of letters, such as `STANDARD_IA`"},
    {SETTING("access_key_id", SETTING_TEXT, ArchiveConfig, access_key_id),
     .help = "the S3 access key"},
    {SETTING("secret_access_key", SETTING_TEXT, ArchiveConfig, secret_access_key),
     .help = "its secret"},
    {SETTING("session_token", SETTING_TEXT, ArchiveConfig, session_token),
     .help = "its session token, when it is temporary"},
    {0},
};

static bool split_s3_url(const SectionCheck *check, ArchiveConfig *archive, Error *err)
{
    g_auto(GStrv) segments = g_strsplit(archive->url + strlen("s3://"), "/", -1);
    if (!segments[0] || !g_regex_match_simple("^[A-Za-z0-9][A-Za-z0-9._-]*$", segments[0], 0, 0))
        return section_refuse(check, "url", err, "write s3://BUCKET or s3://BUCKET/PREFIX");
    archive->bucket = arena_strdup(check->arena, segments[0]);
    archive->prefix = "";
    for (char **segment = segments + 1; *segment; segment++) {
        if (g_str_equal(*segment, ".") || g_str_equal(*segment, ".."))
            return section_refuse(check, "url", err, "a prefix cannot hold . or ..");
        if (**segment != '\0')
            archive->prefix = arena_printf(check->arena, "%s%s/", archive->prefix, *segment);
    }
    return true;
}

static bool check_url(const SectionCheck *check, ArchiveConfig *archive, Error *err)
{
    if (g_ascii_strncasecmp(archive->url, "s3://", strlen("s3://")) == 0)
        return split_s3_url(check, archive, err);
    g_autofree char *host = NULL;
    g_autofree char *folder = g_filename_from_uri(archive->url, &host, NULL);
    if (!folder || host)
        return section_refuse(check, "url", err, "write s3://BUCKET/PREFIX or file:///FOLDER");
    archive->folder = arena_strdup(check->arena, folder);
    return true;
}

static bool check_archive(const SectionCheck *check, void *item, Error *err)
{
    ArchiveConfig *archive = item;
    if (!archive->access_key_id != !archive->secret_access_key)
        return section_refuse(check, NULL, err, "set both access_key_id and secret_access_key");
    if (archive->storage_class && (g_ascii_strcasecmp(archive->storage_class, "GLACIER") == 0 ||
                                   g_ascii_strcasecmp(archive->storage_class, "DEEP_ARCHIVE") == 0))
        return section_refuse(check, "storage_class", err,
                              "files of this class cannot be read back at once: use GLACIER_IR");
    if (archive->retention_us > 0 &&
        archive->retention_us <= MAX(archive->after_us, archive->open_after_us))
        return section_refuse(check, "retention", err,
                              "it must be longer than `after` and `open_after`, or letters would "
                              "be deleted as soon as they are archived");
    return check_url(check, archive, err);
}

const Section archive_section = {settings, sizeof(ArchiveConfig), .stays_whole = true,
                                 .check = check_archive};

/* watch/alerts/email.c: subject and text both go in base64, so neither can add a header or end the
 * mail. */
#include "watch/alerts/email.h"

#include "base/clock.h"

#include <curl/curl.h>
#include <string.h>
#include <time.h>

enum {
    /* RFC 2047 allows 76 characters on a line with an encoded word, and RFC 2045 on one of text. */
    WORD_BYTES = 39,
    LINE_BYTES = 57,
};

typedef struct curl_slist CurlList;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CurlList, curl_slist_free_all)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CURL, curl_easy_cleanup)

/* An encoded word must hold whole characters. */
static void append_subject(GString *mail, const char *subject)
{
    g_string_append(mail, "Subject:");
    for (const char *end = subject; *subject != '\0'; subject = end) {
        while (*end != '\0' && g_utf8_next_char(end) - subject <= WORD_BYTES)
            end = g_utf8_next_char(end);
        g_autofree char *word = g_base64_encode((const guchar *)subject, (gsize)(end - subject));
        g_string_append_printf(mail, " =?UTF-8?B?%s?=\r\n", word);
    }
}

static void append_text(GString *mail, const char *text)
{
    g_autoptr(GString) lines = g_string_append_c(g_string_new(text), '\n');
    g_string_replace(lines, "\n", "\r\n", 0);
    for (size_t at = 0; at < lines->len; at += LINE_BYTES) {
        g_autofree char *line =
            g_base64_encode((const guchar *)lines->str + at, MIN(LINE_BYTES, lines->len - at));
        g_string_append_printf(mail, "%s\r\n", line);
    }
}

/* In English, whatever the locale. */
static void append_date(GString *mail, int64_t time_us)
{
    struct tm utc;
    gmtime_r(&(time_t){time_us / SECOND_US}, &utc);
    g_string_append_printf(mail, "Date: %d %.3s %d %02d:%02d:%02d +0000\r\n", utc.tm_mday,
                           &"JanFebMarAprMayJunJulAugSepOctNovDec"[(ptrdiff_t)utc.tm_mon * 3],
                           utc.tm_year + 1900, utc.tm_hour, utc.tm_min, utc.tm_sec);
}

static GString *compose(const NotifierConfig *notifier, const Email *email)
{
    GString *mail = g_string_new(NULL);
    append_date(mail, email->time_us);
    g_string_append_printf(mail, "Message-ID: <%s%s>\r\nFrom: dlo <%s>\r\nTo:", email->id,
                           strchr(notifier->from, '@'), notifier->from);
    for (size_t i = 0; i < notifier->to.count; i++)
        g_string_append_printf(mail, " %s%s\r\n", notifier->to.items[i],
                               i + 1 < notifier->to.count ? "," : "");
    append_subject(mail, email->subject);
    g_string_append(mail, "Auto-Submitted: auto-generated\r\n"
                          "MIME-Version: 1.0\r\n"
                          "Content-Type: text/plain; charset=UTF-8\r\n"
                          "Content-Transfer-Encoding: base64\r\n\r\n");
    append_text(mail, email->text);
    return mail;
}

static size_t upload(char *buffer, size_t item_size, size_t count, void *context)
{
    GString *unsent = context;
    size_t size = MIN(item_size * count, unsent->len);
    memcpy(buffer, unsent->str, size);
    g_string_erase(unsent, 0, (gssize)size);
    return size;
}

bool email_send(const NotifierConfig *notifier, const Email *email, Error *err)
{
    g_autoptr(GString) mail = compose(notifier, email);
    g_autoptr(CurlList) recipients = NULL;
    for (size_t i = 0; i < notifier->to.count; i++)
        recipients = curl_slist_append(recipients, notifier->to.items[i]);
    char detail[CURL_ERROR_SIZE] = "";
    g_autoptr(CURL) curl = curl_easy_init();
    curl_easy_setopt(curl, CURLOPT_URL, notifier->url);
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "smtp,smtps");
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)(notifier->timeout_us / MILLISECOND_US));
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, detail);
    curl_easy_setopt(curl, CURLOPT_USE_SSL,
                     (long)(notifier->starttls ? CURLUSESSL_ALL : CURLUSESSL_NONE));
    if (notifier->ca_file)
        curl_easy_setopt(curl, CURLOPT_CAINFO, notifier->ca_file);
    curl_easy_setopt(curl, CURLOPT_USERNAME, notifier->user);
    curl_easy_setopt(curl, CURLOPT_PASSWORD, notifier->password);
    curl_easy_setopt(curl, CURLOPT_MAIL_FROM, notifier->from);
    curl_easy_setopt(curl, CURLOPT_MAIL_RCPT, recipients);
    /* One mailbox that is gone must not silence the others. */
    curl_easy_setopt(curl, CURLOPT_MAIL_RCPT_ALLLOWFAILS, 1L);
    curl_easy_setopt(curl, CURLOPT_UPLOAD, 1L);
    curl_easy_setopt(curl, CURLOPT_READFUNCTION, upload);
    curl_easy_setopt(curl, CURLOPT_READDATA, mail);
    CURLcode code = curl_easy_perform(curl);
    return code == CURLE_OK ||
           error_set(err, ERROR_UNAVAILABLE, "%s", *detail ? detail : curl_easy_strerror(code));
}

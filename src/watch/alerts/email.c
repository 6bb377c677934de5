/* watch/alerts/email.c: subject and text both go in base64, so neither can add a header or end the
 * mail. */
#include "watch/alerts/email.h"

#include "base/bytes.h"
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

typedef struct {
    Recipients *recipients;
    size_t asked;
    bool awaits_answer;
} Dialogue;

static void note_answer(Recipients *recipients, const char *address, int code)
{
    if (code / 100 == 2)
        return;
    /* RFC 5321, 4.5.3.1.10: some servers say 552 for "too many recipients", which passes. */
    TextList *list = code / 100 == 5 && code != 552 ? &recipients->refused : &recipients->deferred;
    ARENA_APPEND(recipients->arena, list->items, list->count, address);
    const char *earlier = recipients->refusals;
    recipients->refusals = arena_printf(recipients->arena, "%s%s%s (%d)", earlier ? earlier : "",
                                        earlier ? ", " : "", address, code);
}

/* Only its trace tells how each recipient fared. libcurl asks for them one by one and in order, and
 * traces each command and each line of an answer. */
static int follow_dialogue(CURL *curl G_GNUC_UNUSED, curl_infotype type, char *data, size_t size,
                           void *context)
{
    Dialogue *dialogue = context;
    Recipients *recipients = dialogue->recipients;
    if (type == CURLINFO_HEADER_OUT && bytes_has_prefix(bytes_of(data, size), "RCPT TO:"))
        dialogue->awaits_answer = dialogue->asked++ < recipients->to.count;
    bool ends_answer = type == CURLINFO_HEADER_IN && size > 3 && g_ascii_isdigit(data[0]) &&
                       g_ascii_isdigit(data[1]) && g_ascii_isdigit(data[2]) && data[3] != '-';
    if (ends_answer && dialogue->awaits_answer) {
        dialogue->awaits_answer = false;
        note_answer(recipients, recipients->to.items[dialogue->asked - 1],
                    (data[0] - '0') * 100 + (data[1] - '0') * 10 + (data[2] - '0'));
    }
    return 0;
}

bool email_send(const NotifierConfig *notifier, const Email *email, Recipients *recipients,
                Error *err)
{
    g_autoptr(GString) mail = compose(notifier, email);
    g_autoptr(CurlList) addresses = NULL;
    for (size_t i = 0; i < recipients->to.count; i++)
        addresses = curl_slist_append(addresses, recipients->to.items[i]);
    Dialogue dialogue = {.recipients = recipients};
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
    curl_easy_setopt(curl, CURLOPT_MAIL_RCPT, addresses);
    /* One mailbox that is gone must not silence the others. */
    curl_easy_setopt(curl, CURLOPT_MAIL_RCPT_ALLLOWFAILS, 1L);
    curl_easy_setopt(curl, CURLOPT_DEBUGFUNCTION, follow_dialogue);
    curl_easy_setopt(curl, CURLOPT_DEBUGDATA, &dialogue);
    curl_easy_setopt(curl, CURLOPT_VERBOSE, 1L);
    curl_easy_setopt(curl, CURLOPT_UPLOAD, 1L);
    curl_easy_setopt(curl, CURLOPT_READFUNCTION, upload);
    curl_easy_setopt(curl, CURLOPT_READDATA, mail);
    CURLcode code = curl_easy_perform(curl);
    if (code != CURLE_OK &&
        recipients->refused.count + recipients->deferred.count == recipients->to.count)
        return error_set(err, ERROR_UNAVAILABLE, "the mail server turned away %s",
                         recipients->refusals);
    return code == CURLE_OK ||
           error_set(err, ERROR_UNAVAILABLE, "%s", *detail ? detail : curl_easy_strerror(code));
}

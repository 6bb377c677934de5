/* config/sections/notifiers.c: where notices go. */
#include "config/sections.h"

#include "net/url.h"

#include <string.h>

/* In the order of NotifierType. */
static const char *const types[] = {"webhook", "slack", "dingtalk", "email", NULL};

static const Setting settings[] = {
    {SETTING("type", SETTING_CHOICE, NotifierConfig, type), .required = true, .choices = types,
     .help = "`webhook`, `slack`, `dingtalk` or `email`"},
    {SETTING("url", SETTING_TEXT, NotifierConfig, url), .required = true,
     .help = "where to post; for e-mail, `smtp://HOST:587` or `smtps://HOST:465`"},
    {SETTING("timeout", SETTING_DURATION, NotifierConfig, timeout_us), .fallback = "10s",
     .least = "1ms", .most = "1m", .help = "how long one attempt may take"},
    {SETTING("secret", SETTING_TEXT, NotifierConfig, secret),
     .help = "signs what a webhook or DingTalk is sent"},
    {SETTING("headers", SETTING_OPTIONS, NotifierConfig, headers),
     .help = "further HTTP headers for a webhook"},
    {SETTING("from", SETTING_TEXT, NotifierConfig, from), .help = "the sender's e-mail address"},
    {SETTING("to", SETTING_TEXTS, NotifierConfig, to), .help = "the recipients' e-mail addresses"},
    {SETTING("user", SETTING_TEXT, NotifierConfig, user), .help = "the SMTP login"},
    {SETTING("password", SETTING_TEXT, NotifierConfig, password), .help = "the login's password"},
    {SETTING("starttls", SETTING_BOOL, NotifierConfig, starttls), .fallback = "true",
     .help = "whether `smtp://` must switch to TLS"},
    {SETTING("ca_file", SETTING_PATH, NotifierConfig, ca_file),
     .help = "the authority of the mail server's certificate, in place of the system's"},
    {0},
};

/* Beside type, url and timeout. */
static const char *const own_keys[][7] = {
    [NOTIFIER_WEBHOOK] = {"secret", "headers"},
    [NOTIFIER_DINGTALK] = {"secret"},
    [NOTIFIER_EMAIL] = {"from", "to", "user", "password", "starttls", "ca_file"},
};

static bool is_address(const char *text)
{
    return g_regex_match_simple("^[\\w.!#$%&'*+/=?^`{|}~-]+@[A-Za-z0-9.-]+\\z", text, G_REGEX_RAW,
                                0);
}

static bool check_email(const SectionCheck *check, const NotifierConfig *notifier, Error *err)
{
    g_autofree char *scheme = scheme_of(notifier->url);
    bool is_smtps = g_strcmp0(scheme, "smtps") == 0;
    if (!is_smtps && g_strcmp0(scheme, "smtp") != 0)
        return section_refuse(check, "url", err, "expected smtp://HOST:PORT or smtps://HOST:PORT");
    if (strchr(notifier->url, '@'))
        return section_refuse(check, "url", err, "give the login as `user` and `password`");
    if (!notifier->from || !is_address(notifier->from))
        return section_refuse(check, "from", err, "`from` must be like dlo@example.com");
    bool are_addresses = notifier->to.count > 0;
    for (size_t i = 0; i < notifier->to.count; i++)
        are_addresses &= is_address(notifier->to.items[i]);
    if (!are_addresses)
        return section_refuse(check, "to", err, "`to` must be like [oncall@example.com]");
    if (!notifier->user != !notifier->password)
        return section_refuse(check, "user", err, "give both `user` and `password`, or neither");
    if (notifier->user && !is_smtps && !notifier->starttls)
        return section_refuse(check, "starttls", err, "a password is never sent without TLS");
    return true;
}

/* Standard Webhooks spells a key as "whsec_" and base64. Any other secret is its own key. */
static bool read_key(const SectionCheck *check, NotifierConfig *notifier, Error *err)
{
    notifier->key = bytes_of_string(notifier->secret ? notifier->secret : "");
    if (notifier->type != NOTIFIER_WEBHOOK || !bytes_has_prefix(notifier->key, "whsec_"))
        return true;
    const char *encoded = notifier->secret + strlen("whsec_");
    if (!g_regex_match_simple("^[A-Za-z0-9+/]{2,}={0,2}\\z", encoded, G_REGEX_RAW, 0))
        return section_refuse(check, "secret", err, "expected base64 after whsec_");
    char *padded =
        arena_printf(check->arena, "%s%.*s", encoded, (int)(-strlen(encoded) % 4), "===");
    notifier->key.data = g_base64_decode_inplace(padded, &notifier->key.len);
    return true;
}

static bool check_http(const SectionCheck *check, NotifierConfig *notifier, Error *err)
{
    const char *url = NULL;
    if (!setting_parse(check->arena, &(Setting){.kind = SETTING_HTTP_URL}, notifier->url, &url,
                       err))
        return section_blame(check, "url", err);
    for (size_t i = 0; i < notifier->headers.count; i++)
        if (strpbrk(notifier->headers.items[i].name, ": \r\n") ||
            strpbrk(notifier->headers.items[i].value, "\r\n"))
            return section_refuse(check, "headers", err,
                                  "a header's name is one word, and its value one line");
    return read_key(check, notifier, err);
}

static bool check_notifier(const SectionCheck *check, void *item, Error *err)
{
    static const char *const common_keys[] = {"type", "url", "timeout", NULL};
    NotifierConfig *notifier = item;
    for (size_t i = 0; i < check->node->count; i++) {
        const char *key = check->node->children[i]->key;
        if (!g_strv_contains(common_keys, key) && !g_strv_contains(own_keys[notifier->type], key))
            return section_refuse(check, key, err, "this type of notifier has no such setting");
    }
    return notifier->type == NOTIFIER_EMAIL ? check_email(check, notifier, err)
                                            : check_http(check, notifier, err);
}

const Section notifiers_section = {settings, sizeof(NotifierConfig), .check = check_notifier};

const NotifierConfig *notifier_named(const NotifierList *notifiers, const char *name)
{
    for (size_t i = 0; i < notifiers->count; i++)
        if (g_str_equal(notifiers->items[i].name, name))
            return &notifiers->items[i];
    return NULL;
}

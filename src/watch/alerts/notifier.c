/* watch/alerts/notifier.c: a notice as a webhook, Slack, DingTalk and e-mail each want it. */
#include "watch/alerts/notifier.h"

#include "base/clock.h"
#include "letter/compensation.h"
#include "protobuf/json.h"

#include <inttypes.h>
#include <jansson.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <string.h>

enum {
    ANSWER_BYTES_MAX = 1 << 20,
    ANSWER_QUOTED_BYTES_MAX = 100,
    SLACK_CHARACTERS_MAX = 2990, /* A text object may have 3,000. */
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* HMAC-SHA256 in base64. */
static const char *sign(Arena *arena, Bytes key, const char *text)
{
    Bytes content = bytes_of_string(text);
    uint8_t mac[SHA256_DIGEST_LENGTH];
    HMAC(EVP_sha256(), key.data, (int)key.len, content.data, content.len, mac, NULL);
    g_autofree char *encoded = g_base64_encode(mac, sizeof mac);
    return arena_strdup(arena, encoded);
}

typedef struct {
    const NotifierConfig *notifier;
    HttpClient *http;
    Arena *arena;
    const char *url;
    TextList headers;
    HttpAnswer answer;
} WebhookCall;

static void add_header(WebhookCall *call, const char *name, const char *value)
{
    ARENA_APPEND(call->arena, call->headers.items, call->headers.count,
                 arena_printf(call->arena, "%s: %s", name, value));
}

static bool post(WebhookCall *call, Bytes body, Error *err)
{
    add_header(call, "Content-Type", "application/json; charset=utf-8");
    ARENA_APPEND(call->arena, call->headers.items, call->headers.count, NULL);
    HttpRequest request = {.method = "POST",
                           .url = call->url,
                           .headers = call->headers.items,
                           .body = body,
                           .timeout_us = call->notifier->timeout_us,
                           .answer_bytes_max = ANSWER_BYTES_MAX,
                           .own_connection = true};
    if (!http_client_send(call->http, &request, call->arena, &call->answer, err))
        return false;
    PostOutcome outcome = post_outcome_of_status(call->answer.status);
    return outcome == POST_ACCEPTED ||
           error_set(err, outcome == POST_REFUSED ? ERROR_UNAVAILABLE : ERROR_IN_DOUBT,
                     "it answered HTTP %ld", call->answer.status);
}

static bool post_json(WebhookCall *call, const json_t *json, Error *err)
{
    g_autofree char *body = json_dumps(json, JSON_COMPACT);
    g_assert(body);
    return post(call, bytes_of_string(body), err);
}

bool webhook_post(const NotifierConfig *webhook, HttpClient *http, const char *id,
                  const void *message, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    WebhookCall call = {webhook, http, arena, .url = webhook->url};
    Bytes body = proto_json_format(arena, message, PROTO_JSON_CLI);
    const char *time = arena_printf(arena, "%" PRId64, clock_now_us() / SECOND_US);
    add_header(&call, "webhook-id", id);
    add_header(&call, "webhook-timestamp", time);
    if (webhook->secret) {
        const char *content = arena_printf(arena, "%s.%s.%s", id, time, (const char *)body.data);
        add_header(&call, "webhook-signature",
                   arena_printf(arena, "v1,%s", sign(arena, webhook->key, content)));
    }
    for (size_t i = 0; i < webhook->headers.count; i++)
        add_header(&call, webhook->headers.items[i].name, webhook->headers.items[i].value);
    return post(&call, body, err);
}

static const char *heading_of(Arena *arena, const Notice *notice)
{
    return arena_printf(arena, "[dlo %s] %s", notice->alert, notice->title);
}

static const char *join_lines(Arena *arena, const char *first, const char *second)
{
    return arena_printf(arena, "%s%s%s", first, *first && *second ? "\n" : "", second);
}

/* Slack reads mentions and links between < and >. */
static const char *escape_for_slack(Arena *arena, const char *text)
{
    g_autoptr(GString) safe = g_string_new(text);
    g_string_replace(safe, "&", "&amp;", 0);
    g_string_replace(safe, "<", "&lt;", 0);
    g_string_replace(safe, ">", "&gt;", 0);
    if (g_utf8_strlen(safe->str, -1) > SLACK_CHARACTERS_MAX) {
        const char *end = g_utf8_offset_to_pointer(safe->str, SLACK_CHARACTERS_MAX);
        g_string_append(g_string_truncate(safe, (gsize)(end - safe->str)), "…");
    }
    return arena_strdup(arena, safe->str);
}

/* The words are plain_text, so that no markup is read. `text` is only for push notifications. */
static bool send_to_slack(WebhookCall *call, const Notice *notice, Error *err)
{
    Arena *arena = call->arena;
    const char *heading = heading_of(arena, notice);
    json_t *blocks = json_pack(
        "[{ss s{ss ss sb}}]", "type", "section", "text", "type", "plain_text", "text",
        escape_for_slack(arena, join_lines(arena, heading, notice->text)), "emoji", false);
    if (*notice->link)
        json_array_append_new(blocks, json_pack("{ss s{ss ss sb}}", "type", "section", "text",
                                                "type", "mrkdwn", "text",
                                                arena_printf(arena, "<%s|Open in dlo>",
                                                             escape_for_slack(arena, notice->link)),
                                                "verbatim", true));
    g_autoptr(json_t) message = json_pack("{ss sb sb so}", "text", escape_for_slack(arena, heading),
                                          "mrkdwn", false, "unfurl_links", false, "blocks", blocks);
    return post_json(call, message, err);
}

static const char *signed_dingtalk_url(Arena *arena, const NotifierConfig *robot)
{
    int64_t time_ms = clock_now_us() / MILLISECOND_US;
    const char *content = arena_printf(arena, "%" PRId64 "\n%s", time_ms, robot->secret);
    g_autofree char *signature = g_uri_escape_string(sign(arena, robot->key, content), NULL, false);
    return arena_printf(arena, "%s%ctimestamp=%" PRId64 "&sign=%s", robot->url,
                        strchr(robot->url, '?') ? '&' : '?', time_ms, signature);
}

/* A text message has no markup, and mentions only those whom `at` names. Refusals are 200. */
static bool send_to_dingtalk(WebhookCall *call, const Notice *notice, Error *err)
{
    Arena *arena = call->arena;
    if (call->notifier->secret)
        call->url = signed_dingtalk_url(arena, call->notifier);
    const char *content =
        join_lines(arena, heading_of(arena, notice), join_lines(arena, notice->text, notice->link));
    g_autoptr(json_t) message = json_pack("{ss s{ss} s{sb}}", "msgtype", "text", "text", "content",
                                          content, "at", "isAtAll", false);
    if (!post_json(call, message, err))
        return false;
    g_autoptr(json_t) answer = json_loads((const char *)call->answer.body.data, 0, NULL);
    json_int_t code = 0;
    const char *reason = "";
    if (json_unpack(answer, "{sI s?s}", "errcode", &code, "errmsg", &reason) != 0)
        return error_set(err, ERROR_UNAVAILABLE, "the answer is not DingTalk's: it has no errcode");
    return code == 0 || error_set(err, ERROR_UNAVAILABLE, "DingTalk answered %lld: %.*s", code,
                                  ANSWER_QUOTED_BYTES_MAX, reason);
}

bool notifier_send(const NotifierConfig *notifier, HttpClient *http, const Notice *notice,
                   Recipients *recipients, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    WebhookCall call = {notifier, http, arena, .url = notifier->url};
    switch (notifier->type) {
    case NOTIFIER_WEBHOOK:
        return webhook_post(notifier, http, notice->id, notice, err);
    case NOTIFIER_SLACK:
        return send_to_slack(&call, notice, err);
    case NOTIFIER_DINGTALK:
        return send_to_dingtalk(&call, notice, err);
    case NOTIFIER_EMAIL:
        return email_send(notifier,
                          &(Email){notice->id, timestamp_to_us(notice->time),
                                   heading_of(arena, notice),
                                   join_lines(arena, notice->text, notice->link)},
                          recipients, err);
    }
    g_assert_not_reached();
}

/* broker/activemq/look.c: a browser that acknowledges nothing. What it has yet to read waits in the
 * socket. */
#include "broker/activemq/look.h"

#include "base/clock.h"
#include "broker/activemq/activemq.h"
#include "broker/activemq/advisories.h"
#include "broker/activemq/artemis/origin_groups.h"
#include "broker/activemq/dialects.h"
#include "broker/activemq/publisher.h"

static const LookPrice unseen_queue_price = {
    "ActiveMQ does not tell this account whether the queue exists, and may create it if it does "
    "not",
    .may_lose = false};

typedef struct {
    Look *look;
    Arena *arena;
    Destination from;
    AmqSettings settings;
    AmqLink *link;
    Artemis *artemis; /* NULL for Classic. */
    PresenceCache *presences;
    Interpreter interpreter;
} AmqLook;

static void amq_look_clear(AmqLook *self)
{
    amq_link_close(self->link);
    artemis_free(self->artemis);
    presence_cache_free(self->presences);
    arena_free(self->arena);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(AmqLook, amq_look_clear)

static Presence find_other_queue(void *context, const char *queue)
{
    return amq_ask_presence(((const Look *)context)->broker, queue);
}

/* `out->message` is NULL after the last one. */
static bool next_dispatch(AmqLook *self, uint64_t consumer, Arena *arena, Dispatch *out, Error *err)
{
    for (;;) {
        AmqFrame frame;
        Answer answer;
        if (!amq_link_flush(self->link, err) ||
            !amq_link_next(self->link, clock_steady_us() + self->settings.timeout_us, &frame, err))
            return false;
        if (frame.type == WIRE_NULL)
            return error_set(err, ERROR_UNAVAILABLE, "ActiveMQ stopped showing messages");
        if (frame_read_answer(frame, &answer) && *answer.refusal)
            return error_set(err, ERROR_UNAVAILABLE, "ActiveMQ refused: %s", answer.refusal);
        if (frame.type != WIRE_DISPATCH)
            continue;
        if (!dispatch_read(arena, frame.fields, out))
            out->message = NULL;
        if (out->consumer == consumer)
            return true;
    }
}

static bool show(AmqLook *self, const OriginGroup *group, Arena *arena, Dispatch *dispatch,
                 Error *err)
{
    for (size_t i = 0; i < group->properties.n_headers; i++)
        header_add(arena, dispatch->message, group->properties.headers[i]);
    /* Artemis names the queue's address. */
    if (self->artemis)
        dispatch->from = self->from;
    const char *queue = bytes_to_text(arena, self->from.name);
    return look_show(self->look,
                     amq_read_dispatch(arena, &self->interpreter, dispatch, queue).letter, err);
}

/* It asks for one more than its share, which is either a message or the end. */
static bool browse(AmqLook *self, const OriginGroup *group, uint64_t share, Error *err)
{
    Outbox *outbox = &self->link->outbox;
    uint64_t consumer = outbox->last_command;
    command_browse(outbox, consumer, self->from, (int)share + 1,
                   group->selector ? bytes_of_string(group->selector) : WIRE_ABSENT);
    outbox_want_answer(outbox);
    for (;; share--) {
        g_autoptr(Arena) arena = arena_new();
        Dispatch dispatch;
        if (!next_dispatch(self, consumer, arena, &dispatch, err))
            return false;
        self->look->has_more |= dispatch.message && share == 0;
        if (!dispatch.message || share == 0)
            break;
        if (!show(self, group, arena, &dispatch, err))
            return false;
    }
    command_unsubscribe(outbox, consumer);
    return true;
}

static bool browse_classic(AmqLook *self, Error *err)
{
    enum {
        BROWSE_PAGE_DEFAULT = 400
    };
    Look *look = self->look;
    if (!browse(self, &(OriginGroup){0}, look->limit, err))
        return false;
    if (!look->has_more && look->seen > 0)
        look->blind_spot =
            look->seen >= BROWSE_PAGE_DEFAULT
                ? "there may be more: ActiveMQ Classic shows a browser at most maxBrowsePageSize "
                  "messages, which is 400 by default, and does not say when it stops there"
                : "ActiveMQ Classic shows a browser only what fits its maxBrowsePageSize and the "
                  "queue's memory limit, and does not say whether there is more";
    return true;
}

static bool browse_artemis(AmqLook *self, Error *err)
{
    Look *look = self->look;
    OriginGroups groups;
    if (!origin_groups_find(self->artemis, bytes_to_text(self->arena, self->from.name), self->arena,
                            &groups, err))
        return false;
    if (groups.count == 0 && look->waiting != 0) {
        look->blind_spot = "Artemis did not tell where these messages failed: that needs `manage` "
                           "on activemq.management";
        return browse(self, &(OriginGroup){0}, look->limit, err);
    }
    uint64_t unread = 0;
    for (size_t i = 0; i < groups.count; i++)
        unread += groups.items[i].count;
    for (const OriginGroup *group = groups.items; group < groups.items + groups.count; group++) {
        if (!browse(self, group, look_share(look, group->count, unread), err))
            return false;
        unread -= group->count;
    }
    return true;
}

/* Browsing a queue that does not exist would create it. */
static bool find_queue(AmqLook *self, Error *err)
{
    Look *look = self->look;
    QueueFacts facts = {.depth = -1, .consumers = -1};
    if (destination_is_pattern(self->from.name))
        return error_set(err, ERROR_INVALID, "name one queue in place of %s", look->drain.from);
    if (!(self->artemis ? artemis_inspect(self->artemis, self->from, &facts, err)
                        : advisories_inspect(self->link, self->from, &facts, err)))
        return false;
    look->waiting = facts.depth;
    if (facts.exists == FACT_NO)
        return error_set(err, ERROR_NOT_FOUND,
                         "there is no queue %s; ActiveMQ makes a dead-letter queue when it first "
                         "needs it",
                         look->drain.from);
    return facts.exists == FACT_YES || look->agree(look, unseen_queue_price, err);
}

bool amq_look(Look *look, Error *err)
{
    g_auto(AmqLook) self = {.look = look,
                            .arena = arena_new(),
                            .from =
                                destination_parse(bytes_of_string(look->drain.from), WIRE_QUEUE),
                            .presences = presence_cache_new((QueueLookup){find_other_queue, look})};
    self.interpreter = broker_interpreter(self.arena, &activemq_driver, look->broker, &look->drain,
                                          presence_cache_lookup(self.presences));
    if (!amq_settings_read(self.arena, look->broker, &self.settings, err) ||
        !amq_link_open(&self.settings, &self.link, err))
        return false;
    if (self.link->is_artemis)
        self.artemis = artemis_new(&self.settings);
    return find_queue(&self, err) &&
           (self.artemis ? browse_artemis(&self, err) : browse_classic(&self, err));
}

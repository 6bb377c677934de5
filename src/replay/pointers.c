/* replay/pointers.c: a second try at what a drain could not fetch, or dlo 0.1.0 did not. */
#include "replay/pointers.h"

#include "broker/dialects/replay.h"

bool letter_is_bare_pointer(const Config *config, const Letter *letter, Arena *arena)
{
    const Message *message = letter ? letter->message : NULL;
    return message && !message_has_body(message) && !message->key_value_case &&
           dialects_replay_notes(arena, config->dialects, BROKER_KAFKA, letter).is_pointer;
}

bool pointer_fetch(const Config *config, Publishers *publishers, Arena *arena,
                   const Letter **letter, Error *err)
{
    const Letter *bare = *letter;
    if (!letter_is_bare_pointer(config, bare, arena) || !bare->source || !bare->message->kafka)
        return true;
    const BrokerConfig *broker = config_broker(config, bare->source->broker);
    Publisher *publisher = NULL;
    if (broker && !publishers_get(publishers, broker, &publisher, err))
        return false;
    if (!publisher || !publisher->driver->follow_pointer)
        return true;
    Letter *whole = proto_copy(arena, bare);
    whole->source->defect = "";
    if (!publisher->driver->follow_pointer(publisher, arena, whole, err))
        return error_wrap(err, "broker %s", broker->name);
    if (whole->message && whole->doubt == bare->doubt)
        *letter = whole;
    return true;
}

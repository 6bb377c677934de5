/* broker/look.c: counting towards the limit. */
#include "broker/look.h"

bool look_show(Look *look, const Letter *letter, Error *err)
{
    look->seen++;
    return look->take(look, letter, err);
}

bool look_is_full(const Look *look)
{
    return look->seen >= look->limit;
}

uint64_t look_share(const Look *look, uint64_t size, uint64_t unread_size)
{
    uint64_t room = look->limit - look->seen;
    if (room >= unread_size)
        return room;
    return (room * size + unread_size - 1) / unread_size;
}

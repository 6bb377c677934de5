/* letter/cause/title.c: titles, and what may go into them. */
#include "letter/cause/title.h"

#include "letter/cause/scan.h"

enum {
    TYPE_BYTES_MAX = 200,
    TYPE_DIGITS_MAX = 4,
    CODE_BYTES_MAX = 48,
    CODE_DIGITS_MAX = 6, /* Fewer than in a phone, account or card number. */
    PART_BYTES_MAX = 60,
};

static bool is_identifier(Bytes text, const char *punctuation, size_t digits_max)
{
    size_t digits = 0;
    for (size_t i = 0; i < text.len; i++) {
        if (!g_ascii_isalnum(text.data[i]) && !scan_is_one_of(scan_at(text, i), punctuation))
            return false;
        digits += g_ascii_isdigit(text.data[i]);
    }
    return digits <= digits_max;
}

bool title_admits_type(Bytes type)
{
    return type.len <= TYPE_BYTES_MAX && is_identifier(type, "._$+`*:\\/<>-", TYPE_DIGITS_MAX);
}

bool title_admits_code(Bytes code)
{
    bool is_hresult = code.len == 10 && scan_starts(code, "0x") && scan_is_hex(scan_from(code, 2));
    scan_take(&code, "HTTP ");
    return is_hresult ||
           (code.len <= CODE_BYTES_MAX && is_identifier(code, "._-", CODE_DIGITS_MAX));
}

static const char *reason_in_words(Reason reason)
{
    static const char *const words[] = {
        [REASON__REASON_REJECTED] = "Rejected",
        [REASON__REASON_EXPIRED] = "Expired",
        [REASON__REASON_OVERFLOW] = "Queue overflow",
        [REASON__REASON_DELIVERY_LIMIT] = "Delivery limit reached",
        [REASON__REASON_UNDELIVERABLE] = "Undeliverable",
        [REASON__REASON_MANUAL] = "Discarded by hand",
        [REASON__REASON_ERROR] = "Error",
    };
    return (size_t)reason < G_N_ELEMENTS(words) && words[reason] ? words[reason]
                                                                 : "Unknown failure";
}

/* A class and its method, a package and its function, or a file and its function. */
static Bytes short_frame(Bytes frame)
{
    frame = scan_tail(frame, "/");
    Bytes method = scan_tail(frame, ".");
    if (scan_find(frame, ":") < frame.len || method.len == frame.len)
        return frame;
    Bytes owner = scan_tail(scan_until(frame, frame.len - method.len - 1), ".");
    return scan_from(frame, frame.len - method.len - 1 - owner.len);
}

static char *append_part(char *end, const char *joint, Bytes part)
{
    if (part.len == 0)
        return end;
    size_t size = MIN(part.len, PART_BYTES_MAX);
    while (size < part.len && (part.data[size] & 0xc0) == 0x80)
        size--;
    end = mempcpy(g_stpcpy(end, joint), part.data, size);
    return g_stpcpy(end, size < part.len ? "…" : "");
}

char *title_of(Arena *arena, const Cause *cause)
{
    char title[3 * (PART_BYTES_MAX + sizeof " in …")];
    Bytes type = scan_tail(bytes_of_string(cause->type), ".\\/:");
    char *end = append_part(title, "",
                            type.len > 0 ? type : bytes_of_string(reason_in_words(cause->reason)));
    end = append_part(end, " ", bytes_of_string(cause->code));
    end = append_part(end, " in ", short_frame(bytes_of_string(cause->frame)));
    return arena_copy(arena, title, (size_t)(end - title));
}

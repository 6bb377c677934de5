/* letter/cause/trace/python.c: Python prints the innermost exception first, and its frame last. */
#include "letter/cause/scan.h"
#include "letter/cause/trace/languages.h"

/* What separates one traceback from the next. */
typedef enum {
    LINK_NONE,
    LINK_END,
    LINK_WRAPPED,  /* raise ... from ... */
    LINK_HANDLING, /* Raised inside an `except` block. */
    LINK_MEMBER,   /* The first member of an exception group follows. */
} Link;

/* Without the bar that stands beside a group's lines. */
static Bytes without_margin(Bytes line)
{
    Bytes text = line;
    while (scan_starts(text, " "))
        text = scan_from(text, 1);
    return scan_take_any(&text, SCAN_LIST("| ", "+ ", "|")) ? text : line;
}

static Link link_of(Bytes line)
{
    if (scan_starts(line, "The above exception was the direct cause"))
        return LINK_WRAPPED;
    if (scan_starts(line, "During handling of the above exception"))
        return LINK_HANDLING;
    line = scan_trim(line);
    if (scan_starts(line, "+-+--------"))
        return LINK_MEMBER;
    return scan_starts(line, "+--------------") ? LINK_END : LINK_NONE;
}

/* Code that a library generates has a file such as "<string>". It counts only when no file does. */
static int worth(const Frame *frame)
{
    if (frame->language == LANGUAGE_UNKNOWN)
        return 0;
    return scan_starts(frame->file, "<") ? 1 : 2;
}

static Link read_traceback(Bytes *rest, Exception *out)
{
    Bytes heading = BYTES("");
    Link link = LINK_NONE;
    bool in_frames = false;
    while (rest->len > 0 && link == LINK_NONE) {
        Bytes line = without_margin(scan_line(rest));
        if ((link = link_of(line)) != LINK_NONE)
            break;
        Frame frame = frame_parse(line, BYTES(""));
        if (frame.language == LANGUAGE_PYTHON || scan_starts(line, "Traceback (most recent")) {
            heading = BYTES("");
            in_frames = true;
            if (frame_is_application(&frame) && worth(&frame) >= worth(&out->frame))
                out->frame = frame;
        } else if (scan_trim(line).len > 0 && !(in_frames && scan_starts(line, " "))) {
            heading = scan_span(heading, line);
            in_frames = false;
        }
    }
    if (!exception_parse(heading, out))
        out->text = scan_trim(heading);
    return link == LINK_NONE ? LINK_END : link;
}

void python_read(Bytes trace, G_GNUC_UNUSED Bytes heading, StackTrace *out)
{
    Link link = read_traceback(&trace, &out->root);
    while (link != LINK_END) {
        Exception next = {0};
        Link following = read_traceback(&trace, &next);
        bool is_cut = next.type.len == 0;
        if (link == LINK_MEMBER && !is_cut && exception_type_is_wrapper(out->root.type)) {
            if (worth(&next.frame) < worth(&out->root.frame))
                next.frame = out->root.frame;
            out->root = next;
        } else if (link == LINK_HANDLING && !is_cut && !exception_type_is_wrapper(next.type)) {
            if (out->handled.type.len == 0)
                out->handled = out->root;
            out->root = next;
        } else if (worth(&out->root.frame) < worth(&next.frame)) {
            out->root.frame = next.frame;
        }
        link = following;
    }
}

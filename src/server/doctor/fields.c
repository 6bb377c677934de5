/* server/doctor/fields.c: masks and `approval.sum` guard nothing where they name the wrong field,
 * so they are tried on the newest letters. */
#include "access/masks/json.h"
#include "access/masks/paths.h"
#include "base/clock.h"
#include "server/doctor/check.h"
#include "store/letters/search.h"

enum {
    LETTERS_MAX = 1000,
    STEP_BYTES = 4 << 20,
    STEPS_MAX = 32,
    DEPTH_MAX = 8
};

typedef struct {
    size_t count;          /* Of the letters that have its field. */
    const char *elsewhere; /* An unmasked field of the same name, in a letter that lacks its own. */
} MaskTrial;

typedef struct {
    Doctor *doctor;
    size_t letter_count;
    size_t amount_count;
    MaskTrial *masks;
} Trial;

static const char *pointer_step(Arena *arena, Bytes name)
{
    g_autoptr(GString) step = g_string_new_len((const char *)name.data, (gssize)name.len);
    g_string_replace(step, "~", "~0", 0);
    g_string_replace(step, "/", "~1", 0);
    return arena_printf(arena, "/%s", step->str);
}

/* The pointer of a member with that name that is not masked, or NULL. */
static const char *find_unmasked(Arena *arena, JsonValue json, Bytes wanted, int depth)
{
    if (json_type_of(json) == JSON_TYPE_STRING && !json_scan(json_text(arena, json), &json))
        return NULL;
    if (depth == DEPTH_MAX || !json_has_members(json))
        return NULL;
    bool is_list = json_type_of(json) == JSON_TYPE_ARRAY;
    for (JsonMember member = {0}; json_next_member(json, &member);) {
        Bytes name = is_list ? BYTES("") : json_text(arena, member.name);
        bool is_wanted = !is_list && mask_names_equal(name, wanted) &&
                         !bytes_is(member.value, "null") &&
                         !bytes_is(member.value, "\"" MASKED "\"");
        const char *rest = is_wanted ? "" : find_unmasked(arena, member.value, wanted, depth + 1);
        if (rest)
            return is_list ? rest : arena_printf(arena, "%s%s", pointer_step(arena, name), rest);
    }
    return NULL;
}

static bool has_header_or_label(const Letter *letter, const Field *mask)
{
    Bytes name = bytes_of_string(mask->name);
    for (size_t i = 0; mask->kind == FIELD_LABEL && i < letter->n_labels; i++)
        if (mask_names_equal(bytes_of_string(letter->labels[i]->key), name))
            return true;
    const Message *message = mask->kind == FIELD_HEADER ? letter->message : NULL;
    for (size_t i = 0; message && i < message->n_headers; i++)
        if (mask_names_equal(message->headers[i]->name, name) ||
            mask_names_equal(message->headers[i]->name, mask->header))
            return true;
    return false;
}

static void try_masks(Trial *trial, Arena *arena, BodyView *view)
{
    const Config *config = trial->doctor->config;
    g_autoptr(Secrets) secrets = secrets_new();
    JsonValue fields = body_view_decode(view)->fields;
    JsonValue masked = fields;
    bool *has_missed = ARENA_NEW(arena, bool, config->masks.count);
    for (size_t i = 0; i < config->masks.count; i++) {
        const Field *mask = &config->masks.items[i].field;
        if (mask->kind != FIELD_BODY) {
            trial->masks[i].count += has_header_or_label(view->letter, mask);
        } else if (fields.len > 0) {
            has_missed[i] = json_masked(arena, fields, mask->pointer, secrets).data == fields.data;
            trial->masks[i].count += !has_missed[i];
            masked = json_masked(arena, masked, mask->pointer, secrets);
        }
    }
    for (size_t i = 0; i < config->masks.count; i++) {
        JsonPointer pointer = config->masks.items[i].field.pointer;
        if (!has_missed[i] || pointer.count == 0 || trial->masks[i].elsewhere)
            continue;
        const char *place = find_unmasked(arena, masked, pointer.steps[pointer.count - 1], 0);
        if (place)
            trial->masks[i].elsewhere = arena_printf(trial->doctor->arena, "body.%s", place);
    }
}

static void try_letter(Trial *trial, const Letter *letter)
{
    const Config *config = trial->doctor->config;
    g_autoptr(Arena) arena = arena_new();
    g_auto(BodyView) view = {.decoders = &config->decoders, .letter = letter};
    Bytes amount;
    /* Support is not shown such a body, and a job with it waits. */
    if (body_view_decode(&view)->problem)
        return;
    trial->letter_count++;
    trial->amount_count += config->approval.sum.text &&
                           field_find(arena, &config->approval.sum, &view, &amount) == TRUTH_YES;
    try_masks(trial, arena, &view);
}

static bool try_newest(Trial *trial, Error *err)
{
    g_autoptr(Db) db = NULL;
    Query *query = NULL;
    if (!store_acquire(trial->doctor->store, &db, err) ||
        !query_parse(trial->doctor->arena, "", NULL, clock_now_us(), &query, err))
        return false;
    Search search = {.query = query, .whole = true};
    for (size_t steps = 0, left = LETTERS_MAX; steps < STEPS_MAX && left > 0 && !search.finished;
         steps++) {
        g_autoptr(Arena) arena = arena_new();
        Found found;
        if (!search_step(db, &search, left, STEP_BYTES, arena, &found, err))
            return false;
        for (size_t i = 0; i < found.count; i++)
            try_letter(trial, found.letters[i]);
        left -= found.count;
    }
    return true;
}

static void tell_count(Subject subject, size_t count, const Trial *trial, const char *harm)
{
    if (count > 0)
        doctor_ok(subject, "it is in %zu of the newest %zu letters", count, trial->letter_count);
    else
        doctor_warn(subject, "check its spelling against `dlo show ID --decoded`",
                    "it is in none of the newest %zu letters, so %s", trial->letter_count, harm);
}

void doctor_check_fields(Doctor *doctor)
{
    const Config *config = doctor->config;
    Subject sum = {.doctor = doctor, .check = "approval", .name = config->approval.sum.text};
    Subject mask = {.doctor = doctor, .check = "mask"};
    if (!doctor->store || (config->masks.count == 0 && !sum.name))
        return;
    Trial trial = {doctor, .masks = ARENA_NEW(doctor->arena, MaskTrial, config->masks.count)};
    Error err;
    if (!try_newest(&trial, &err)) {
        doctor_fail(sum.name ? sum : mask, "run doctor again", "%s", err.message);
        return;
    }
    for (size_t i = 0; trial.letter_count > 0 && i < config->masks.count; i++) {
        mask.name = config->masks.items[i].field.text;
        if (trial.masks[i].elsewhere)
            doctor_warn(mask, "add a mask for that field, unless support may read it",
                        "some letters have %s instead, which no mask hides",
                        trial.masks[i].elsewhere);
        else
            tell_count(mask, trial.masks[i].count, &trial, "it hides nothing in them");
    }
    if (trial.letter_count > 0 && sum.name)
        tell_count(sum, trial.amount_count, &trial, "their amounts never need approval");
}

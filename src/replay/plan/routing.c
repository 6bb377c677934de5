/* replay/plan/routing.c: where a selection would send a letter. */
#include "replay/plan/selection.h"

#include "replay/redirects.h"

TargetOverride selection_override(const Selection *selection)
{
    const PlanReplayRequest *request = selection->request;
    return (TargetOverride){
        .broker = request->broker, .queue = request->to, .is_return = request->return_to_source};
}

OmissionReason selection_route(const Selection *selection, const Letter *letter, Arena *arena,
                               Route *out)
{
    const Config *config = selection->config;
    TargetOverride override = selection_override(selection);
    FirstMatch found =
        letter->message ? redirect_find(config, override, letter) : (FirstMatch){.truth = TRUTH_NO};
    if (found.truth == TRUTH_UNKNOWN)
        return OMISSION_REASON__OMISSION_REASON_REDIRECT_UNDECIDED;
    if (found.truth == TRUTH_NO)
        return route_letter(config, override, letter, arena, out);
    const RedirectConfig *redirect = &config->redirects.items[found.index];
    OmissionReason omission = route_letter(
        config, redirect_override(override, redirect->broker, redirect->to), letter, arena, out);
    out->redirect = (uint32_t)found.index + 1;
    return omission;
}

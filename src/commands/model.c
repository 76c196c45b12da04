/* The commands that list what the model knows. */
#include "view/model.h"
#include "commands/model_words.h"
#include "idmodel/parallel_types.h"
#include "session/arguments.h"

static bool run_facts(FshCall *call, GError **error)
{
    const FshIdModel *model = fsh_session_model(call->session);
    /* A refusal only leaves the buffer sizes out, unless it leads to mending. */
    g_autoptr(GError) refusal = NULL;
    const FshLowering *lowering =
        fsh_session_lowering(call->session, fsh_passes_through("allocate"),
                             fsh_session_settings(call->session)->is_strict ? NULL : &refusal);
    if (!fsh_keep_going(fsh_session_progress(call->session), error))
        return false;
    fsh_view_facts(call->reply, call->fusion, model, lowering);
    return true;
}

/* MODE or MODE&MODE, which spaces may have cut into several words. Returns how many, or 0. */
static int read_modes(const FshCall *call, FshMode *modes, GError **error)
{
    const char *text = call->words[0].text;
    int count = 1;
    while (count < call->count &&
           (g_str_has_suffix(text, "&") || call->words[count].text[0] == '&'))
        text = fsh_arena_printf(call->arena, "%s%s", text, call->words[count++].text);

    g_auto(GStrv) names = g_strsplit(text, "&", 2);
    FshPosition position = call->words[0].position;
    if (!fsh_find_mode(names[0] ? names[0] : "", position, &modes[0], error))
        return 0;
    modes[1] = modes[0];
    return !names[1] || fsh_find_mode(names[1], position, &modes[1], error) ? count : 0;
}

static bool run_groups(FshCall *call, GError **error)
{
    FshGroupsQuery query = {.shows_all = fsh_take_all_flag(call, 1)};
    int next = read_modes(call, query.modes, error);
    if (next == 0)
        return false;
    if (next + 1 < call->count)
        return fsh_fail_at(error, call->words[next + 1].position, FSH_ERROR_USAGE,
                           "groups takes one tensor or axis; usage: groups %s",
                           call->command->usage);
    if (next < call->count) {
        if (fsh_names_an_axis(call, call->words[next].text))
            query.axis = fsh_model_axis_argument(call, next, error);
        else
            query.tensor = fsh_live_tensor_argument(call, next, error);
        if (!query.axis && !query.tensor)
            return false;
    }
    fsh_view_groups(call->reply, fsh_session_model(call->session), &query);
    return true;
}

static bool run_dims(FshCall *call, GError **error)
{
    const FshIdModel *model = fsh_session_model(call->session);
    /* Lowering refuses the same, and knows the mends. */
    if (!fsh_check_parallel_types(model, NULL) &&
        !fsh_session_lowering(call->session, fsh_passes_through("validate"), error))
        return false;
    fsh_view_dims(call->reply, call->fusion, model);
    return true;
}

static bool run_references(FshCall *call, GError **error G_GNUC_UNUSED)
{
    fsh_view_references(call->reply, call->fusion);
    return true;
}

static const FshCommand commands[] = {
    {"groups", "MODE [T|AXIS] [all]", run_groups, .least_words = 1, .most_words = 5,
     .shows_axes = true, .summary = "list the groups of axes and transforms in a graph",
     .details = "The modes:\n"
                "  exact         the same axis, as operations and like transforms hand it on\n"
                "  almost_exact  also across splits and merges that change no extent\n"
                "  broadcast     exact, and each broadcast with the axis that it is stretched to\n"
                "  permissive    also a merge with a new broadcast, with both its operands\n"
                "  loop          axes that inlining makes one loop, with its promotion\n"
                "MODE&MODE intersects two graphs. G11 idg{11 16} is the group of iS11 and iS16, "
                "named after its lowest axis, as in the pictures. A long one ends in the number "
                "left out. Cycles and self-mapped tensors are flagged.",
     .example = FSH_MODEL_EXAMPLE "groups loop\ngroups exact T3\ngroups exact&loop T3[0]\n"},
    {"dims", "", run_dims, .shows_axes = true,
     .summary = "show the size of each block and thread dimension, and the launch shape",
     .details = "A dimension is as large as the longest axis on it. It is exact if every such axis "
                "has that extent whatever the bindings; otherwise the shorter ones are guarded.",
     .example = FSH_MODEL_EXAMPLE "parallelize T3 0 BIDx\nparallelize T3 1 TIDx\ndims\n"},
    {"references", "", run_references,
     .summary = "say which outputs can be the reference of a pointwise schedule",
     .details = "A reference has every axis of every input and of every other output, directly or "
                "through reshapes, so a schedule propagated from it reaches them all.",
     .example = "input T0 f32[4]\ninput T1 f32[3, 4]\nT2 = exp(T0)\nT3 = T2 + T1\noutput T2 T3\n"
                "references\n"},
    {"facts", "", run_facts, .summary = "print all that the model knows, as one line of JSON",
     .details = "Tensors, axes, transforms, the five partitions, promoted extents, buffer sizes, "
                "parallel dimensions and references. What cannot be known of a schedule that does "
                "not lower is left out.",
     .example = FSH_MODEL_EXAMPLE "facts\n"},
    {0},
};

const FshCommandFamily fsh_model_commands = {"The model", commands};

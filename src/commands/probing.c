/* Looking into a simulated run: origin and profile. */
#include "commands/model_words.h"
#include "inspect/inspect.h"
#include "running/inputs.h"
#include "running/pause.h"
#include "session/arguments.h"
#include "view/origin.h"
#include "view/profile.h"

enum { LINKS_ON_A_SCREEN = 4 };

static bool origin(FshCall *call, GError **error)
{
    FshSession *session = call->session;
    bool wants_all = fsh_take_all_flag(call, 1);
    FshPosition position = call->words[0].position;
    const FshNode *node =
        fsh_parse_expression(call->arena, fsh_words_text(call, 0, call->count), position, error);
    FshTile tile;
    int64_t shape[FSH_MAX_RANK];
    if (!node || !fsh_inspect_tile(&(FshInspector){.fusion = call->fusion}, node, &tile, error))
        return false;
    if (fsh_tile_shape(&tile, shape) != 1)
        return fsh_fail_at(error, position, FSH_ERROR_USAGE,
                           "name one element of %s, with a subscript for each axis",
                           tile.tensor->name);
    const FshProgram *program = fsh_launchable_program(session, call->reply, error);
    if (!program || !fsh_check_stored(program, tile.tensor, position, error))
        return false;

    fsh_tile_unexpand(&tile);
    g_autoptr(FshGlobalMemory) memory = fsh_session_memory(session, program, error);
    FshOriginQuery query = {tile.tensor, tile.starts,
                            wants_all || call->reply->wants_json ? INT_MAX : LINKS_ON_A_SCREEN};
    const FshWriteLink *link;
    if (!memory || !fsh_trace_origin(call->arena, program, memory, fsh_session_progress(session),
                                     &query, &link, error))
        return false;
    if (!link)
        return fsh_fail_at(
            error, position, FSH_ERROR_FAULT,
            "no thread writes %s: nothing needs it, or the kernel faults first",
            fsh_element_text(call->arena, tile.tensor->name, tile.rank, tile.starts));
    FshSourceMap source_map = fsh_source_map(call->arena, program);
    fsh_view_origin(call->reply, &source_map, link);
    return true;
}

static bool profile(FshCall *call, GError **error)
{
    const FshTensor *only = call->count > 0 ? fsh_live_tensor_argument(call, 0, error) : NULL;
    if (call->count > 0 && !only)
        return false;
    const FshProgram *program = fsh_launchable_program(call->session, call->reply, error);
    g_autoptr(FshGlobalMemory) memory =
        program ? fsh_session_memory_to_measure(call->session, program, error) : NULL;
    FshSimOptions options = fsh_session_sim_options(call->session);
    const FshProfile *counts =
        memory ? fsh_profile(call->arena, program, memory, &options, error) : NULL;
    if (!counts)
        return false;
    FshSourceMap source_map = fsh_source_map(call->arena, program);
    fsh_view_profile(call->reply, &source_map, counts, only);
    return true;
}

static const FshCommand commands[] = {
    {"origin", "T [all]", origin,
     .summary = "trace T[i, j] back to its thread, line, index and scheduling statements",
     .details = "It follows what the writer read for a screen, or with `all` to the inputs. It "
                "runs without the checkers, so it also answers for a kernel that races.",
     .example = FSH_KERNEL_EXAMPLE "origin Y[2, 5]"},
    {"profile", "[T]", profile,
     .summary = "count bytes, sectors and bank conflicts for each tensor and line",
     .details = "A request is one warp's execution of one access. Global memory moves sectors of "
                "32 bytes; shared memory has 32 banks of 4. The least bytes are each needed input "
                "element and each output element once. Caches are not modelled. With T, the tables "
                "have that tensor alone.",
     .example = FSH_KERNEL_EXAMPLE "profile"},
    {0},
};

const FshCommandFamily fsh_probing_commands = {"Looking into a run", commands};

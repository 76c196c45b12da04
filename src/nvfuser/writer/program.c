#include "nvfuser/writer/program.h"

#include "nvfuser/writer/replay.h"

const FshWorkerProgram *fsh_write_program(FshArena *arena, int segment, const FshFusion *fusion,
                                          FshDraftStatementList journal,
                                          FshSessionCallbacks callbacks, GError **error)
{
    FshWriter blank = fsh_writer_new(arena, FSH_PASTE_PYTHON, fusion, callbacks);
    blank.is_for_worker = true;
    bool is_by_hand = segment != FSH_FOR_NVFUSER_TO_SCHEDULE;

    /* The user's own calls come first, so that nvFuser's propagation and inlining do the work. */
    FshWriter writer = blank;
    bool is_whole = (!is_by_hand || fusion->segment_count == 1) &&
                    fsh_write_journal(&writer, journal, is_by_hand) && !writer.obstacle;
    if (!is_whole && is_by_hand) {
        writer = blank;
        writer.segment = fsh_segment_writer_new(arena, fusion, segment);
        is_whole = fsh_write_journal(&writer, journal, true) && !writer.obstacle;
    }
    if (!is_whole)
        return fsh_fail_null(error, FSH_ERROR_SCHEDULE,
                             "nvFuser's Python cannot say %s, so nvFuser cannot be given this %s",
                             writer.obstacle ? writer.obstacle : writer.draft->refusal,
                             is_by_hand ? "schedule" : "fusion");
    FshWorkerProgram program = {
        fsh_arena_printf(arena, "def define(fd):\n%s    return locals()\n", writer.body->str),
        .outputs = writer.segment ? writer.segment->outputs : fusion->outputs,
        .lacks_padding = writer.lacks_padding};
    if (writer.segment)
        program.inputs = writer.segment->inputs;
    else
        FSH_PUSH_ALL(arena, program.inputs, fusion->inputs);
    return fsh_arena_copy(arena, &program, sizeof program);
}

#include "auto/cut.h"

const char *fsh_cut_text(FshArena *arena, FshCut cut)
{
    /* Around the name of the reader, if there is one. */
    static const char *const words[][2] = {
        [FSH_CUT_SEGMENT_SET] = {"it is a segment_set"},
        [FSH_CUT_OFFENDER] = {"the schedule failed without this cut"},
        [FSH_CUT_PARTIAL_RESULTS] = {"it holds the partial results of all the blocks"},
        [FSH_CUT_AFTER_PRODUCT] =
            {"what follows needs more of the matrix product than one block's tile"},
        [FSH_CUT_TOO_MANY_RESHAPES] = {"too many reshapes follow it to index through them all"},
        [FSH_CUT_PRODUCT_OPERAND] = {"it is an operand of the matrix product ",
                                     ", whose blocks each read it again"},
        [FSH_CUT_SLICED] = {"", " slices it, and so reads what other threads compute"},
        [FSH_CUT_PADDED] = {"", " pads it, and so reads what other threads compute"},
        [FSH_CUT_EXPANDED] =
            {"", " runs over its expanded axis, and so reads what other threads compute"},
        [FSH_CUT_INDEXED] = {"", " indexes it, and so reads what other threads compute"},
        [FSH_CUT_FOLDED] = {"", " reads it shifted, and so reads what other threads compute"},
        [FSH_CUT_TWO_ARRANGEMENTS] = {"", " read it in different arrangements"},
        [FSH_CUT_BESIDE_PRODUCT] = {"", " needs it, and a matrix product shares a kernel only with "
                                        "ops on each of its results alone"},
        [FSH_CUT_BESIDE_SCAN] = {"", " needs it, and a scan shares a kernel only with element-wise "
                                     "ops and with scans along the same axis"},
        [FSH_CUT_OTHER_DIMENSIONS] =
            {"it must be finished before ",
             ", which runs over other dimensions than it reduces and keeps"},
        [FSH_CUT_NOT_PERSISTENT] =
            {"",
             " needs it finished, and the rows that it reduces are not kept on the chip meanwhile"},
        [FSH_CUT_OTHER_LOOPS] = {"", " reads it too, in loops that cannot be shared"},
    };
    const char *text = cut.reader ? fsh_arena_printf(arena, "%s%s%s%s%s", words[cut.kind][0],
                                                     cut.reader, cut.other ? " and " : "",
                                                     cut.other ? cut.other : "", words[cut.kind][1])
                                  : words[cut.kind][0];
    return cut.detail ? fsh_arena_printf(arena, "%s (%s)", text, cut.detail) : text;
}

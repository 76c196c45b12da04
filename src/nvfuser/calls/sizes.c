#include "nvfuser/calls/sizes.h"

#include <stdlib.h>

#include "nvfuser/draft/assume.h"
#include "nvfuser/source/reader.h"

enum { TRANSPOSE_TILE = 32, LARGEST_POWER = 20, RAND_STATE_BYTES = 128 };

FshTerm *fsh_header_constant(FshReader *reader, const char *name)
{
    static const struct {
        const char *name;
        int64_t value;
    } numbers[] = {{"register_file_size_bit_full", 1 << 21},
                   {"register_file_size_bit", 1 << 20},
                   {"bits_per_register", 32},
                   {"x_grid_limit", INT32_MAX},
                   {"y_grid_limit", UINT16_MAX},
                   {"z_grid_limit", UINT16_MAX}};
    static const int64_t embeddings[] = {768,  1024, 1280, 1536, 1600,  2048, 2560,
                                         4096, 5120, 6656, 8192, 12288, 18432};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        if (!strcmp(name, numbers[i].name))
            return fsh_term_integer(reader, numbers[i].value);
    if (!strcmp(name, "LLM_EMBEDDING_SIZES"))
        return fsh_term_integers(reader, embeddings, G_N_ELEMENTS(embeddings));
    if (strcmp(name, "Pow2Vals1to1Million") != 0)
        return NULL;
    return fsh_term_list(reader, FSH_TABULATE(FshTermList, reader->arena, power, LARGEST_POWER + 1,
                                              fsh_term_integer(reader, 1 << power)));
}

static FshTerm *seed(FshPasteCall *call)
{
    FshReader *reader = call->reader;
    int64_t value;
    reader->rand = NULL;
    if (!reader->doubt.cause && fsh_term_as_integer(fsh_call_argument(call, 0, ""), &value)) {
        reader->rand = FSH_NEW(reader->arena, struct random_data);
        initstate_r((unsigned)value, fsh_arena_alloc(reader->arena, RAND_STATE_BYTES),
                    RAND_STATE_BYTES, reader->rand);
    }
    reader->effect_count++;
    return fsh_term_none(reader);
}

static FshTerm *draw(FshPasteCall *call)
{
    FshReader *reader = call->reader;
    if (reader->doubt.cause)
        reader->rand = NULL;
    if (!reader->rand)
        return fsh_term_unknown(reader, "the seed of `rand`, or the number of draws, is not known");
    int32_t value;
    random_r(reader->rand, &value);
    if (!fsh_reader_is_idle(reader))
        fsh_draft_assume(reader->draft, "that `rand` is glibc's, and that only the paste calls it");
    reader->effect_count++;
    return fsh_term_integer(reader, value);
}

static FshTerm *tile_size(FshPasteCall *call)
{
    return fsh_term_integer(call->reader, TRANSPOSE_TILE);
}

static FshTerm *at_least_one(FshPasteCall *call)
{
    FshTerm *quotient =
        fsh_fold(call->reader, "/", fsh_call_argument(call, 0, ""), fsh_call_argument(call, 1, ""));
    int64_t value;
    return fsh_term_as_integer(quotient, &value) ? fsh_term_integer(call->reader, MAX(value, 1))
                                                 : NULL;
}

FshTerm *fsh_call_sizes(FshPasteCall *call)
{
    static const FshSignatureRow rows[] = {{"srand", 1, 1, "", seed},
                                           {"rand", 0, 0, "", draw},
                                           {"getDefaultTileSize", 0, 0, "", tile_size},
                                           {"safeDiv", 2, 2, "", at_least_one}};
    bool is_free =
        !call->self || fsh_is_among(call->qualifier, "std scheduler_utils TransposeParams");
    return is_free && fsh_reader_is_cpp(call->reader)
               ? fsh_call_by_signature(call, rows, G_N_ELEMENTS(rows))
               : NULL;
}

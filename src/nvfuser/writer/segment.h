/* Writes one kernel of a schedule as a fusion of its own, since nvFuser compiles only one kernel by
 * hand. Caches and recomputed tensors become plain operations, so Python can say them all. */
#pragma once

#include "nvfuser/writer/writer.h"

typedef FSH_LIST(FshOperand) FshOperandList;

typedef struct FshSegmentWriter {
    int number;
    bool is_defined;       /* its operations have been written */
    FshOperandList inputs; /* of the final fusion, as are the outputs */
    FshTensorList outputs;
} FshSegmentWriter;

FshSegmentWriter *fsh_segment_writer_new(FshArena *arena, const FshFusion *fusion, int number);

/* Before a statement runs: whether it is to be written. The operations are written when the first
 * step needs them, as the caches have left them by then. */
bool fsh_enter_segment(FshWriter *writer, FshDraftStatement statement);
void fsh_write_segment_once(FshWriter *writer);

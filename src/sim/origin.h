/* Follows values back through a run: who wrote them, and from what. */
#pragma once

#include "sim/sim.h"

typedef struct FshWriteLink FshWriteLink;

typedef struct {
    FshTouch read;
    bool is_repeated; /* one of many that a reduction made at that statement */
    /* The last write to that place. NULL if there was none, or if it was not looked for. */
    const FshWriteLink *source;
    bool was_followed;
    bool is_passed_through; /* staging registers, or the tensor's own copy. None is in the result */
} FshSource;
typedef FSH_LIST(FshSource) FshSourceList;

struct FshWriteLink {
    FshTouch write;
    FshSourceList sources;
    bool accumulates; /* the statement reads what it writes */
};

typedef struct {
    const FshTensor *tensor;
    const int64_t *coordinates;
    int most_links;
} FshOriginQuery;

/* The last write of an element, in `arena`; `*link` is NULL if there was none. It runs unchecked,
 * and only up to a bad index, so it answers for faulty kernels too. */
bool fsh_trace_origin(FshArena *arena, const FshProgram *program, FshGlobalMemory *memory,
                      const FshProgress *progress, const FshOriginQuery *query,
                      const FshWriteLink **link, GError **error);

typedef struct {
    /* Whether the tensor's element may have this value. The coordinates are within its shape. */
    bool (*admits)(void *data, const FshTensor *tensor, const int64_t *coordinates, FshValue value);
    void *data;
} FshJudge;

typedef struct {
    bool is_found;
    FshTouch touch;
    /* For a read, the write that it saw. */
    bool has_writer;
    FshTouch writer;
} FshWrongValue;

/* Fills in the elements of `arrays`, by tensor id, that some other tensor reads. An array may be
 * NULL, and has size 1 along a broadcast axis. */
bool fsh_record_values(const FshProgram *program, FshGlobalMemory *memory,
                       const FshProgress *progress, FshArray *const *arrays, GError **error);

/* Whether a write of the tensor goes to another address than its element's, or changes a global
 * value or a running total though the loops are at no element; and the first such. */
bool fsh_find_stray_write(const FshProgram *program, FshGlobalMemory *memory,
                          const FshProgress *progress, const FshTensor *tensor, FshTouch *stray);

/* The first finished value that is stored or loaded and that the judge rejects. */
bool fsh_find_wrong_value(const FshProgram *program, FshGlobalMemory *memory,
                          const FshProgress *progress, FshJudge judge, FshWrongValue *wrong,
                          GError **error);

/* Turns nvFuser's text into ordinary statements. Nothing in a paste is ever executed. */
#pragma once

#include "nvfuser/kernel_statement.h"
#include "steps/step.h"

/* The dumps that make a whole log. */
#define FSH_LOG_DUMPS "segmented_fusion,fusion_ir,cuda_kernel,launch_param,kernel_args,index_type"

/* Axis 17 of group 2 is numbered 2017, with more zeros if a log has numbers that long. */
enum { FSH_LEAST_GROUP_OFFSET = 1000 };

typedef enum { FSH_PASTE_NONE, FSH_PASTE_PYTHON, FSH_PASTE_DUMP, FSH_PASTE_CPP } FshPasteKind;

/* What a paste is told when it asks about the GPU. */
typedef struct {
    const char *arch;
    int capability;
    int sm_count;
    int threads_per_sm;
    int64_t shared_bytes_per_block;
    int64_t shared_bytes_per_sm;
} FshPasteDevice;

typedef struct {
    const char *text;
    const FshStep *step; /* of a scheduling statement that has been read, or was made as a step */
    int line;            /* of the paste */
} FshDraftStatement;
typedef FSH_LIST(FshDraftStatement) FshDraftStatementList;

/* An empty scratch session. Statements are tried there as they are made, so that shapes come from
 * the real definitions and are never worked out a second time. */
typedef struct {
    /* A failure leaves the fusion as it was, though perhaps at another address. */
    bool (*run)(void *session, FshDraftStatement statement, GError **error);
    const FshFusion *(*fusion)(void *session);
    void *session;
    /* The steps that `auto` gives the statements in a session of their own, and the tensors that
     * it then computes. It may be NULL, which leaves ATen's segments unscheduled. */
    FshStepList (*schedule_alone)(void *session, FshArena *arena, FshDraftStatementList statements,
                                  FshTextList *tensors);
    /* The fusion that a log was made from, or NULL. Its inputs give the sizes and values that no
     * launch shows. */
    const FshFusion *source;
} FshSessionCallbacks;

typedef struct {
    FshPosition position; /* in the paste; line 0 if it concerns the whole */
    const char *text;
} FshRemark;
typedef FSH_LIST(FshRemark) FshRemarkList;

typedef struct {
    int group;
    const char *scheduler; /* or NULL, as is the next */
    const char *kernel;    /* its name */
    FshTextList outputs;
    int number_offset; /* added to the numbers of its axes */
    bool is_aten;
    bool is_scheduled; /* as nvFuser did it */
} FshImportedSegment;

typedef struct {
    FshPasteKind kind;
    FshDraftStatementList
        statements; /* all of them ran on the scratch session; none is past a stop */
    FshRemarkList notes;
    /* The stop, if there is one, and then whatever else of the definition fsh lacks. */
    FshRemarkList problems;
    FshIntList skipped_lines; /* ascending: code that has no bearing on the fusion */
    bool asks_device;

    bool is_unlinked; /* it has several tensors and no operations between them */
    bool is_log;      /* more than one dump */
    FSH_LIST(FshImportedSegment) segments; /* in the order in which they run, as are the kernels */
    FshKernelStatementList kernels;
    FshRemark exception; /* that the text quotes; without a text if there is none */
} FshImport;

/* `choice` picks among several fusions: a function, a test or `Suite.Test` by name, a dump by
 * number, or a log's second fusion as `fusion2`. NULL takes the first, and "" the first that is
 * in code. */
const FshImport *fsh_import(FshArena *arena, const char *text, const char *choice,
                            FshSessionCallbacks callbacks, FshPasteDevice device);

/* Cuts a log into its parts by their headings, and puts together the dumps that threads mixed. */
#pragma once

#include "nvfuser/log/launch.h"
#include "nvfuser/paste.h"

typedef enum {
    FSH_PRINTS_WHOLE,    /* a fusion before it is segmented */
    FSH_PRINTS_GROUP,    /* a segment in the list of `segmented_fusion` */
    FSH_PRINTS_MATH,     /* `%kernel_math`, or text without a heading */
    FSH_PRINTS_SCHEDULE, /* `%kernel` */
} FshPrintKind;

/* One IR dump, with the names that tell whose it is. */
typedef struct {
    FshPrintKind kind;
    FshPaste text;
    FshTextList inputs; /* tensors and scalars */
    FshTextList outputs;
    FshTextList defined;
    const char *scheduler; /* of a group, as is the next */
    int group;
    bool has_heading;
    bool is_closed;
} FshPrint;
typedef FSH_LIST(FshPrint *) FshPrintList;

typedef struct {
    const char *text;
    const char *name;
    int group; /* or -1 if the name has none */
    int line;
    bool is_closed;
} FshPrintedKernel;

/* All that was printed for one fusion. */
typedef struct {
    FshPrintList prints;
    FSH_LIST(FshPrintedKernel *) kernels;
    FSH_LIST(FshPrintedLaunch *) launches;
    FshRemark exception; /* without a text if there is none */
    bool is_tangled;
} FshLog;
typedef FSH_LIST(FshLog *) FshLogList;

/* One for each fusion, and at least one. */
FshLogList fsh_outline_log(FshArena *arena, const FshPaste *paste);

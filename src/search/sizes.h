/* The sizes of a script that can change on their own, and the script with others in their place. */
#pragma once

#include "base/progress.h"
#include "search/line.h"

typedef struct FshScriptSizes FshScriptSizes;

typedef struct {
    int64_t value;
    const char *name; /* of a symbol that has just this size, or NULL */
} FshFreeSize;
typedef FSH_LIST(FshFreeSize) FshFreeSizeList;

/* The lines declare their symbols with the sizes that count: no `bind` is run. The result lives in
 * `arena`. */
const FshScriptSizes *fsh_script_sizes(FshArena *arena, const FshProgress *progress,
                                       FshTextList lines, GError **error);
/* In the order of the script. The list is the caller's to change. */
FshFreeSizeList fsh_free_sizes(FshArena *arena, const FshScriptSizes *sizes);

/* The lines with these values for the free sizes. Literals stay literals. */
FshTextList fsh_lines_at_sizes(FshArena *arena, const FshScriptSizes *sizes,
                               FshFreeSizeList values);

typedef struct {
    FshTextList declarations; /* of the symbols that are no input's axis; they go before `text` */
    const char *text;
} FshSymbolicLine;

typedef struct {
    FshSymbolicLine *lines; /* one for each line of the script */
    FshTextList replaced;   /* pairs: a symbol that has gone, and what stands in its place */
    int literals_replaced;
    int literals_kept;
} FshSymbolicScript;

/* The lines with the names of `symbols`, which each have one. */
FshSymbolicScript fsh_lines_with_symbols(FshArena *arena, const FshScriptSizes *sizes,
                                         FshFreeSizeList symbols);

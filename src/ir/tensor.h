/* Tensors with their four domains, and the operations that define them. */
#pragma once

#include "base/phrase.h"
#include "ir/axis.h"

typedef struct FshOp FshOp;
typedef struct FshInputOptions FshInputOptions;
typedef FSH_LIST(FshTensor *) FshTensorList;
typedef FSH_LIST(FshOp *) FshOpList;

typedef enum { FSH_LOCAL, FSH_SHARED, FSH_GLOBAL } FshMemory;

enum { FSH_PADDING_AUTO = -1 };

struct FshTensor {
    int id; /* dense, in order of creation */
    const char *name;
    FshDType dtype;
    FshMemory memory;

    /* All four are always filled. Without one of its own, root or allocation repeats logical. */
    FshAxisList root;
    FshAxisList logical;
    FshAxisList allocation;
    FshAxisList loop;
    bool has_root;
    bool has_allocation;
    const FshInputOptions *options; /* of an input; else NULL */

    int compute_at;
    int produce_position;
    int compute_with; /* past `compute_at`: the loops that its first consumer shares. Or 0 */
    int maybe_produce_position; /* to `compute_with` what `produce_position` is to `compute_at` */
    const FshOrigin *inlined_by;

    int stages;             /* of a circular buffer, or 0 */
    int padding;            /* elements after each row in shared memory, or FSH_PADDING_AUTO */
    FshAxis *swizzle[2];    /* loop axes X and Y: Y's index is XORed with X's. Or NULL */
    bool uses_tensor_cores; /* a sum of products whose innermost loops are one mma.sync */
    bool is_peeled;         /* a vectorized copy whose rows may start and end between vectors */
    int segment;            /* the kernel that computes it; kernels run in ascending order */

    FshOp *definition; /* NULL for an input */
    FshOpList uses;    /* each op once, dead ones included, in order of creation */
    bool is_input;
    bool is_output;
    FshTensor *aliased_input; /* the input that this output overwrites, or NULL */
    const FshOrigin *origin;
};

typedef enum {
#define FSH_OP_KIND(id, traits) FSH_##id,
#include "ir/op_kinds.def"
#undef FSH_OP_KIND
} FshOpKind;

typedef enum {
    FSH_REARRANGES = 1 << 0,   /* its result is its operand's elements, under other axes */
    FSH_RESIZES = 1 << 1,      /* it reads its operand shifted, so other threads' elements */
    FSH_REDUCES = 1 << 2,      /* its result has reduction axes */
    FSH_LOOKS_UP = 1 << 3,     /* it reads its first operand at positions that its second gives */
    FSH_RECOMPUTABLE = 1 << 4, /* an element costs little to compute again */
} FshOpTrait;

/* Exactly one is set. A scalar has the dtype in which the op works. */
typedef struct {
    FshTensor *tensor;
    const FshScalar *scalar;
} FshOperand;

/* nvFuser's LoadStoreOpType and CacheOp. Their names are in copy_kind.c. */
typedef enum {
    FSH_COPY_PLAIN,
    FSH_COPY_SEGMENT_SET,
    FSH_COPY_CP_ASYNC,
    FSH_COPY_CP_ASYNC_BULK,
    FSH_COPY_TENSOR_TILE,
    FSH_COPY_LD_MATRIX,
    FSH_COPY_ST_MATRIX,
    FSH_COPY_LD_TMEM,
    FSH_COPY_ST_TMEM,
} FshCopyKind;
typedef enum {
    FSH_CACHE_DEFAULT,
    FSH_CACHE_ALL_LEVELS,
    FSH_CACHE_STREAMING,
    FSH_CACHE_GLOBAL
} FshCacheOp;
typedef struct FshComposite FshComposite;
typedef struct FshFold FshFold;

struct FshOp {
    int id;
    FshOpKind kind;
    FshOperator op;
    FSH_LIST(FshOperand) operands;
    FshTensorList outputs; /* more than one are siblings */
    const bool *flags;
    int dim;
    FshScalarList starts;
    FshCopyKind copy_kind; /* of a set, as is the next */
    FshCacheOp cache_op;
    const FshComposite *composite; /* the call that it is a part of, or NULL */
    const FshFold *fold;
    FshTensor *stands_for[2]; /* for each output, the tensor of the definition that it replaces */
    const FshOrigin *origin;
};

static inline bool fsh_op_has(const FshOp *op, FshOpTrait trait)
{
    static const int traits[] = {
#define FSH_OP_KIND(id, traits) [FSH_##id] = (traits),
#include "ir/op_kinds.def" // NOLINT(readability-duplicate-include)
#undef FSH_OP_KIND
    };
    return traits[op->kind] & trait;
}

/* The logical axes without the reductions: what a consumer sees. */
FshAxisList fsh_visible_axes(FshArena *arena, const FshTensor *tensor);

/* The sizes of the visible axes, expansions included. Returns the rank. */
int fsh_tensor_shape(const FshTensor *tensor, int64_t *shape);

/* From the root to the loop and allocation domains, in topological order. */
FshTransformList fsh_tensor_transforms(FshArena *arena, const FshTensor *tensor);
/* The root, then the axes that were added to its loops, then the outputs of those transforms. */
FshAxisList fsh_tensor_axes(FshArena *arena, const FshTensor *tensor);

/* The root, then the outputs of the transforms that lead from it to the logical domain. */
FshAxisList fsh_defining_axes(FshArena *arena, const FshTensor *tensor);

bool fsh_tensor_has_reduction(const FshTensor *tensor);
bool fsh_has_hand_made_loops(const FshTensor *tensor);

/* How many of its loops some consumer shares. */
static inline int fsh_shared_position(const FshTensor *tensor)
{
    return MAX(tensor->compute_at, tensor->compute_with);
}

/* One tensor, or outputs of one operation, which are computed together. Either may be NULL. */
bool fsh_are_siblings(const FshTensor *a, const FshTensor *b);
extern const char *const fsh_memory_names[];
const char *fsh_memory_name(FshMemory memory); /* "shared" */

FshTextList fsh_tensor_names(FshArena *arena, FshTensorList tensors);
/* Those that take up memory, at the bound sizes. */
int64_t fsh_element_count(const FshTensor *tensor);

static inline FshTensor *fsh_result(const FshOp *op)
{
    return op->outputs.items[0];
}

static inline FshDType fsh_operand_dtype(FshOperand operand)
{
    g_assert(operand.tensor || operand.scalar);
    return operand.tensor ? operand.tensor->dtype : operand.scalar->value.dtype;
}

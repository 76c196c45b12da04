/* The pass that pads tensor-core operands, and answers `pad_shared T auto` by trying each padding
 * on the first warps' accesses. */
#include "lower/address.h"
#include "lower/allocate.h"
#include "lower/passes.h"
#include "lower/values.h"

enum { BANKS = 32, BANK_BYTES = 4, WIDEST_ACCESS_BYTES = 16 };

typedef struct {
    const FshKernel *kernel;
    int thread;
} Lane;

/* Loops are at their first trip, in the first block. */
static FshValue read_leaf(const FshExpr *leaf, void *data)
{
    const Lane *lane = data;
    int64_t index = 0;
    if (leaf->kind == FSH_EXPR_HARDWARE_INDEX && fsh_is_thread_type(leaf->hardware)) {
        index = lane->thread;
        for (FshParallelType type = FSH_TIDX; type < leaf->hardware; type++)
            index /= lane->kernel->dims[type];
        index %= lane->kernel->dims[leaf->hardware];
    }
    return fsh_value_cast((FshValue){FSH_I64, {index}}, leaf->dtype);
}

static int access_bytes(const FshTensorPlan *accessor, FshDType dtype)
{
    const FshLoop *loop = accessor->nest->parent;
    int bytes = fsh_dtype_bytes(dtype);
    if (loop->type != FSH_VECTORIZE || !fsh_loop_iterates(loop))
        return bytes;
    while (bytes < WIDEST_ACCESS_BYTES &&
           fsh_size(loop->extent) % (2 * bytes / fsh_dtype_bytes(dtype)) == 0)
        bytes *= 2;
    return bytes;
}

/* The most distinct words that one bank serves, among the lanes that are served together. */
static int conflict_degree(FshLowering *lowering, FshAddress address, int bytes, int warp)
{
    const FshKernel *kernel = lowering->kernel->kernel;
    const FshExpr *index = fsh_address_expr(lowering, address);
    int64_t threads = fsh_flat_hardware(lowering, FSH_THREAD_TYPES).size;
    int lanes = (int)MIN(threads, BANKS * BANK_BYTES / MAX(bytes, BANK_BYTES));
    int64_t words[FSH_WARP_SIZE];
    int served[BANKS] = {0};
    int degree = 1;
    for (int i = 0; i < lanes; i++) {
        int64_t element =
            fsh_expr_evaluate(index, read_leaf, &(Lane){kernel, warp * FSH_WARP_SIZE + i}).integer;
        words[i] =
            ABS(element) % INT32_MAX * fsh_dtype_bytes(address.storage->buffer->dtype) / BANK_BYTES;
        bool is_new = true;
        for (int earlier = 0; earlier < i; earlier++)
            is_new &= words[earlier] != words[i];
        served[words[i] % BANKS] += is_new;
        degree = MAX(degree, served[words[i] % BANKS]);
    }
    return degree;
}

/* Warps may start at different bytes of a word, and only some of them then conflict. */
static int total_conflicts(FshLowering *lowering, const FshTensorPlan *plan)
{
    FshDType dtype = plan->tensor->dtype;
    int total = 0;
    for (int warp = 0; warp < MAX(1, BANK_BYTES / fsh_dtype_bytes(dtype)); warp++) {
        total += conflict_degree(lowering, fsh_written_address(lowering, plan->working),
                                 access_bytes(plan, dtype), warp);
        FSH_EACH (read, plan->readers)
            if (!read->lookup)
                total += conflict_degree(lowering, fsh_read_address(lowering, read),
                                         access_bytes(read->consumer, dtype), warp);
    }
    return total;
}

static void choose_padding(FshLowering *lowering, FshTensorPlan *plan)
{
    FshDType dtype = plan->tensor->dtype;
    int widest = access_bytes(plan, dtype);
    FSH_EACH (read, plan->readers)
        widest = MAX(widest, access_bytes(read->consumer, dtype));

    /* Steps of the widest access keep it aligned, and a whole row of banks changes nothing. */
    int best = 0;
    int fewest = INT_MAX;
    for (int bytes = 0; bytes < BANKS * BANK_BYTES; bytes += widest) {
        fsh_set_padding(lowering, plan->working, bytes / fsh_dtype_bytes(dtype));
        int conflicts = total_conflicts(lowering, plan);
        if (conflicts < fewest) {
            fewest = conflicts;
            best = plan->working->padding;
        }
    }
    fsh_set_padding(lowering, plan->working, best);
}

void fsh_pad_rows(FshLowering *lowering)
{
    FSH_EACH (plan, lowering->kernel->plans) {
        const FshTensor *tensor = plan->tensor;
        /* An odd number of 16-byte pieces a row spreads the 8 rows of an ldmatrix over all banks.
         */
        if (plan->feeds_tensor_cores && tensor->padding <= 0 && !tensor->swizzle[0])
            fsh_set_padding(lowering, plan->working,
                            WIDEST_ACCESS_BYTES / fsh_dtype_bytes(tensor->dtype));
        else if (tensor->padding == FSH_PADDING_AUTO && plan->working_memory == FSH_SHARED)
            choose_padding(lowering, plan);
    }
}

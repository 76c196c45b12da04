#include "auto/segmentation/repeats.h"

#include "auto/analysis/groups.h"
#include "auto/analysis/survey.h"
#include "schedule/state.h"

enum { MOST_REPEATED_OPS = 8 };

typedef struct {
    FshTransferList loads;
    bool is_repeated;
    double bytes; /* that one more reader of it would add to the traffic */
    int ops;      /* and that it would repeat */
} Value;

static FshTensorList distinct_operands(FshArena *arena, const FshOp *op)
{
    FshTensorList tensors = {0};
    FSH_EACH (operand, op->operands) {
        bool is_new = operand.tensor;
        FSH_EACH (earlier, tensors)
            is_new &= earlier != operand.tensor;
        if (is_new)
            FSH_PUSH(arena, tensors, operand.tensor);
    }
    return tensors;
}

static bool may_repeat(const FshAutoPlan *plan, const FshTensor *tensor, FshTransferList loads)
{
    const FshOp *op = tensor->definition;
    return op &&
           (fsh_op_has(op, FSH_RECOMPUTABLE) || op->kind == FSH_IOTA || op->kind == FSH_FULL) &&
           !FSH_ANY(load, loads, fsh_needs_memory(load)) && !tensor->is_output &&
           op->copy_kind != FSH_COPY_SEGMENT_SET && !fsh_forced_cut(plan, op);
}

/* Its operands have been weighed. */
static void weigh(FshAutoPlan *plan, const FshTensor *tensor, Value *values)
{
    Value *value = &values[tensor->id];
    double own = (double)fsh_element_count(tensor) * fsh_dtype_bytes(tensor->dtype);
    value->bytes = value->loads.count || tensor->is_input || tensor->is_output ? own : 2 * own;
    if (!may_repeat(plan, tensor, value->loads))
        return;
    Value repeated = {.loads = value->loads, .is_repeated = true, .ops = 1};
    FshTensorList operands = distinct_operands(plan->arena, tensor->definition);
    FSH_EACH (operand, operands) {
        repeated.bytes += values[operand->id].bytes;
        repeated.ops += values[operand->id].ops;
    }
    int readers = MAX(1, value->loads.count);
    if (repeated.ops <= MOST_REPEATED_OPS && readers * repeated.bytes < (readers + 1) * own)
        *value = repeated;
}

static void write_repeat(FshAutoPlan *plan, const Value *values, const FshTensor *tensor,
                         FshOpList consumers)
{
    FshTensor *twin = fsh_write_cache(plan->script, FSH_STEP_RECOMPUTE, tensor, consumers, "again");
    if (!twin)
        return;
    FshTensorList operands = distinct_operands(plan->arena, twin->definition);
    FSH_EACH (operand, operands)
        if (values[operand->id].is_repeated)
            write_repeat(plan, values, operand, (FshOpList){&twin->definition, 1, 1});
}

bool fsh_repeat_values(FshAutoPlan *plan)
{
    if (plan->has_repeated || plan->fallback > FSH_CUT_AT_RESHAPES)
        return false;
    const FshTransferList *loads = fsh_index_loads(plan);
    Value *values = FSH_NEW_ARRAY(plan->arena, Value, plan->fusion->tensors.count);
    FshTensorList tensors = FSH_COPY_LIST(plan->arena, fsh_dataflow(plan->fusion)->tensors);
    FSH_EACH (tensor, tensors) {
        values[tensor->id].loads = loads[tensor->id];
        weigh(plan, tensor, values);
    }
    /* Consumers go first, while their operands are still the ones that were weighed. */
    while (tensors.count) {
        const FshTensor *tensor = tensors.items[--tensors.count];
        if (!values[tensor->id].is_repeated)
            continue;
        FSH_EACH (load, loads[tensor->id]) {
            fsh_because(plan->script, "this moves fewer bytes than storing %s", tensor->name);
            write_repeat(plan, values, tensor, load->consumers);
            plan->has_repeated = true;
        }
    }
    return plan->has_repeated;
}

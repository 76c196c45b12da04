#include "schedule/fold.h"

#include "ir/fold.h"
#include "schedule/rewire.h"

typedef struct {
    FshArena *arena; /* the fusion's */
    const FshTensor *tensor;
    FshTensorList sources;
    FshOp op;
    FSH_LIST(const FshCourse *) courses;
    int size;
} Folder;

bool fsh_can_fold_through(const FshTensor *tensor)
{
    const FshOp *op = tensor->definition;
    return op && !fsh_op_has(op, FSH_REDUCES | FSH_LOOKS_UP) && op->kind != FSH_UNIFORM &&
           op->kind != FSH_FOLD && op->kind != FSH_SCAN && op->copy_kind == FSH_COPY_PLAIN;
}

/* Later steps give a tensor other axes and operands, and the fold must not follow them. */
static FshTensor *snapshot(FshArena *arena, const FshTensor *tensor)
{
    FshTensor *copy = fsh_arena_copy(arena, tensor, sizeof *tensor);
    copy->root = FSH_COPY_LIST(arena, tensor->root);
    copy->logical = FSH_COPY_LIST(arena, tensor->logical);
    copy->definition = NULL;
    return copy;
}

static FshTensor *add_leaf(Folder *folder, FshTensor *source, const FshCourse *courses)
{
    FshAxisList axes = fsh_visible_axes(folder->arena, source);
    FshCourse *own = fsh_arena_copy(folder->arena, courses, (size_t)axes.count * sizeof *courses);
    for (int dim = 0; dim < axes.count; dim++)
        if (own[dim].kind == FSH_COURSE_SHIFTED &&
            fsh_axis_size(axes.items[dim]) !=
                fsh_axis_size(folder->tensor->logical.items[own[dim].dim]))
            own[dim].kind = FSH_COURSE_PART;
    FshTensor *leaf = snapshot(folder->arena, source);
    leaf->id = folder->op.operands.count;
    FSH_PUSH(folder->arena, folder->op.operands, (FshOperand){.tensor = source});
    FSH_PUSH(folder->arena, folder->courses, own);
    return leaf;
}

static FshTensor *add_tree(Folder *folder, FshTensor *tensor, const FshCourse *courses,
                           GError **error)
{
    FshArena *arena = folder->arena;
    const FshOp *op = tensor->definition;
    bool is_last = tensor == folder->tensor;
    if (!is_last && (!op || FSH_HAS(folder->sources, tensor)))
        return add_leaf(folder, tensor, courses);
    if (!fsh_can_fold_through(tensor) && !(is_last && op && fsh_op_has(op, FSH_LOOKS_UP)))
        return fsh_fail_null(error, FSH_ERROR_SCHEDULE,
                             "cannot fold %s: only element-wise operations, views, slices, pads "
                             "and cats fold into an index, and a lookup if it comes last%s",
                             tensor->name, is_last ? "" : "; list it among the sources");
    if (++folder->size > FSH_MOST_FOLDED)
        return fsh_fail_null(error, FSH_ERROR_LIMIT,
                             "one element of %s would take more than %d operations; list sources "
                             "that lie nearer to it",
                             folder->tensor->name, FSH_MOST_FOLDED);

    FshTensor *node = snapshot(arena, tensor);
    FshOp *own = node->definition = fsh_arena_copy(arena, op, sizeof *op);
    own->operands = FSH_COPY_LIST(arena, op->operands);
    own->outputs = FSH_COPY_LIST(arena, ((FshTensorList){&node, 1, 1}));
    for (int i = 0; i < op->operands.count; i++) {
        FshTensor *operand = op->operands.items[i].tensor;
        if (!operand)
            continue;
        const FshCourse *inner = fsh_operand_courses(arena, tensor, courses, operand);
        bool is_indices = i == 1 && fsh_op_has(op, FSH_LOOKS_UP);
        own->operands.items[i].tensor =
            is_indices ? add_leaf(folder, operand, inner) : add_tree(folder, operand, inner, error);
        if (!own->operands.items[i].tensor)
            return NULL;
    }
    return node;
}

FshTensor *fsh_fold_tensor(FshFusion *fusion, FshTensor *tensor, FshTensorList sources,
                           GError **error)
{
    FshArena *arena = fusion->arena;
    Folder folder = {.arena = arena, .tensor = tensor, .sources = sources};
    const FshTensor *tree = add_tree(&folder, tensor, fsh_own_courses(arena, tensor), error);
    if (!tree || !fsh_check_replaceable(fusion, tensor, "fold", error))
        return NULL;
    FSH_EACH (source, sources)
        if (!FSH_ANY(operand, folder.op.operands, operand.tensor == source))
            return fsh_fail_null(error, FSH_ERROR_SCHEDULE,
                                 "%s is not computed from %s, or only through another source; "
                                 "leave that out of the list",
                                 tensor->name, source->name);
    if (!FSH_ALL(operand, folder.op.operands,
                 fsh_check_unscheduled(operand.tensor, tensor, "fold", error)))
        return NULL;

    FshTensor *folded = fsh_new_stand_in(fusion, tensor);
    folder.op.kind = FSH_FOLD;
    folder.op.outputs = (FshTensorList){&folded, 1, 1};
    folder.op.stands_for[0] = tensor;
    folder.op.fold = fsh_arena_copy(arena, &(FshFold){tree, folder.courses.items}, sizeof(FshFold));
    fsh_op_add(fusion, &folder.op);
    return folded;
}

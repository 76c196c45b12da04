/* Owns a fusion's parts, knows their names, and walks what reaches the outputs. */
#include "ir/fusion.h"

#include "base/limits.h"

FshFusion *fsh_fusion_new(void)
{
    FshArena *arena = fsh_arena_new();
    FshFusion *fusion = FSH_NEW(arena, FshFusion);
    fusion->arena = arena;
    fusion->scalars = fsh_scalar_pool_new(arena);
    fusion->factory = (FshAxisFactory){.arena = arena, .scalars = fusion->scalars};
    fusion->names = fsh_arena_table(arena, g_str_hash, g_str_equal);
    fusion->segment_count = 1;
    return fusion;
}

void fsh_fusion_free(FshFusion *fusion)
{
    if (fusion)
        fsh_arena_free(fusion->arena);
}

static bool is_another_file(const FshFusion *fusion, const char *file)
{
    return fusion->first_file && g_strcmp0(fusion->first_file, file) != 0;
}

void fsh_fusion_count_file(FshFusion *fusion, const char *file)
{
    fusion->has_several_files |= is_another_file(fusion, file);
    if (!fusion->first_file)
        fusion->first_file = fsh_arena_strdup(fusion->arena, file);
}

void fsh_fusion_cite_for(FshFusion *fusion, const char *file)
{
    /* Nobody takes "line 3" for a line of <prompt> while none of those is in the history. */
    fusion->cites_files =
        fusion->has_several_files || (*file != '<' && is_another_file(fusion, file));
}

void fsh_fusion_set_origin(FshFusion *fusion, const FshOrigin *origin)
{
    const FshOrigin *last = fusion->factory.origin;
    FshOrigin *copy = FSH_NEW(fusion->arena, FshOrigin);
    copy->line = origin->line;
    copy->text = fsh_arena_strdup(fusion->arena, origin->text ? origin->text : "");
    if (last && g_strcmp0(last->file, origin->file) == 0)
        copy->file = last->file;
    else if (origin->file)
        copy->file = fsh_arena_strdup(fusion->arena, origin->file);
    copy->needs_file = &fusion->cites_files;
    fusion->cites_files = fusion->has_several_files || is_another_file(fusion, origin->file);
    fusion->factory.origin = copy;
}

bool fsh_check_tensor_count(int count, GError **error)
{
    return count <= FSH_MAX_TENSORS ||
           fsh_fail(error, FSH_ERROR_LIMIT, "a fusion can have at most %d tensors",
                    FSH_MAX_TENSORS);
}

FshTensor *fsh_tensor_new(FshFusion *fusion, FshDType dtype)
{
    FshTensor *tensor = FSH_NEW(fusion->arena, FshTensor);
    tensor->id = fusion->tensors.count;
    tensor->dtype = dtype;
    tensor->segment = fusion->segment_count - 1;
    tensor->origin = fusion->factory.origin;
    FSH_PUSH(fusion->arena, fusion->tensors, tensor);
    return tensor;
}

FshOp *fsh_op_add(FshFusion *fusion, const FshOp *op)
{
    FshArena *arena = fusion->arena;
    FshOp *added = fsh_arena_copy(arena, op, sizeof *op);
    added->id = fusion->ops.count;
    added->operands = FSH_COPY_LIST(arena, op->operands);
    added->outputs = FSH_COPY_LIST(arena, op->outputs);
    added->starts = FSH_COPY_LIST(arena, op->starts);
    if (!added->origin)
        added->origin = fusion->factory.origin;
    FSH_PUSH(arena, fusion->ops, added);

    FSH_EACH (output, added->outputs)
        output->definition = added;
    FSH_EACH (operand, added->operands) {
        FshTensor *tensor = operand.tensor;
        if (tensor && (!tensor->uses.count || FSH_LAST(tensor->uses) != added))
            FSH_PUSH(arena, tensor->uses, added);
    }
    return added;
}

bool fsh_check_name_is_free(const FshFusion *fusion, const char *name, GError **error)
{
    const FshOperand *holder = g_hash_table_lookup(fusion->names, name);
    if (!holder)
        return true;
    const FshOrigin *origin = holder->tensor ? holder->tensor->origin : NULL;
    g_autofree char *by = origin ? g_strdup_printf(" by `%s`", origin->text) : g_strdup("");
    return fsh_fail(error, FSH_ERROR_DEFINITION,
                    "%s is already defined%s; choose another name, or `undo`", name, by);
}

bool fsh_fusion_name(FshFusion *fusion, const char *name, FshOperand value, GError **error)
{
    if (!fsh_check_name_is_free(fusion, name, error))
        return false;
    char *copy = fsh_arena_strdup(fusion->arena, name);
    g_hash_table_insert(fusion->names, copy, fsh_arena_copy(fusion->arena, &value, sizeof value));
    if (value.tensor && !value.tensor->name)
        value.tensor->name = copy;
    return true;
}

/* N, if `name` is `prefix` followed by an N below `count`; else -1. */
static int numbered(const char *name, const char *prefix, int count)
{
    guint64 number = 0;
    if (count == 0 || !g_str_has_prefix(name, prefix) ||
        !g_ascii_string_to_unsigned(name + strlen(prefix), 10, 0, count - 1, &number, NULL))
        return -1;
    return (int)number;
}

FshOperand fsh_fusion_find(const FshFusion *fusion, const char *name)
{
    const FshOperand *named = g_hash_table_lookup(fusion->names, name);
    if (named)
        return *named;
    int input = numbered(name, "in", fusion->inputs.count);
    if (input >= 0)
        return fusion->inputs.items[input];
    int output = numbered(name, "out", fusion->outputs.count);
    return (FshOperand){.tensor = output >= 0 ? fusion->outputs.items[output] : NULL};
}

static FshOp *stated_definition(FshArena *arena, FshTensor *tensor)
{
    FshOp *op = tensor->definition;
    if (!op->stands_for[0])
        return op;
    FshOp copy = {.id = op->id, .kind = FSH_POINTWISE, .op = FSH_OP_SET, .origin = op->origin};
    FSH_PUSH(arena, copy.operands,
             (FshOperand){.tensor = op->stands_for[tensor != fsh_result(op)]});
    FSH_PUSH(arena, copy.outputs, tensor);
    return fsh_arena_copy(arena, &copy, sizeof copy);
}

/* The operations behind `ends`, each after those of its operands. */
static FshOpList ops_behind(FshArena *arena, const FshFusion *fusion, FshTensorList ends,
                            bool as_stated)
{
    typedef struct {
        FshOp *op;
        int next_operand;
    } Visit;
    FshOpList sorted = {FSH_NEW_ARRAY(arena, FshOp *, fusion->ops.count), 0, fusion->ops.count};
    g_autofree bool *seen = g_new0(bool, fusion->tensors.count + 1);
    g_autofree Visit *stack = g_new(Visit, fusion->tensors.count + 1);
    int depth = 0;

    FSH_EACH (tensor, ends) {
        FshTensor *next = tensor;
        do {
            if (next && next->definition && !seen[next->id]) {
                stack[depth++] =
                    (Visit){as_stated ? stated_definition(arena, next) : next->definition, 0};
                FSH_EACH (output, stack[depth - 1].op->outputs)
                    seen[output->id] = true;
            }
            if (!depth)
                break;
            Visit *top = &stack[depth - 1];
            next = NULL;
            if (top->next_operand < top->op->operands.count)
                next = top->op->operands.items[top->next_operand++].tensor;
            else
                FSH_PUSH(arena, sorted, stack[--depth].op);
        } while (depth);
    }
    return sorted;
}

FshOpList fsh_live_ops(FshArena *arena, const FshFusion *fusion)
{
    return ops_behind(arena, fusion, fusion->outputs, false);
}

FshOpList fsh_stated_ops(FshArena *arena, const FshFusion *fusion)
{
    return ops_behind(arena, fusion, fsh_live_tensors(arena, fusion), true);
}

FshTensorList fsh_tensors_of(FshArena *arena, const FshFusion *fusion, FshOpList ops)
{
    int most = fusion->tensors.count;
    FshTensorList tensors = {FSH_NEW_ARRAY(arena, FshTensor *, most), 0, most};
    FSH_EACH (input, fusion->inputs)
        if (input.tensor)
            tensors.items[tensors.count++] = input.tensor;
    FSH_EACH (op, ops)
        FSH_EACH (output, op->outputs)
            tensors.items[tensors.count++] = output;
    return tensors;
}

FshTensorList fsh_live_tensors(FshArena *arena, const FshFusion *fusion)
{
    return fsh_tensors_of(arena, fusion, fsh_live_ops(arena, fusion));
}

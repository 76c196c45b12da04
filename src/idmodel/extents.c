#include "idmodel/extents.h"

typedef struct {
    const FshScalar *parent;  /* in the union-find of equal extents, or NULL at a root */
    const FshScalar *unified; /* once asked for */
} Entry;

struct FshExtents {
    FSH_LIST(Entry) entries; /* by scalar id */
    FshScalarList stack;
};

/* The pool grows while the model lives, so an entry's address lasts until the next call. */
static Entry *entry_of(const FshIdModel *model, const FshScalar *scalar)
{
    while (model->extents->entries.count <= scalar->id)
        FSH_PUSH(model->arena, model->extents->entries, (Entry){0});
    return &model->extents->entries.items[scalar->id];
}

static const FshScalar *representative(const FshIdModel *model, const FshScalar *scalar)
{
    const FshScalar *root = scalar;
    while (entry_of(model, root)->parent)
        root = entry_of(model, root)->parent;
    while (scalar != root) {
        Entry *entry = entry_of(model, scalar);
        scalar = entry->parent;
        entry->parent = root;
    }
    return root;
}

/* An operand is always simpler than what uses it, which is why rewriting ends. */
static bool is_simpler(const FshScalar *a, const FshScalar *b)
{
    if (a->is_constant != b->is_constant)
        return a->is_constant;
    return a->operation_count != b->operation_count ? a->operation_count < b->operation_count
                                                    : a->id < b->id;
}

void fsh_unify_extents(FshIdModel *model)
{
    const FshValGraph *exact = model->graphs[FSH_MODE_EXACT];
    model->extents = FSH_NEW(model->arena, FshExtents);
    for (int id = 0; id < model->factory.axis_count; id++) {
        if (!exact->axes[id].axis)
            continue;
        const FshScalar *a = exact->axes[id].axis->extent;
        const FshScalar *b = exact->axes[fsh_group_at(exact, id)].axis->extent;
        if (a == b || fsh_size(a) != fsh_size(b))
            continue;
        a = representative(model, a);
        b = representative(model, b);
        if (a != b)
            entry_of(model, is_simpler(a, b) ? b : a)->parent = is_simpler(a, b) ? a : b;
    }
    FSH_EACH (symbol, model->fusion->specialised) {
        const FshScalar *size = representative(model, symbol);
        const FshScalar *value = fsh_literal(model->fusion->scalars, size->value);
        if (!size->is_constant)
            entry_of(model, size)->parent = value;
    }
}

/* NULL if an operand is not unified yet; that operand is then on the stack. */
static const FshScalar *rewrite(const FshIdModel *model, const FshScalar *scalar)
{
    FshScalarPool *pool = model->fusion->scalars;
    if (scalar->is_constant)
        return fsh_literal(pool, scalar->value);
    if (scalar->kind != FSH_SCALAR_OPERATION)
        return scalar;

    const FshScalar *operands[G_N_ELEMENTS(scalar->operands)] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(operands) && scalar->operands[i]; i++) {
        operands[i] = entry_of(model, scalar->operands[i])->unified;
        if (!operands[i]) {
            FSH_PUSH(model->arena, model->extents->stack, scalar->operands[i]);
            return NULL;
        }
    }
    return fsh_scalar_apply(pool, scalar->op, operands, scalar->value.dtype);
}

const FshScalar *fsh_unified_extent(const FshIdModel *model, const FshScalar *extent)
{
    FshScalarList *stack = &model->extents->stack;
    if (!entry_of(model, extent)->unified)
        FSH_PUSH(model->arena, *stack, extent);
    while (stack->count > 0) {
        const FshScalar *scalar = FSH_LAST(*stack);
        const FshScalar *unified = rewrite(model, representative(model, scalar));
        if (unified) {
            entry_of(model, scalar)->unified = unified;
            stack->count--;
        }
    }
    return entry_of(model, extent)->unified;
}

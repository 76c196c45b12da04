#include "lower/values.h"

#include "ir/notation.h"

static bool is_input_scalar(const FshFusion *fusion, const FshScalar *symbol)
{
    return FSH_ANY(input, fusion->inputs, input.scalar == symbol);
}

static const FshExpr *symbol_expr(FshLowering *lowering, const FshScalar *symbol)
{
    FshKernelBuilder *builder = lowering->builder;
    const FshExpr *expr = g_hash_table_lookup(lowering->arguments, symbol);
    if (expr)
        return expr;
    if (FSH_HAS(lowering->fusion->specialised, symbol)) {
        expr = fsh_constant(builder, symbol->value);
    } else if (is_input_scalar(lowering->fusion, symbol)) {
        expr = fsh_read(builder, fsh_argument_new(builder, symbol->name, symbol->value, "scalar"));
    } else {
        FshValue size = fsh_value_cast(symbol->value, builder->program->index_dtype);
        expr = fsh_read_index(builder, fsh_argument_new(builder, symbol->name, size, "size"),
                              INT64_MAX);
    }
    g_hash_table_insert(lowering->arguments, (void *)symbol, (void *)expr);
    return expr;
}

const FshExpr *fsh_scalar_expr(FshLowering *lowering, const FshScalar *scalar)
{
    FshKernelBuilder *builder = lowering->builder;
    if (scalar->is_constant)
        return fsh_constant(builder, scalar->value);
    if (scalar->kind == FSH_SCALAR_SYMBOL)
        return fsh_cast(builder, symbol_expr(lowering, scalar), scalar->value.dtype);
    const FshExpr *operands[3] = {0};
    for (int i = 0; i < fsh_operator_info(scalar->op)->arity; i++)
        operands[i] = fsh_scalar_expr(lowering, scalar->operands[i]);
    return fsh_operation(builder, scalar->op, operands, scalar->value.dtype);
}

const FshExpr *fsh_extent_expr(FshLowering *lowering, const FshScalar *extent)
{
    FshKernelBuilder *builder = lowering->builder;
    if (extent->is_constant || g_hash_table_contains(lowering->specialised, extent))
        return fsh_index(builder, fsh_size(extent));
    const FshExpr *expr = g_hash_table_lookup(lowering->extents, extent);
    if (expr)
        return expr;
    if (extent->kind == FSH_SCALAR_OPERATION && fsh_is_index_operator(extent->op))
        expr = fsh_index_binary(builder, extent->op, fsh_extent_expr(lowering, extent->operands[0]),
                                fsh_extent_expr(lowering, extent->operands[1]));
    else
        expr = extent->kind == FSH_SCALAR_SYMBOL ? symbol_expr(lowering, extent)
                                                 : fsh_scalar_expr(lowering, extent);
    expr = fsh_cast(builder, expr, builder->program->index_dtype);
    g_hash_table_insert(lowering->extents, (void *)extent, (void *)expr);
    return expr;
}

const FshScalar *fsh_specialise(FshLowering *lowering, const FshScalar *extent,
                                const FshTensor *tensor, const FshAxis *axis)
{
    FshArena *arena = lowering->arena;
    if (!extent->is_constant && g_hash_table_add(lowering->specialised, (void *)extent)) {
        g_hash_table_remove_all(lowering->extents);
        const char *condition = fsh_arena_printf(arena, "%s = %" G_GINT64_FORMAT,
                                                 fsh_scalar_text(arena, extent), fsh_size(extent));
        const char *reason = fsh_arena_printf(arena, "%s is held in registers along %s",
                                              tensor->name, fsh_axis_reference(arena, axis));
        fsh_require_at_launch(lowering, true, condition, reason);
        fsh_lowering_note(lowering,
                          "the kernel is specialised to %s, because %s; nvFuser cannot compile a "
                          "local buffer of symbolic size",
                          condition, reason);
    }
    return fsh_integer(lowering->fusion->scalars, fsh_size(extent));
}

static int64_t last_index(const FshExpr *extent)
{
    return extent->most == INT64_MAX ? INT64_MAX : extent->most - 1;
}

static const FshExpr *hardware_index(FshLowering *lowering, FshParallelType type)
{
    const FshScalar *size = lowering->kernel->sizes[type];
    if (fsh_is_literal(size, 1))
        return fsh_index(lowering->builder, 0);
    return fsh_hardware(lowering->builder, FSH_EXPR_HARDWARE_INDEX, type,
                        size->is_constant ? fsh_size(size) - 1 : INT64_MAX);
}

/* The inner loops that cannot change a quotient are left out of it, so that whatever it indexes is
 * loaded and computed once for all of them. */
static const FshExpr *quotient_expr(FshLowering *lowering, const FshSymIndex *whole,
                                    int64_t divisor)
{
    FshKernelBuilder *builder = lowering->builder;
    for (; whole->kind == FSH_SYM_INDEX_COMPOSE && whole->size->is_constant; whole = whole->a) {
        int64_t span = fsh_size(whole->size);
        const FshExpr *inner = fsh_sym_index_expr(lowering, whole->b);
        if (span == 0 || divisor % span || inner->least < 0 || inner->most >= span)
            break;
        divisor /= span;
    }
    return fsh_div(builder, fsh_sym_index_expr(lowering, whole), fsh_index(builder, divisor));
}

static const FshExpr *combine_terms(FshLowering *lowering, const FshSymIndex *sym_index)
{
    FshKernelBuilder *builder = lowering->builder;
    const FshExpr *a = fsh_sym_index_expr(lowering, sym_index->a);
    if (sym_index->kind == FSH_SYM_INDEX_SWIZZLE)
        return fsh_index_binary(builder, FSH_OP_BIT_XOR, a,
                                fsh_sym_index_expr(lowering, sym_index->b));
    const FshExpr *size = fsh_extent_expr(lowering, sym_index->size);
    if (sym_index->kind == FSH_SYM_INDEX_COMPOSE)
        return fsh_flatten(builder, a, size, fsh_sym_index_expr(lowering, sym_index->b));
    if (sym_index->kind == FSH_SYM_INDEX_SHIFT)
        return fsh_sub(builder, a, size);
    if (sym_index->kind == FSH_SYM_INDEX_QUOTIENT && size->kind == FSH_EXPR_CONSTANT &&
        size->value.integer > 0)
        return quotient_expr(lowering, sym_index->a, size->value.integer);
    /* Nothing uses an index into an empty axis, but it may be hoisted out of its guard. */
    if (fsh_size(sym_index->size) == 0)
        return fsh_index(builder, 0);
    return sym_index->kind == FSH_SYM_INDEX_QUOTIENT ? fsh_div(builder, a, size)
                                                     : fsh_mod(builder, a, size);
}

const FshExpr *fsh_sym_index_expr(FshLowering *lowering, const FshSymIndex *sym_index)
{
    const FshExpr *expr = sym_index->expr;
    if (expr)
        return expr;
    if (sym_index->kind == FSH_SYM_INDEX_ZERO)
        expr = fsh_index(lowering->builder, 0);
    else if (sym_index->kind == FSH_SYM_INDEX_HARDWARE)
        expr = hardware_index(lowering, sym_index->hardware);
    else if (sym_index->kind == FSH_SYM_INDEX_LOOP)
        expr = fsh_read_index(lowering->builder, sym_index->loop->variable,
                              last_index(fsh_extent_expr(lowering, sym_index->loop->extent)));
    else
        expr = combine_terms(lowering, sym_index);
    return ((FshSymIndex *)sym_index)->expr = expr;
}

FshExprList fsh_sym_index_exprs(FshLowering *lowering, FshSymIndexList sym_pool)
{
    return FSH_COLLECT(FshExprList, lowering->arena, sym_index, sym_pool,
                       fsh_sym_index_expr(lowering, sym_index));
}

const FshExpr *fsh_predicate_expr(FshLowering *lowering, FshPredicate predicate)
{
    FshKernelBuilder *builder = lowering->builder;
    const FshExpr *index = fsh_sym_index_expr(lowering, predicate.index);
    switch (predicate.kind) {
    case FSH_PREDICATE_LAST_BLOCK:
        return index;
    case FSH_PREDICATE_PAD_START:
        return fsh_index_binary(builder, FSH_OP_GE, index, fsh_index(builder, 0));
    case FSH_PREDICATE_LAST_TRIP:
        return fsh_index_binary(
            builder, FSH_OP_EQ, index,
            fsh_sub(builder, fsh_extent_expr(lowering, predicate.bound), fsh_index(builder, 1)));
    case FSH_PREDICATE_DUPLICATE:
    case FSH_PREDICATE_ONE_WRITER:
        return fsh_index_binary(builder, FSH_OP_EQ, index, fsh_index(builder, 0));
    default:
        return fsh_less(builder, index, fsh_extent_expr(lowering, predicate.bound));
    }
}

const FshExpr *fsh_predicates_expr(FshLowering *lowering, FshPredicateList predicates)
{
    const FshExpr *all = NULL;
    for (int i = 0; i < predicates.count; i++) {
        const FshExpr *predicate = fsh_predicate_expr(lowering, predicates.items[i]);
        bool is_repeat = false;
        for (int j = 0; j < i; j++)
            is_repeat |= fsh_predicate_expr(lowering, predicates.items[j]) == predicate;
        if (!is_repeat)
            all = fsh_both(lowering->builder, all, predicate);
    }
    return all;
}

static FshFlatIndex flat_start(FshLowering *lowering)
{
    return (FshFlatIndex){fsh_index(lowering->builder, 0), fsh_index(lowering->builder, 1), 1};
}

FshFlatIndex fsh_flat_extend(FshLowering *lowering, FshFlatIndex outer, FshFlatIndex inner)
{
    FshKernelBuilder *builder = lowering->builder;
    return (FshFlatIndex){fsh_flatten(builder, outer.index, inner.count, inner.index),
                          fsh_mul(builder, outer.count, inner.count),
                          fsh_saturating_mul(outer.size, inner.size)};
}

FshFlatIndex fsh_flat_loops(FshLowering *lowering, FshLoopList loops)
{
    FshFlatIndex flat = flat_start(lowering);
    FSH_EACH (loop, loops)
        if (fsh_loop_iterates(loop))
            flat = fsh_flat_extend(lowering, flat,
                                   (FshFlatIndex){fsh_sym_index_expr(lowering, loop->index),
                                                  fsh_extent_expr(lowering, loop->extent),
                                                  fsh_size(loop->extent)});
    return flat;
}

FshFlatIndex fsh_flat_hardware(FshLowering *lowering, FshTypeSet types)
{
    static const FshParallelType outermost_first[] = {FSH_BIDZ, FSH_BIDY, FSH_BIDX,
                                                      FSH_TIDZ, FSH_TIDY, FSH_TIDX};
    FshFlatIndex flat = flat_start(lowering);
    for (size_t i = 0; i < G_N_ELEMENTS(outermost_first); i++) {
        FshParallelType type = outermost_first[i];
        const FshScalar *size = lowering->kernel->sizes[type];
        if (!(types & FSH_TYPE_BIT(type)))
            continue;
        const FshExpr *count =
            size->is_constant
                ? fsh_index(lowering->builder, fsh_size(size))
                : fsh_hardware(lowering->builder, FSH_EXPR_HARDWARE_SIZE, type, INT64_MAX);
        flat = fsh_flat_extend(
            lowering, flat, (FshFlatIndex){hardware_index(lowering, type), count, fsh_size(size)});
    }
    return flat;
}

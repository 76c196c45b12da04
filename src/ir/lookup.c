/* Operations that read a table at positions which another tensor holds. */
#include "ir/builder.h"
#include "ir/composite.h"

/* The looked-up axis, or -1 after an error. */
static int check_lookup(FshBuilder *builder, const FshTensor *table, const FshTensor *indices,
                        int dim)
{
    if (!table || !indices)
        return -1;
    if (indices->dtype != FSH_I32 && indices->dtype != FSH_I64) {
        fsh_builder_fail(builder, FSH_ERROR_DEFINITION,
                         "indices are i32 or i64, but %s is not; cast it first",
                         fsh_describe_tensor(builder, indices));
        return -1;
    }
    return fsh_resolve_dim(builder, table, dim, fsh_tensor_rank(table));
}

static FshTensor *look_up(FshBuilder *builder, FshOpKind kind, FshTensor *table, FshTensor *indices,
                          int dim)
{
    /* The two operands pair with the output differently, so they must be two tensors. */
    if (indices == table)
        indices = fsh_build_unary(builder, FSH_OP_SET, indices);
    if (!table || !indices)
        return NULL;
    FshAxisList table_axes = fsh_visible_axes(builder->scratch, table);
    FshAxisList index_axes = fsh_visible_axes(builder->scratch, indices);
    FshTensor *output = fsh_tensor_new(builder->fusion, table->dtype);
    bool agrees = table_axes.count == index_axes.count;
    for (int i = 0; agrees && i < table_axes.count; i++) {
        FshAxis *axis = fsh_push_like(builder, output, index_axes.items[i]);
        agrees = i == dim || fsh_join_axis(builder, axis, table_axes.items[i]);
    }
    if (!agrees)
        return fsh_refuse(builder, "the table %s and the indices %s may differ only along axis %d",
                          fsh_describe_tensor(builder, table),
                          fsh_describe_tensor(builder, indices), dim);
    FshOperand operands[] = {{.tensor = table}, {.tensor = indices}};
    return fsh_emit_op(builder, (FshOp){.kind = kind, .dim = dim}, operands, 2, output);
}

FshTensor *fsh_build_take_along_axis(FshBuilder *builder, FshTensor *table, FshTensor *indices,
                                     int dim)
{
    dim = check_lookup(builder, table, indices, dim);
    return dim < 0 ? NULL : look_up(builder, FSH_GATHER, table, indices, dim);
}

/* PyTorch's gather lets the indices be shorter on the other axes, and never broadcasts them. */
FshTensor *fsh_build_gather(FshBuilder *builder, FshTensor *table, FshTensor *indices, int dim)
{
    dim = check_lookup(builder, table, indices, dim);
    if (dim < 0)
        return NULL;
    FshScalarList stops = fsh_tensor_sizes(builder, table);
    FshScalarList wanted = fsh_tensor_sizes(builder, indices);
    FshScalarList starts = {0};
    bool is_shorter = false;
    for (int i = 0; i < stops.count && stops.count == wanted.count; i++) {
        FSH_PUSH(builder->scratch, starts, fsh_integer(builder->fusion->scalars, 0));
        if (i == dim || fsh_require(builder->fusion, wanted.items[i], FSH_EQUALS, stops.items[i],
                                    "the indices covered the table on the other axes"))
            continue;
        if (fsh_size(wanted.items[i]) > fsh_size(stops.items[i]))
            return fsh_refuse(builder, "the indices %s are longer than the table %s along axis %d",
                              fsh_describe_tensor(builder, indices),
                              fsh_describe_tensor(builder, table), i);
        stops.items[i] = wanted.items[i];
        is_shorter = true;
    }
    FshComposite call = fsh_begin_composite(
        builder, (FshComposite){.kind = FSH_COMPOSITE_GATHER,
                                .arguments = {{.tensor = table}, {.tensor = indices}},
                                .dim = dim});
    if (is_shorter)
        table = fsh_build_slice(builder, table, starts, stops);
    return fsh_end_composite(builder, call, look_up(builder, FSH_GATHER, table, indices, dim));
}

FshTensor *fsh_build_index_select(FshBuilder *builder, FshTensor *table, FshTensor *indices,
                                  int dim)
{
    dim = check_lookup(builder, table, indices, dim);
    if (dim < 0)
        return NULL;
    int rank = fsh_tensor_rank(table);
    FshAxisList axes = fsh_visible_axes(builder->scratch, indices);
    bool is_ready = axes.count == rank;
    bool *flags = FSH_NEW_ARRAY(builder->scratch, bool, rank);
    for (int i = 0; i < rank; i++) {
        flags[i] = i != dim || axes.count == 0;
        is_ready = is_ready && (i == dim || axes.items[i]->kind == FSH_AXIS_BROADCAST);
    }
    if (!is_ready && axes.count > 1)
        return fsh_refuse(builder, "index_select takes one row of indices, not %s; see gather()",
                          fsh_describe_tensor(builder, indices));
    if (!is_ready)
        indices = fsh_build_broadcast(builder, indices, flags, rank);
    return look_up(builder, FSH_INDEX_SELECT, table, indices, dim);
}

FshTensor *fsh_build_select(FshBuilder *builder, FshTensor *table, const FshScalar *index, int dim)
{
    dim = table ? fsh_resolve_dim(builder, table, dim, fsh_tensor_rank(table)) : -1;
    if (dim < 0)
        return NULL;
    FshComposite call = fsh_begin_composite(
        builder, (FshComposite){.kind = FSH_COMPOSITE_SELECT,
                                .arguments = {{.tensor = table}, {.scalar = index}},
                                .dim = dim});
    const FshScalar *one = fsh_integer(builder->fusion->scalars, 1);
    FshTensor *indices = fsh_build_full(builder, (FshScalarList){&one, 1, 1}, index, FSH_I64);
    FshTensor *slice = fsh_build_index_select(builder, table, indices, dim);
    return fsh_end_composite(builder, call,
                             fsh_build_squeeze(builder, slice, (FshIntList){&dim, 1, 1}, false));
}

/* Flattening the indices, rather than broadcasting the table, leaves the table where it is. */
FshTensor *fsh_build_embedding(FshBuilder *builder, FshTensor *indices, FshTensor *table)
{
    if (table && fsh_tensor_rank(table) != 2)
        return fsh_refuse(builder, "the table has one row for each index, so two axes, unlike %s",
                          fsh_describe_tensor(builder, table));
    if (check_lookup(builder, table, indices, 0) < 0)
        return NULL;
    FshComposite call = fsh_begin_composite(
        builder, (FshComposite){.kind = FSH_COMPOSITE_EMBEDDING,
                                .arguments = {{.tensor = indices}, {.tensor = table}}});
    FshTensor *rows =
        fsh_build_index_select(builder, table, fsh_build_flatten(builder, indices, 0, -1), 0);
    FshScalarList shape = fsh_tensor_sizes(builder, indices);
    FSH_PUSH(builder->scratch, shape, fsh_tensor_sizes(builder, table).items[1]);
    return fsh_end_composite(builder, call,
                             shape.count == 2 ? rows : fsh_build_reshape(builder, rows, shape));
}

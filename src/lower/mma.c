#include "lower/mma.h"

#include "lower/body.h"
#include "lower/lanes.h"
#include "lower/values.h"

/* ldmatrix moves 8 x 8 matrices; the rows' operand has four of them and the columns' two. */
enum { MATRIX_SIDE = 8 };
static const int matrix_counts[] = {4, 2};

typedef struct {
    FshLowering *lowering;
    const FshMma *mma;
    int side;
    bool is_transposed;
    FshLoopList loops;      /* those of mma->around that it varies along */
    const FshLoop *doubled; /* one ldmatrix serves two of its trips, or NULL */
    FshAccess registers;
} Fragment;

/* The element in row or column `line` of the 8, at depth `depth`. `half` is the half of the rows,
 * or the trip of the columns' doubled loop. */
static FshAddress element_at(const Fragment *fragment, const FshSymIndex *line,
                             const FshSymIndex *half, const FshSymIndex *depth)
{
    FshLowering *lowering = fragment->lowering;
    FshSymIndexPool *sym_pool = lowering->kernel->sym_pool;
    const FshMma *mma = fragment->mma;
    const FshSymIndex *from[] = {fsh_lane_part(lowering, fragment->side),
                                 mma->pairs[fragment->side]->index, mma->depth->index,
                                 fragment->doubled ? fragment->doubled->index : NULL};
    const FshSymIndex *to[] = {line, half, depth, half};
    int count = fragment->doubled ? 4 : 3;
    if (fragment->side == 1)
        fsh_sym_index_divide(sym_pool, line, NULL, mma->pairs[1]->extent, &to[0], &to[1]);

    FshRead *read = fsh_arena_copy(lowering->arena, mma->tiles[fragment->side], sizeof(FshRead));
    int rank = read->producer->tensor->loop.count;
    read->slots =
        fsh_arena_copy(lowering->arena, read->slots, sizeof(FshSymIndex *) * (size_t)rank);
    for (int i = 0; i < rank; i++)
        if (read->slots[i])
            read->slots[i] = fsh_sym_index_replace(sym_pool, read->slots[i], count, from, to);
    read->coordinates = FSH_COPY_LIST(lowering->arena, read->coordinates);
    for (int i = 0; i < read->coordinates.count; i++)
        read->coordinates.items[i] =
            fsh_sym_index_replace(sym_pool, read->coordinates.items[i], count, from, to);
    return fsh_read_address(lowering, read);
}

static const FshSymIndex *sym_index_of(const Fragment *fragment, const FshExpr *expr)
{
    return fsh_sym_index_opaque(fragment->lowering->kernel->sym_pool, expr);
}

/* ldmatrix needs 8 adjacent elements along the depth or, transposing, along the lines. */
static bool choose_direction(Fragment *fragment)
{
    FshLowering *lowering = fragment->lowering;
    const FshExpr *any = fsh_index(lowering->builder, 0);
    const FshSymIndex *line = sym_index_of(fragment, any);
    const FshSymIndex *depth = sym_index_of(fragment, any);
    FshAddress address = element_at(fragment, line, sym_index_of(fragment, any), depth);
    for (int is_transposed = false; is_transposed <= true; is_transposed++) {
        FshLaneProof proof = {
            lowering->arena, is_transposed ? line : depth, MATRIX_SIDE, {0}, NULL};
        fragment->is_transposed = is_transposed;
        if (fsh_prove_contiguous(&proof, address) && proof.multiples.count == 0)
            return true;
    }
    fsh_diagnose_tensor_cores(lowering, fragment->mma->sum->tensor,
                              (FshDiagnosis){FSH_CAUSE_MMA_ROWS, address.storage->plan->tensor,
                                             .other = fragment->mma->sum->tensor});
    return false;
}

/* Lane l gives the address of row l % 8 of matrix l / 8. `along` moves along that row. */
static FshAccess row_of_lane(const Fragment *fragment, const FshExpr *along)
{
    FshLowering *lowering = fragment->lowering;
    FshKernelBuilder *builder = lowering->builder;
    const FshExpr *eight = fsh_index(builder, MATRIX_SIDE);
    const FshExpr *two = fsh_index(builder, 2);
    const FshExpr *lane =
        fsh_sym_index_expr(lowering, fsh_sym_index_hardware(lowering->kernel->sym_pool, FSH_TIDX));
    const FshExpr *row = fsh_mod(builder, lane, eight);
    const FshExpr *matrix = fsh_div(builder, lane, eight);
    const FshExpr *bits[] = {fsh_mod(builder, matrix, two), fsh_div(builder, matrix, two)};
    const FshExpr *half = bits[fragment->side];
    if (fragment->doubled) {
        int64_t last = fsh_size(fragment->doubled->extent) - 2;
        half = fsh_add(builder, fsh_read_index(builder, fragment->doubled->variable, last), half);
    }
    const FshExpr *depth =
        fsh_flatten(builder, bits[!fragment->side], eight, fragment->is_transposed ? row : along);
    return fsh_access_at(lowering,
                         element_at(fragment,
                                    sym_index_of(fragment, fragment->is_transposed ? along : row),
                                    sym_index_of(fragment, half), sym_index_of(fragment, depth)));
}

static void load_fragments(Fragment *fragment, FshBlock *block)
{
    FshLowering *lowering = fragment->lowering;
    FshKernelBuilder *builder = lowering->builder;
    FshRead *tile = fragment->mma->tiles[fragment->side];
    FSH_EACH (loop, fragment->mma->around) {
        bool varies = false;
        FSH_EACH (coordinate, tile->coordinates)
            varies |= fsh_sym_index_uses(coordinate, loop->index);
        if (varies)
            FSH_PUSH(lowering->arena, fragment->loops, loop);
    }
    int matrices = matrix_counts[fragment->side];
    FshFlatIndex trip = fsh_flat_loops(lowering, fragment->loops);
    FshBuffer *shared = tile->producer->working->buffer;
    FshBuffer *registers =
        fsh_buffer_new(builder, fsh_arena_printf(lowering->arena, "%s_fragments", shared->name),
                       shared->dtype, FSH_LOCAL, FSH_BUFFER_SCRATCH, trip.size * 2 * matrices);
    registers->alignment = shared->alignment = MATRIX_SIDE * fsh_dtype_bytes(shared->dtype);
    fragment->registers = (FshAccess){
        registers, fsh_mul(builder, trip.index, fsh_index(builder, 2 * (int64_t)matrices)), {0}};

    fsh_work_on(lowering, fsh_task_new(lowering, FSH_TASK_COMPUTE, tile->consumer));
    fsh_append_declare(builder, block, registers);
    FshLoopList loops = fragment->loops;
    if (fragment->side == 1 && loops.count && fsh_size(FSH_LAST(loops)->extent) % 2 == 0)
        fragment->doubled = loops.items[--loops.count];
    block = fsh_open_loops(lowering, block, loops);
    if (fragment->doubled) {
        fsh_open_loop(lowering, block, fragment->doubled);
        FSH_LAST(*block)->step = fsh_index(builder, 2);
        block = &FSH_LAST(*block)->body;
    }
    FshStmt *load = fsh_append(builder, block, FSH_STMT_LOAD_MATRIX);
    load->count = fragment->doubled ? 2 * matrices : matrices;
    load->is_transposed = fragment->is_transposed;
    load->target = fragment->registers;
    load->variable = fsh_variable_new(builder, "element", builder->program->index_dtype);
    load->source = row_of_lane(fragment, fsh_index(builder, 0));
    load->source.coordinates =
        row_of_lane(fragment, fsh_read_index(builder, load->variable, MATRIX_SIDE - 1)).coordinates;
    fsh_read_access(lowering, tile);
}

bool fsh_lower_mma(FshLowering *lowering, FshBlock *block, const FshStmt *stmt)
{
    const FshMma *mma =
        fsh_loop_of(lowering->program, stmt) && !fsh_task_of(lowering->program, stmt)
            ? fsh_loop_of(lowering->program, stmt)->mma
            : NULL;
    if (!mma)
        return false;
    Fragment fragments[] = {{.lowering = lowering, .mma = mma, .side = 0},
                            {.lowering = lowering, .mma = mma, .side = 1}};
    if (!choose_direction(&fragments[0]) || !choose_direction(&fragments[1]))
        return false;
    load_fragments(&fragments[0], block);
    load_fragments(&fragments[1], block);

    FshKernelBuilder *builder = lowering->builder;
    const FshReduction *reduction = mma->sum->reduction;
    const FshExpr *first = fsh_flat_loops(lowering, reduction->inner_loops).index;
    for (int side = 0; side < 2; side++)
        first = fsh_substitute(builder, first, mma->pairs[side]->variable, fsh_index(builder, 0));
    fsh_work_on(lowering, fsh_task_new(lowering, FSH_TASK_ACCUMULATE, mma->sum));
    FshStmt *multiply =
        fsh_append(builder, fsh_open_loops(lowering, block, mma->around), FSH_STMT_MMA);
    multiply->target = (FshAccess){reduction->arrays[0], first, {0}};
    multiply->source = fragments[0].registers;
    multiply->second_source = fragments[1].registers;
    return true;
}

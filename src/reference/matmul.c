#include "reference/matmul.h"

#include <math.h>

#include "reference/accumulator.h"

enum { TILE = 64 };

/* A stretch of k for TILE rows of one factor, and their squared norms so far. */
typedef struct {
    double values[FSH_RUN_LENGTH][TILE];
    double norms[TILE];
    double radius_norms[TILE];
    int rows;
} Panel;

typedef struct {
    Panel a;
    Panel b;
    double sums[TILE][TILE];
} Tile;

static void read_panel(const FshLazyArray *factor, int axis, FshRun run, Panel *panel)
{
    for (int row = 0; row < panel->rows; row++, run.at[axis]++) {
        FshEstimate elements[FSH_RUN_LENGTH];
        fsh_lazy_read(factor, &run, elements);
        double norm = 0;
        double radius_norm = 0;
        for (int k = 0; k < run.count; k++) {
            panel->values[k][row] = elements[k].real;
            norm += elements[k].real * elements[k].real;
            radius_norm += elements[k].radius * elements[k].radius;
        }
        for (int k = run.count; k % 4; k++)
            panel->values[k][row] = 0;
        panel->norms[row] += norm;
        panel->radius_norms[row] += radius_norm;
    }
}

static void add_products(Tile *tile, int count)
{
    for (int k = 0; k < count; k += 4) {
        for (int i = 0; i < tile->a.rows; i++) {
            double a[4];
            for (int step = 0; step < 4; step++)
                a[step] = tile->a.values[k + step][i];
            for (int j = 0; j < TILE; j++)
                tile->sums[i][j] +=
                    (a[0] * tile->b.values[k][j] + a[1] * tile->b.values[k + 1][j]) +
                    (a[2] * tile->b.values[k + 2][j] + a[3] * tile->b.values[k + 3][j]);
        }
    }
}

static FshEstimate finish_sum(const FshMatmul *matmul, const Tile *tile, int i, int j)
{
    double a = sqrt(tile->a.norms[i]);
    double b = sqrt(tile->b.norms[j]);
    double a_radius = sqrt(tile->a.radius_norms[i]);
    double b_radius = sqrt(tile->b.radius_norms[j]);
    double count = (double)matmul->result->shape[matmul->k];
    double total = tile->sums[i][j];
    /* Cauchy-Schwarz bounds the mass and what the radii can do. The norm, and what independent
     * radii do, take a row and a column to be unrelated. */
    double worst = a * b_radius + (b + b_radius) * a_radius;
    double likely =
        FSH_ROUNDINGS_ALLOWED * worst / sqrt(count) + fabs(total) * (a_radius / a + b_radius / b);
    FshSum sum = {matmul->result->shape[matmul->k] + 1, total, a * b, a * b / sqrt(count),
                  fmin(worst, likely) + count * fsh_precision(matmul->dtype)->tiny};
    /* Squares this small have lost digits, and their norms bound nothing. */
    if (matmul->dtype == FSH_F64 && fmin(a, b) < 0x1p-400)
        sum.inherited = INFINITY;
    /* In f64 this very sum rounds as much as the kernel's. */
    FshSumWeights weights = matmul->weights;
    weights.per_square += matmul->dtype == FSH_F64 ? count : 0;
    weights.per_total += matmul->dtype == FSH_F64 ? count : 0;
    return fsh_rounded_sum(sum, weights, NULL, matmul->dtype);
}

static int64_t count_tiles(const FshMatmul *matmul, int64_t *tiles)
{
    for (int i = 0; i < matmul->result->rank; i++) {
        int64_t size = matmul->result->shape[i];
        tiles[i] = i == matmul->m || i == matmul->n ? (size + TILE - 1) / TILE : size;
    }
    tiles[matmul->k] = 1;
    return fsh_shape_count(matmul->result->rank, tiles);
}

static void multiply_tile(const void *data, int64_t index)
{
    const FshMatmul *matmul = data;
    const FshLazyArray *result = matmul->result;
    int64_t tiles[FSH_MAX_RANK];
    count_tiles(matmul, tiles);
    FshRun run = {.axis = matmul->k};
    fsh_shape_unravel(result->rank, tiles, index, run.at);
    run.at[matmul->m] *= TILE;
    run.at[matmul->n] *= TILE;
    FshEstimate *corner = result->elements + fsh_lazy_offset(result, run.at);

    g_autofree Tile *tile = g_new0(Tile, 1);
    tile->a.rows = (int)MIN(result->shape[matmul->m] - run.at[matmul->m], TILE);
    tile->b.rows = (int)MIN(result->shape[matmul->n] - run.at[matmul->n], TILE);
    for (int64_t k = 0; k < result->shape[matmul->k]; k += FSH_RUN_LENGTH) {
        run.at[matmul->k] = k;
        run.count = (int)MIN(result->shape[matmul->k] - k, FSH_RUN_LENGTH);
        read_panel(matmul->a, matmul->m, run, &tile->a);
        read_panel(matmul->b, matmul->n, run, &tile->b);
        add_products(tile, run.count);
    }
    for (int i = 0; i < tile->a.rows; i++)
        for (int j = 0; j < tile->b.rows; j++)
            corner[i * result->strides[matmul->m] + j * result->strides[matmul->n]] =
                finish_sum(matmul, tile, i, j);
}

bool fsh_evaluate_matmul(const FshReferenceJob *job, const FshMatmul *matmul, GError **error)
{
    int64_t tiles[FSH_MAX_RANK];
    double cost = (double)matmul->result->shape[matmul->k] * 4 * TILE;
    return fsh_share_work(job, count_tiles(matmul, tiles), cost, multiply_tile, matmul, error);
}

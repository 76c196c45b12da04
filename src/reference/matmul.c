#include "reference/matmul.h"

#include <math.h>

#include "base/vectorised.h"
#include "reference/accumulator.h"

/* A tile is large, since its factors are converted for it alone. Its rows lie in strips, so that
 * the innermost loop reads neighbours and keeps its sums in registers. */
enum { TILE = 2 * FSH_RUN_LENGTH, STRIP = 8, ROWS_AT_ONCE = 4 };

/* A stretch of k for up to TILE rows of one factor, and their squared norms so far. */
typedef struct {
    double (*strips)[FSH_RUN_LENGTH][STRIP];
    double norms[TILE];
    double radius_norms[TILE];
    int rows;
    int strip_count;
} Panel;

typedef struct {
    Panel a;
    Panel b;
    double *sums; /* row after row, each in whole strips */
} Tile;

FSH_VECTORISED static void pack_row(const FshEstimates *elements, int count, Panel *panel, int row)
{
    double norm = 0;
    double radius_norm = 0;
#pragma omp simd reduction(+ : norm, radius_norm)
    for (int k = 0; k < count; k++) {
        norm += elements->real[k] * elements->real[k];
        radius_norm += elements->radius[k] * elements->radius[k];
    }
    panel->norms[row] += norm;
    panel->radius_norms[row] += radius_norm;
    double(*strip)[STRIP] = panel->strips[row / STRIP];
    for (int k = 0; k < count; k++)
        strip[k][row % STRIP] = elements->real[k];
}

FSH_VECTORISED static void pack_column(FshEstimates *elements, int count, Panel *panel, int first,
                                       int k)
{
#pragma omp simd
    for (int i = 0; i < count; i++) {
        panel->norms[first + i] += elements->real[i] * elements->real[i];
        panel->radius_norms[first + i] += elements->radius[i] * elements->radius[i];
    }
    for (int i = count; i % STRIP; i++)
        elements->real[i] = 0;
    for (int i = 0; i < count; i += STRIP)
        memcpy(panel->strips[(first + i) / STRIP][k], &elements->real[i], sizeof(double[STRIP]));
}

/* `along_k` starts at the panel's first row. The factor is read the way that it lies in memory. */
static void read_panel(const FshLazyArray *factor, int axis, FshRun along_k, Panel *panel)
{
    FshEstimates elements;
    if (factor->strides[along_k.axis] <= factor->strides[axis] || panel->rows < STRIP) {
        for (int row = 0; row < panel->rows; row++, along_k.at[axis]++) {
            fsh_lazy_read(factor, &along_k, &elements);
            pack_row(&elements, along_k.count, panel, row);
        }
        return;
    }
    FshRun run = along_k;
    run.axis = axis;
    for (int k = 0; k < along_k.count; k++, run.at[along_k.axis]++) {
        for (int first = 0; first < panel->rows; first += FSH_RUN_LENGTH) {
            run.at[axis] = along_k.at[axis] + first;
            run.count = MIN(panel->rows - first, FSH_RUN_LENGTH);
            fsh_lazy_read(factor, &run, &elements);
            pack_column(&elements, run.count, panel, first, k);
        }
    }
}

typedef double HalfStrip
    __attribute__((vector_size(STRIP / 2 * sizeof(double)), aligned(8), may_alias));

FSH_VECTORISED static void add_products(const Tile *tile, int count)
{
    const int64_t width = (int64_t)tile->b.strip_count * STRIP;
    for (int64_t strip = 0; strip < tile->b.strip_count; strip++) {
        for (int row = 0; row < tile->a.rows; row += ROWS_AT_ONCE) {
            const double *a = &tile->a.strips[row / STRIP][0][row % STRIP];
            const HalfStrip *b = (const HalfStrip *)tile->b.strips[strip];
            HalfStrip sums[ROWS_AT_ONCE][2] = {0};
            for (int k = 0; k < count; k++, a += STRIP, b += 2) {
#pragma GCC unroll 4
                for (int i = 0; i < ROWS_AT_ONCE; i++) {
                    sums[i][0] += a[i] * b[0];
                    sums[i][1] += a[i] * b[1];
                }
            }
#pragma GCC unroll 4
            for (int i = 0; i < ROWS_AT_ONCE; i++) {
                HalfStrip *total = (HalfStrip *)(tile->sums + (row + i) * width + strip * STRIP);
                total[0] += sums[i][0];
                total[1] += sums[i][1];
            }
        }
    }
}

static void take_roots(Panel *panel)
{
    for (int row = 0; row < panel->rows; row++) {
        panel->norms[row] = sqrt(panel->norms[row]);
        panel->radius_norms[row] = sqrt(panel->radius_norms[row]);
    }
}

static FshEstimate finish_sum(const FshMatmul *matmul, const Tile *tile, int i, int j)
{
    double a = tile->a.norms[i];
    double b = tile->b.norms[j];
    double a_radius = tile->a.radius_norms[i];
    double b_radius = tile->b.radius_norms[j];
    double count = (double)matmul->result->shape[matmul->k];
    double total = tile->sums[i * tile->b.strip_count * STRIP + j];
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

    Tile *tile = &(Tile){0};
    tile->a.rows = (int)MIN(result->shape[matmul->m] - run.at[matmul->m], TILE);
    tile->b.rows = (int)MIN(result->shape[matmul->n] - run.at[matmul->n], TILE);
    tile->a.strip_count = (tile->a.rows + STRIP - 1) / STRIP;
    tile->b.strip_count = (tile->b.rows + STRIP - 1) / STRIP;
    g_autofree void *strips = tile->a.strips =
        g_malloc0_n(tile->a.strip_count + tile->b.strip_count, sizeof *tile->a.strips);
    tile->b.strips = tile->a.strips + tile->a.strip_count;
    g_autofree double *sums = tile->sums =
        g_new0(double, (size_t)tile->a.strip_count * tile->b.strip_count * STRIP * STRIP);
    for (int64_t k = 0; k < result->shape[matmul->k]; k += FSH_RUN_LENGTH) {
        run.at[matmul->k] = k;
        run.count = (int)MIN(result->shape[matmul->k] - k, FSH_RUN_LENGTH);
        read_panel(matmul->a, matmul->m, run, &tile->a);
        read_panel(matmul->b, matmul->n, run, &tile->b);
        add_products(tile, run.count);
    }
    take_roots(&tile->a);
    take_roots(&tile->b);
    for (int i = 0; i < tile->a.rows; i++)
        for (int j = 0; j < tile->b.rows; j++)
            corner[i * result->strides[matmul->m] + j * result->strides[matmul->n]] =
                finish_sum(matmul, tile, i, j);
}

FshEstimate fsh_matmul_element(const FshMatmul *matmul, const int64_t *at, GHashTable *done)
{
    int64_t tiles[FSH_MAX_RANK];
    count_tiles(matmul, tiles);
    int64_t tile = 0;
    for (int i = 0; i < matmul->result->rank; i++)
        tile = tile * tiles[i] + (i == matmul->m || i == matmul->n ? at[i] / TILE : at[i]);
    if (g_hash_table_add(done, GSIZE_TO_POINTER(tile)))
        multiply_tile(matmul, tile);
    return fsh_lazy_element(matmul->result, at);
}

bool fsh_evaluate_matmul(const FshReferenceJob *job, const FshMatmul *matmul, GError **error)
{
    int64_t tiles[FSH_MAX_RANK];
    double cost = (double)matmul->result->shape[matmul->k] * 4 * TILE;
    return fsh_share_work(job, count_tiles(matmul, tiles), cost, multiply_tile, matmul, error);
}

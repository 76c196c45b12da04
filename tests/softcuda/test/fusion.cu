// Kernels that need no header.
#define KERNEL extern "C" __global__ void
#define GID (blockIdx.x * blockDim.x + threadIdx.x)
const unsigned ALL = 0xffffffff;

KERNEL saxpy4(float a, const float4 *__restrict__ x, const float2 *y, float4 *out, long long n4)
{
    for (long long i = GID; i < n4; i += gridDim.x * blockDim.x) {
        float4 v = x[i];
        float2 lo = __ldcs(y + 2 * i), hi = __ldg(y + 2 * i + 1);
        __stcs(out + i,
               make_float4(a * v.x + lo.x, a * v.y + lo.y, a * v.z + hi.x, a * v.w + hi.y));
    }
}

// Compiles to a vector load that reaches past the end of x.
KERNEL sum3(const float *x, float *out)
{
    x = (const float *)__builtin_assume_aligned(x, 16);
    *out = x[0] + x[1] + x[2];
}

struct Tensor {
    const float *data;
    int rank;
    long long size[4], stride[4];
};
struct Pair {
    float value;
    signed char sign;
};
__constant__ float weights[4] = {0.5f, -1.25f, 2.f, 3.f};
__device__ short bias[5] = {-2, -1, 0, 1, 2};
__device__ const float *weightTable = weights;

__device__ __noinline__ Pair weigh(Tensor t, const long long *index, int which)
{
    long long offset = 0;
    for (int d = 0; d < t.rank; d++)
        offset += index[d] * t.stride[d];
    return {t.data[offset] * weights[which & 3] + weightTable[1],
            (signed char)(which & 1 ? -1 : 1)};
}

// By-value struct, local array, tables, calls under divergence and a switch.
KERNEL gather(Tensor t, float *out, int n)
{
    int i = ((blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x) * 24 +
            (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    if (i >= n)
        return;
    long long index[4], rest = i;
    for (int d = t.rank - 1; d >= 0; d--)
        index[d] = rest % t.size[d], rest /= t.size[d];
    Pair p = i % 3 ? weigh(t, index, i) : weigh(t, index, i + 1);
    float v = p.value * p.sign + bias[i % 5];
    switch (i % 7) {
    case 0:
        v += 1;
        break;
    case 1:
        v *= 2;
        break;
    case 2:
        v -= 3;
        break;
    case 3:
        v *= v;
        break;
    case 4:
        v = -v;
        break;
    }
    out[i] = v;
}

__device__ float warpSum(float v)
{
    for (int step = 16; step; step /= 2)
        v += __shfl_xor_sync(ALL, v, step);
    return v;
}

__device__ float blockSum(float v)
{
    __shared__ float partial[32];
    v = warpSum(v);
    __syncthreads();
    if (threadIdx.x % 32 == 0)
        partial[threadIdx.x / 32] = v;
    __syncthreads();
    return warpSum(threadIdx.x % 32 < blockDim.x / 32 ? partial[threadIdx.x % 32] : 0);
}

__device__ float gridStrideSum(const float *x, int n)
{
    float v = 0;
    for (int i = GID; i < n; i += gridDim.x * blockDim.x)
        v += x[i];
    return blockSum(v);
}

KERNEL row_sum(const float *x, double *out, int columns)
{
    extern __shared__ double tree[];
    double v = 0;
    for (int c = threadIdx.x; c < columns; c += blockDim.x)
        v += x[blockIdx.x * columns + c];
    tree[threadIdx.x] = v;
    for (unsigned half = blockDim.x / 2; half; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half)
            tree[threadIdx.x] += tree[threadIdx.x + half];
    }
    if (threadIdx.x == 0)
        out[blockIdx.x] = tree[0];
}

KERNEL last_block_sum(const float *x, int n, volatile float *partial, unsigned *count, float *out)
{
    float v = gridStrideSum(x, n);
    bool last = false;
    if (threadIdx.x == 0) {
        partial[blockIdx.x] = v;
        __threadfence();
        last = atomicInc(count, gridDim.x - 1) == gridDim.x - 1;
    }
    if (!__syncthreads_or(last))
        return;
    v = blockSum(threadIdx.x < gridDim.x ? partial[threadIdx.x] : 0);
    if (threadIdx.x == 0)
        *out = v;
}

// Every block waits for every other, then centres its share of x.
KERNEL spin_center(float *x, int n, float *total, unsigned *arrived)
{
    float v = gridStrideSum(x, n);
    if (threadIdx.x == 0) {
        atomicAdd(total, v);
        asm volatile("red.release.gpu.global.add.u32 [%0], 1;" ::"l"(arrived) : "memory");
        for (unsigned seen = 0; seen < gridDim.x; __nanosleep(20))
            asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(seen) : "l"(arrived) : "memory");
    }
    __syncthreads();
    float mean = *(volatile float *)total / n;
    for (int i = GID; i < n; i += gridDim.x * blockDim.x)
        x[i] -= mean;
}

KERNEL warp_ops(const int *x, int *out)
{
    int lane = threadIdx.x % 32, v = x[GID], *o = out + GID * 12;
    o[0] = __shfl_sync(ALL, v, 5, 8);
    o[1] = __shfl_up_sync(ALL, v, 3, 16);
    o[2] = __shfl_down_sync(ALL, v, 2);
    o[3] = __ballot_sync(ALL, v & 1);
    o[4] = __any_sync(ALL, v > 990) + 2 * __all_sync(ALL, v > -990);
    o[5] = __reduce_add_sync(ALL, v);
    o[6] = __reduce_min_sync(lane < 16 ? 0xffff : 0xffff0000, v);
    o[7] = __match_any_sync(ALL, v & 3);
    o[8] = __syncthreads_count(v > 0);
    __shared__ int swap[64];
    if (lane & 1) {
        swap[threadIdx.x] = v;
        __syncwarp();
        o[9] = swap[threadIdx.x - 1];
        o[10] = __shfl_xor_sync(0xaaaaaaaa, v, 2);
    } else {
        swap[threadIdx.x] = -v;
        __syncwarp();
        o[9] = swap[threadIdx.x + 1] + 1;
        o[10] = 0;
    }
    o[11] = (int)__shfl_xor_sync(ALL, v * 0.5, 1);
}

struct Totals {
    double sum;
    unsigned long long wide;
    int low, high, bits, lock, locked, histogram[4];
};

KERNEL atomics(const int *x, Totals *t)
{
    __shared__ int histogram[4];
    int v = x[GID];
    if (threadIdx.x < 4)
        histogram[threadIdx.x] = 0;
    __syncthreads();
    atomicAdd(&histogram[v & 3], 1);
    atomicAdd(&t->sum, v * 0.25);
    atomicAdd(&t->wide, 1ull << 33);
    atomicMin(&t->low, v);
    atomicMax(&t->high, v);
    atomicXor(&t->bits, v);
    while (atomicCAS(&t->lock, 0, 1)) {
    }
    __threadfence();
    *(volatile int *)&t->locked = *(volatile int *)&t->locked + 1;
    __threadfence();
    atomicExch(&t->lock, 0);
    __syncthreads();
    if (threadIdx.x < 4)
        atomicAdd(&t->histogram[threadIdx.x], histogram[threadIdx.x]);
}

struct Welford {
    float mean, m2, count;
};

__device__ Welford merge(Welford a, Welford b)
{
    float count = a.count + b.count, delta = b.mean - a.mean,
          share = count > 0 ? b.count / count : 0;
    return {a.mean + delta * share, a.m2 + b.m2 + delta * delta * a.count * share, count};
}

KERNEL __launch_bounds__(128)
    layer_norm(const float *x, const float *gamma, float *out, int columns)
{
    __shared__ Welford partial[4];
    x += (size_t)blockIdx.x * columns, out += (size_t)blockIdx.x * columns;
    Welford w = {0, 0, 0};
    for (int c = threadIdx.x; c < columns; c += 128)
        w = merge(w, {x[c], 0, 1});
    for (int step = 16; step; step /= 2)
        w = merge(w, {__shfl_down_sync(ALL, w.mean, step), __shfl_down_sync(ALL, w.m2, step),
                      __shfl_down_sync(ALL, w.count, step)});
    if (threadIdx.x % 32 == 0)
        partial[threadIdx.x / 32] = w;
    __syncthreads();
    w = merge(merge(partial[0], partial[1]), merge(partial[2], partial[3]));
    float scale = rsqrtf(w.m2 / columns + 1e-5f);
    for (int c = threadIdx.x; c < columns; c += 128)
        out[c] = (x[c] - w.mean) * scale * gamma[c];
}

KERNEL transpose(const float *x, float *out, int rows, int columns, bool barrier)
{
    __shared__ float tile[32][33];
    int row = blockIdx.y * 32, column = blockIdx.x * 32, tx = threadIdx.x;
    for (int y = threadIdx.y; y < 32; y += 8)
        if (row + y < rows && column + tx < columns)
            tile[y][tx] = x[(row + y) * columns + column + tx];
    if (barrier)
        __syncthreads();
    for (int y = threadIdx.y; y < 32; y += 8)
        if (column + y < columns && row + tx < rows)
            out[(column + y) * rows + row + tx] = tile[tx][y];
}

__device__ void copyAsync(float *to, const float *from, bool inside)
{
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(
                     (unsigned)__cvta_generic_to_shared(to)),
                 "l"(from), "r"(inside ? 16 : 0)
                 : "memory");
}

// Double-buffered 16x16 tiles; m and n are multiples of 16, k of 4.
KERNEL matmul_async(const float *a, const float *b, float *c, int n, int k, bool wait)
{
    __shared__ __align__(16) float as[2][16][16], bs[2][16][16];
    int t = threadIdx.y * 16 + threadIdx.x, r = t % 64 / 4, q = t % 4 * 4;
    auto fetch = [&](int k0) {
        int stage = k0 / 16 % 2;
        if (t < 64)
            copyAsync(&as[stage][r][q], k0 + q < k ? a + (blockIdx.y * 16 + r) * k + k0 + q : a,
                      k0 + q < k);
        else if (t < 128)
            copyAsync(&bs[stage][r][q], k0 + r < k ? b + (k0 + r) * n + blockIdx.x * 16 + q : b,
                      k0 + r < k);
        asm volatile("cp.async.commit_group;");
    };
    float sum = 0;
    fetch(0);
    for (int k0 = 0; k0 < k; k0 += 16) {
        fetch(k0 + 16);
        if (wait)
            asm volatile("cp.async.wait_group 1;" ::: "memory");
        __syncthreads();
        for (int i = 0; i < 16; i++)
            sum += as[k0 / 16 % 2][threadIdx.y][i] * bs[k0 / 16 % 2][i][threadIdx.x];
        __syncthreads();
    }
    asm volatile("cp.async.wait_all;" ::: "memory");
    c[(blockIdx.y * 16 + threadIdx.y) * n + blockIdx.x * 16 + threadIdx.x] = sum;
}

// One warp per 16x8 tile of c; a and b are row-major 16-bit floats.
KERNEL matmul_mma(const uint4 *a, const uint4 *b, float *c, int n, int k, bool bf16)
{
    __shared__ uint4 as[16][2], bs[16];
    int lane = threadIdx.x;
    float d[4] = {};
    for (int k0 = 0; k0 < k; k0 += 16) {
        as[lane / 2][lane % 2] = a[((blockIdx.y * 16 + lane / 2) * k + k0) / 8 + lane % 2];
        if (lane < 16)
            bs[lane] = b[(k0 + lane) * n / 8 + blockIdx.x];
        __syncwarp();
        unsigned fa[4], fb[2];
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(fa[0]), "=r"(fa[1]), "=r"(fa[2]), "=r"(fa[3])
                     : "r"((unsigned)__cvta_generic_to_shared(&as[lane % 16][lane / 16]))
                     : "memory");
        asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.b16 {%0, %1}, [%2];"
                     : "=r"(fb[0]), "=r"(fb[1])
                     : "l"(&bs[lane % 16])
                     : "memory");
#define MMA(type)                                                                                  \
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32." type "." type ".f32 "                    \
                 "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"                 \
                 : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])                                  \
                 : "r"(fa[0]), "r"(fa[1]), "r"(fa[2]), "r"(fa[3]), "r"(fb[0]), "r"(fb[1]))
        if (bf16)
            MMA("bf16");
        else
            MMA("f16");
        __syncwarp();
    }
    for (int i = 0; i < 4; i++)
        c[(blockIdx.y * 16 + lane / 4 + i / 2 * 8) * n + blockIdx.x * 8 + lane % 4 * 2 + i % 2] =
            d[i];
}

KERNEL narrow(const float *x, unsigned short *half, unsigned short *bf16, float *back)
{
    float v = x[GID];
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half[GID]) : "f"(v));
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bf16[GID]) : "f"(v));
    asm("cvt.f32.f16 %0, %1;" : "=f"(back[GID]) : "h"(half[GID]));
}

// m16n8k8 with tf32 inputs, fragments taken straight from the tables of the PTX ISA.
KERNEL mma_tf32(const float *a, const float *b, float *c)
{
    int group = threadIdx.x / 4, thread = threadIdx.x % 4;
    auto tf32 = [](float v) {
        unsigned r;
        asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(r) : "f"(v));
        return r;
    };
    float *top = c + group * 8 + thread * 2, *bottom = top + 64;
    asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
        "{%8, %9}, {%10, %10, %10, %10};"
        : "=f"(top[0]), "=f"(top[1]), "=f"(bottom[0]), "=f"(bottom[1])
        : "r"(tf32(a[group * 8 + thread])), "r"(tf32(a[group * 8 + 64 + thread])),
          "r"(tf32(a[group * 8 + thread + 4])), "r"(tf32(a[group * 8 + 64 + thread + 4])),
          "r"(tf32(b[thread * 8 + group])), "r"(tf32(b[thread * 8 + 32 + group])), "f"(0.f));
}

// The first warp hands values to the second through named barriers.
KERNEL handover(int *out)
{
    __shared__ int box[32];
    int lane = threadIdx.x % 32, sum = 0;
    for (int round = 0; round < 5; round++)
        if (threadIdx.x < 32) {
            box[lane] = lane + round;
            asm volatile("bar.arrive 1, 64; bar.sync 2, 64;" ::: "memory");
        } else {
            asm volatile("bar.sync 1, 64;" ::: "memory");
            sum += box[31 - lane];
            asm volatile("bar.arrive 2, 64;" ::: "memory");
        }
    if (threadIdx.x >= 32)
        out[lane] = sum;
}

// Kernels that use the toolkit's headers.
#include <cooperative_groups.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

// Writes 16 results for each pair of elements.
template <class T, class T2>
__device__ void narrowMath(const T2 *xs, const T2 *ys, float2 *out, T2 *total)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    T2 x = xs[i], y = __ldg(ys + i);
    T2 r[16] = {__hadd2(x, y),
                __hsub2(x, y),
                __hmul2(x, y),
                __hfma2(x, y, x),
                __h2div(x, y),
                __hmax2(x, __hneg2(y)),
                __hlt2(x, y),
                __hfma2_relu(x, y, y),
                h2exp(x),
                h2sqrt(__habs2(x)),
                h2floor(x),
                __lowhigh2highlow(x),
                T2(x.x * y.x, x.y > y.y ? x.y : y.y),
                T2(hlog(__habs(x.x)), htanh(x.y)),
                T2(T((int)x.x), T((double)y.y)),
                __shfl_xor_sync(0xffffffff, x, 1)};
    for (int op = 0; op < 16; op++)
        out[i * 16 + op] = make_float2(r[op].x, r[op].y);
    if (i < 100)
        atomicAdd(total, T2(T(1), T(-2))), atomicAdd(&total[1].y, T(1));
}

extern "C" __global__ void half_math(const __half2 *x, const __half2 *y, float2 *out,
                                     __half2 *total)
{
    narrowMath<__half>(x, y, out, total);
}

extern "C" __global__ void bf16_math(const __nv_bfloat162 *x, const __nv_bfloat162 *y, float2 *out,
                                     __nv_bfloat162 *total)
{
    narrowMath<__nv_bfloat16>(x, y, out, total);
}

// Round trips through packed and directed conversions; 6 results for each element.
extern "C" __global__ void conversions(const float *x, float *out)
{
    float v = x[threadIdx.x], *o = out + threadIdx.x * 6;
    o[0] = __half22float2(__floats2half2_rn(v, 1)).x;
    o[1] = __bfloat1622float2(__floats2bfloat162_rn(1, v)).y;
    o[2] = __float2half_rd(v);
    o[3] = __float2bfloat16_rz(v);
    o[4] = (float)__nv_fp8_e4m3(v);
    o[5] = (float)__nv_fp8_e5m2(v);
}

// Rotates x by one block in each of three rounds.
extern "C" __global__ void grid_rotate(int *x)
{
    auto grid = cooperative_groups::this_grid();
    for (int round = 0; round < 3; round++) {
        int v = x[(grid.thread_rank() + blockDim.x) % grid.size()];
        grid.sync();
        x[grid.thread_rank()] = v;
        grid.sync();
    }
}

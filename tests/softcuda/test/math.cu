typedef unsigned long long u64;

extern "C" __global__ void math_f32(int op, const float *xs, const float *ys, float *out, int n)
{
    int at = blockIdx.x * blockDim.x + threadIdx.x;
    if (at >= n)
        return;
    float x = xs[at], y = ys[at];
#define MATH(f, d, lo, hi)                                                                         \
    if (op-- == 0) {                                                                               \
        out[at] = f;                                                                               \
        return;                                                                                    \
    }
#include "math.def"
#undef MATH
}

extern "C" __global__ void math_f64(int op, const double *xs, const double *ys, double *out, int n)
{
    int at = blockIdx.x * blockDim.x + threadIdx.x;
    if (at >= n)
        return;
    double x = xs[at], y = ys[at];
#define MATH(f, d, lo, hi)                                                                         \
    if (op-- == 0) {                                                                               \
        out[at] = d;                                                                               \
        return;                                                                                    \
    }
#include "math.def"
#undef MATH
}

extern "C" __global__ void integers(int op, const u64 *as, const u64 *bs, u64 *out, int n)
{
    int at = blockIdx.x * blockDim.x + threadIdx.x;
    if (at >= n)
        return;
    u64 a = as[at], b = bs[at];
    unsigned u = a, v = b;
    int i = u, j = v;
#define INT(device, host)                                                                          \
    if (op-- == 0) {                                                                               \
        out[at] = device;                                                                          \
        return;                                                                                    \
    }
#include "math.def"
}

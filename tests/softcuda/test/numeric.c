/* Correct kernels against float64 references. */
#include "harness.h"

#include <float.h>

#define COUNT(array) (int)(sizeof(array) / sizeof *(array))
#define EACH(i, n) for (int i = 0; i < (n); i++)

static double rsqrt(double x)
{
    return 1 / sqrt(x);
}

static double erfinv(double y)
{
    if (!(fabs(y) < 1))
        return fabs(y) == 1 ? y * INFINITY : NAN;
    double low = -6, high = 6;
    EACH(i, 80) * (erf((low + high) / 2) < y ? &low : &high) = (low + high) / 2;
    return low;
}

static const struct {
    const char *text;
    double low, high;
} functions[] = {
#define MATH(f, d, low, high) {#f, low, high},
#include "math.def"
#undef MATH
};

static double mathReference(int op, double x, double y)
{
#define MATH(f, d, low, high)                                                                      \
    if (op-- == 0)                                                                                 \
        return d;
#include "math.def"
#undef MATH
    abort();
}

static void math(bool wide)
{
    enum { N = 500 };
    static const double edges[] = {0, -0., 1, -1, 0.5, 2.5, INFINITY, -INFINITY, NAN};
    const int edgeCount = COUNT(edges);
    bool fast = fastMath && !wide;
    int n = N, bad = 0;
    EACH(op, COUNT(functions) - 2 * fast)
    {
        const char *text = functions[op].text;
        /* Fast math drops the special cases; float to integer conversion of them is undefined in C.
         */
        bool plain = fast || strstr(text, "(int)") || strstr(text, "llround");
        double x[N], y[N], got[N];
        float xf[N], yf[N], gotf[N];
        EACH(i, N)
        {
            bool edge = !plain && i < edgeCount * edgeCount;
            x[i] = edge ? edges[i % edgeCount] : uniform(functions[op].low, functions[op].high);
            y[i] = edge ? edges[i / edgeCount] : uniform(functions[op].low, functions[op].high);
            if (!wide)
                x[i] = xf[i] = x[i], y[i] = yf[i] = y[i];
        }
        CUdeviceptr dx = wide ? UPLOAD(x) : UPLOAD(xf), dy = wide ? UPLOAD(y) : UPLOAD(yf),
                    out = allocate(sizeof got);
        OK(launch(wide ? "math_f64" : "math_f32", DIM(4), DIM(128), 0,
                  ARGS(&op, &dx, &dy, &out, &n)));
        DOWNLOAD(got, out);
        memcpy(gotf, got, sizeof gotf);
        EACH(i, N)
        {
            double value = wide ? got[i] : gotf[i], wanted = mathReference(op, x[i], y[i]);
            if (near(value, wanted, wide ? 12 * DBL_EPSILON : fast ? 3e-5 : 6 * FLT_EPSILON))
                continue;
            printf("%s at %.17g, %.17g is %.17g, not %.17g\n", text, x[i], y[i], value, wanted);
            bad++;
            break;
        }
    }
    CHECK(!bad);
}

static void mathF32(void)
{
    math(false);
}
static void mathF64(void)
{
    math(true);
}

static const char *const integerTexts[] = {
#define INT(device, host) #device,
#include "math.def"
#undef INT
};

static uint64_t integerReference(int op, unsigned long long a, unsigned long long b)
{
    unsigned u = a, v = b;
    int i = u, j = v;
#define INT(device, host)                                                                          \
    if (op-- == 0)                                                                                 \
        return host;
#include "math.def"
#undef INT
    abort();
}

static void integers(void)
{
    enum { N = 1000 };
    static const uint64_t edges[] = {0,          1,          -1,         0x80000000,
                                     0x7fffffff, 0xffffffff, 1ull << 63, ~0ull >> 1};
    uint64_t a[N], b[N], got[N];
    EACH(i, N)
    {
        a[i] = i < 64 ? edges[i % 8] : randomBits() >> (i % 3 ? 0 : i % 64);
        b[i] = i < 64 ? edges[i / 8] : randomBits() >> (i % 5 ? 0 : i % 64);
    }
    CUdeviceptr da = UPLOAD(a), db = UPLOAD(b), out = allocate(sizeof got);
    int n = N;
    EACH(op, COUNT(integerTexts))
    {
        OK(launch("integers", DIM(8), DIM(128), 0, ARGS(&op, &da, &db, &out, &n)));
        DOWNLOAD(got, out);
        EACH(i, N)
        if (got[i] != integerReference(op, a[i], b[i]))
            failed(__FILE__, __LINE__, "%s at %lx, %lx is %lx, not %lx", integerTexts[op], a[i],
                   b[i], got[i], integerReference(op, a[i], b[i]));
    }
}

static void vectors(void)
{
    static float x[4004], y[4004], got[4004];
    fillUniform(x, 4004, -1, 1), fillUniform(y, 4004, -1, 1);
    float a = 1.5;
    long long n4 = 1001;
    CUdeviceptr dx = UPLOAD(x), dy = UPLOAD(y), out = allocate(sizeof got);
    OK(launch("saxpy4", DIM(3), DIM(100), 0, ARGS(&a, &dx, &dy, &out, &n4)));
    DOWNLOAD(got, out);
    EACH(i, 4004) NEAR(got[i], 1.5 * x[i] + y[i], 1e-6);
}

static void widenedLoad(void)
{
    float x[] = {1, 2, 4}, got;
    CUdeviceptr dx = UPLOAD(x), out = allocate(4);
    OK(launch("sum3", DIM(1), DIM(1), 0, ARGS(&dx, &out)));
    DOWNLOAD(got, out);
    CHECK(got == 7);
}

static void gather(void)
{
    float x[210], got[210], weights[] = {0.5, -1.25, 2, 3};
    fillUniform(x, 210, -1, 1);
    struct {
        CUdeviceptr data;
        int rank;
        long long size[4], stride[4];
    } t = {UPLOAD(x), 3, {5, 6, 7}, {1, 35, 5}};
    CUdeviceptr out = allocate(sizeof got), table;
    int n = 210;
    OK(cu.cuModuleGetGlobal(&table, 0, module, "weights"));
    weights[2] = 4;
    OK(cu.cuMemcpyHtoD(table + 8, &weights[2], 4));
    OK(launch("gather", DIM(2, 3, 2), DIM(4, 3, 2), 0, ARGS(&t, &out, &n)));
    DOWNLOAD(got, out);
    EACH(i, n)
    {
        int which = i % 3 ? i : i + 1;
        double v = ((double)x[i / 42 + i / 7 % 6 * 35 + i % 7 * 5] * weights[which & 3] - 1.25) *
                       (which & 1 ? -1 : 1) +
                   i % 5 - 2;
        NEAR(got[i], ((double[]){v + 1, v * 2, v - 3, v * v, -v, v, v})[i % 7], 1e-5);
    }
}

static double sum(const float *x, int n)
{
    double total = 0;
    EACH(i, n) total += x[i];
    return total;
}

static void blockReduction(void)
{
    static float x[5][3000];
    double got[5];
    fillUniform(*x, 15000, -1, 1);
    CUdeviceptr dx = UPLOAD(x), out = allocate(sizeof got);
    int columns = 3000;
    OK(launch("row_sum", DIM(5), DIM(1024), 1024 * sizeof(double), ARGS(&dx, &out, &columns)));
    DOWNLOAD(got, out);
    EACH(row, 5) NEAR(got[row], sum(x[row], columns), 1e-12);
}

static void lastBlockReduction(void)
{
    static float x[20000], got;
    int n = COUNT(x), zero = 0;
    fillUniform(x, n, 0, 1);
    CUdeviceptr dx = UPLOAD(x), partial = allocate(37 * 4), count = UPLOAD(zero);
    EACH(repeat, 2)
    {
        CUdeviceptr out = allocate(4);
        OK(launch("last_block_sum", DIM(37), DIM(128), 0, ARGS(&dx, &n, &partial, &count, &out)));
        DOWNLOAD(got, out);
        NEAR(got, sum(x, n), 1e-6);
    }
}

static void spinReduction(void)
{
    static float x[20000], got[20000];
    int n = COUNT(x), zero = 0;
    fillUniform(x, n, 0, 1);
    CUdeviceptr dx = UPLOAD(x), total = UPLOAD(zero), arrived = UPLOAD(zero);
    OK(cu.cuLaunchCooperativeKernel(kernel("spin_center"), 100, 1, 1, 64, 1, 1, 0, 0,
                                    ARGS(&dx, &n, &total, &arrived)));
    DOWNLOAD(got, dx);
    double mean = sum(x, n) / n;
    EACH(i, n) NEAR(got[i], x[i] - mean, 1e-5);
}

static void warpOperations(void)
{
    int x[128], got[128][12];
    EACH(i, 128) x[i] = uniform(-1000, 1000);
    x[40] = 995, x[70] = -995;
    CUdeviceptr dx = UPLOAD(x), out = allocate(sizeof got);
    OK(launch("warp_ops", DIM(2), DIM(64), 0, ARGS(&dx, &out)));
    DOWNLOAD(got, out);
    EACH(i, 128)
    {
        int lane = i % 32, *warp = x + i - lane, any = 0, all = 1, total = 0, least = 1000,
            positive = 0;
        unsigned odd = 0, same = 0;
        EACH(l, 32)
        {
            odd |= (warp[l] & 1u) << l, same |= (unsigned)!((warp[l] ^ x[i]) & 3) << l;
            any |= warp[l] > 990, all &= warp[l] > -990, total += warp[l];
            if (l / 16 == lane / 16 && warp[l] < least)
                least = warp[l];
        }
        EACH(t, 64) positive += x[i / 64 * 64 + t] > 0;
        int wanted[12] = {warp[lane / 8 * 8 + 5],
                          x[lane % 16 < 3 ? i : i - 3],
                          x[lane < 30 ? i + 2 : i],
                          odd,
                          any + 2 * all,
                          total,
                          least,
                          same,
                          positive,
                          lane & 1 ? -x[i - 1] : x[i + 1] + 1,
                          lane & 1 ? x[i ^ 2] : 0,
                          x[i ^ 1] / 2};
        EACH(k, 12) NEAR(got[i][k], wanted[k], 0);
    }
}

static void atomics(void)
{
    int x[384];
    struct {
        double sum;
        uint64_t wide;
        int low, high, bits, lock, locked, histogram[4], padding;
    } got = {0}, wanted = {.locked = 384};
    EACH(i, 384)
    {
        int v = x[i] = uniform(-1000, 1000);
        wanted.sum += v * 0.25, wanted.wide += 1ull << 33, wanted.bits ^= v,
            wanted.histogram[v & 3]++;
        wanted.low = fmin(wanted.low, v), wanted.high = fmax(wanted.high, v);
    }
    CUdeviceptr dx = UPLOAD(x), totals = UPLOAD(got);
    OK(launch("atomics", DIM(4), DIM(96), 0, ARGS(&dx, &totals)));
    DOWNLOAD(got, totals);
    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the bits must be the same */
    CHECK(!memcmp(&got, &wanted, sizeof got));
}

static void layerNorm(void)
{
    static float x[6][777], gamma[777], got[6][777];
    int columns = 777;
    fillUniform(*x, 6 * columns, 9, 11), fillUniform(gamma, columns, 0.5, 2);
    CUdeviceptr dx = UPLOAD(x), dgamma = UPLOAD(gamma), out = allocate(sizeof got);
    OK(launch("layer_norm", DIM(6), DIM(128), 0, ARGS(&dx, &dgamma, &out, &columns)));
    DOWNLOAD(got, out);
    EACH(row, 6)
    {
        double mean = sum(x[row], columns) / columns, variance = 0;
        EACH(c, columns) variance += pow(x[row][c] - mean, 2) / columns;
        EACH(c, columns)
        NEAR(got[row][c], (x[row][c] - mean) / sqrt(variance + 1e-5) * gamma[c], 3e-5);
    }
}

static int transposeErrors(bool barrier)
{
    static float x[70][45], got[45][70];
    int rows = 70, columns = 45, errors = 0;
    fillUniform(*x, rows * columns, -1, 1);
    CUdeviceptr dx = UPLOAD(x), out = allocate(sizeof got);
    OK(launch("transpose", DIM(2, 3), DIM(32, 8), 0, ARGS(&dx, &out, &rows, &columns, &barrier)));
    DOWNLOAD(got, out);
    EACH(r, rows) EACH(c, columns) errors += got[c][r] != x[r][c];
    return errors;
}

static void transpose(void)
{
    CHECK(transposeErrors(true) == 0);
}
static void missingBarrier(void)
{
    CHECK(transposeErrors(false) > 1000);
}

static int productErrors(const float *a, const float *b, const float *c, int m, int n, int k)
{
    int errors = 0;
    EACH(row, m) EACH(column, n)
    {
        double wanted = 0;
        EACH(i, k) wanted += (double)a[row * k + i] * b[i * n + column];
        errors += !near(c[row * n + column], wanted, 1e-5);
    }
    return errors;
}

static int asyncMatmulErrors(bool wait)
{
    static float a[32 * 52], b[52 * 48], c[32 * 48];
    int n = 48, k = 52;
    fillUniform(a, COUNT(a), -1, 1), fillUniform(b, COUNT(b), -1, 1);
    CUdeviceptr da = UPLOAD(a), db = UPLOAD(b), dc = allocate(sizeof c);
    OK(launch("matmul_async", DIM(3, 2), DIM(16, 16), 0, ARGS(&da, &db, &dc, &n, &k, &wait)));
    DOWNLOAD(c, dc);
    return productErrors(a, b, c, 32, n, k);
}

static void asyncMatmul(void)
{
    CHECK(asyncMatmulErrors(true) == 0);
}
static void missingWait(void)
{
    CHECK(asyncMatmulErrors(false) == 32 * 48);
}

typedef struct {
    int digits, leastExponent;
    double largest;
} Format;
static const Format F16 = {11, -13, 65504}, BF16 = {8, -125, 0x1.fep127}, E4M3 = {4, -5, 448},
                    E5M2 = {3, -13, 57344};

static double roundTo(Format f, double x, double (*toInteger)(double))
{
    int exponent;
    frexp(x, &exponent);
    double step = ldexp(1, (int)fmax(exponent, f.leastExponent) - f.digits),
           y = toInteger(x / step) * step;
    if (!(isfinite(x) && fabs(y) > f.largest))
        return y;
    return copysign(toInteger == rint || toInteger(copysign(0.5, x)) ? INFINITY : f.largest, x);
}

static double decode(Format f, unsigned bits)
{
    int exponent = (bits & 0x7fff) >> (f.digits - 1), one = 1 << (f.digits - 1),
        fraction = bits % one;
    double x = exponent == 0x7fff / one ? (fraction ? NAN : INFINITY)
                                        : ldexp(fraction + (exponent ? one : 0),
                                                (exponent ?: 1) - 1 + f.leastExponent - f.digits);
    return bits & 0x8000 ? -x : x;
}

/* Magnitudes in [1/16, 4). */
static void fillNarrow(Format f, uint16_t *bits, float *values, int count)
{
    EACH(i, count)
    {
        do
            values[i] = decode(f, bits[i] = randomBits());
        while (!(fabsf(values[i]) >= 0.0625 && fabsf(values[i]) < 4));
    }
}

static void mmaMatmul(void)
{
    static uint16_t a[32 * 48], b[48 * 24];
    static float af[32 * 48], bf[48 * 24], c[32 * 24];
    int n = 24, k = 48;
    EACH(format, 2)
    {
        bool bf16 = format;
        fillNarrow(bf16 ? BF16 : F16, a, af, COUNT(a)),
            fillNarrow(bf16 ? BF16 : F16, b, bf, COUNT(b));
        CUdeviceptr da = UPLOAD(a), db = UPLOAD(b), dc = allocate(sizeof c);
        OK(launch("matmul_mma", DIM(3, 2), DIM(32), 0, ARGS(&da, &db, &dc, &n, &k, &bf16)));
        DOWNLOAD(c, dc);
        CHECK(productErrors(af, bf, c, 32, n, k) == 0);
    }
}

static void mmaTf32(void)
{
    uint16_t unused[128];
    float a[128], b[64], c[128];
    fillNarrow(F16, unused, a, 128), fillNarrow(F16, unused, b, 64);
    CUdeviceptr da = UPLOAD(a), db = UPLOAD(b), dc = allocate(sizeof c);
    OK(launch("mma_tf32", DIM(1), DIM(32), 0, ARGS(&da, &db, &dc)));
    DOWNLOAD(c, dc);
    CHECK(productErrors(a, b, c, 16, 8, 8) == 0);
}

static void namedBarriers(void)
{
    int got[32];
    CUdeviceptr out = allocate(sizeof got);
    OK(launch("handover", DIM(1), DIM(64), 0, ARGS(&out)));
    DOWNLOAD(got, out);
    EACH(i, 32) CHECK(got[i] == 5 * (31 - i) + 10);
}

/* Ties, subnormals and overflow of every narrow format. */
static void fillAwkward(float *x, int count)
{
    static const float edges[] = {0,      INFINITY, -INFINITY, NAN,       65504, 65519.9, 65520,
                                  -65520, FLT_MAX,  0x1p-25,   0x1.8p-24, 448,   464,     465};
    EACH(i, count)
    x[i] = i < COUNT(edges) ? edges[i] : ldexp((int)randomBits() >> randomBits() % 28, i % 50 - 45);
}

static void narrowing(void)
{
    static float x[8192], back[8192];
    static uint16_t half[8192], bf16[8192];
    fillAwkward(x, 8192);
    CUdeviceptr dx = UPLOAD(x), dhalf = allocate(sizeof half), dbf16 = allocate(sizeof bf16),
                dback = allocate(sizeof back);
    OK(launch("narrow", DIM(32), DIM(256), 0, ARGS(&dx, &dhalf, &dbf16, &dback)));
    DOWNLOAD(half, dhalf), DOWNLOAD(bf16, dbf16), DOWNLOAD(back, dback);
    EACH(i, 8192)
    {
        NEAR(decode(F16, half[i]), roundTo(F16, x[i], rint), 0);
        NEAR(decode(BF16, bf16[i]), roundTo(BF16, x[i], rint), 0);
        NEAR(back[i], decode(F16, half[i]), 0);
    }
}

static void conversions(void)
{
    static float x[512], got[512][6];
    fillAwkward(x, 512);
    CUdeviceptr dx = UPLOAD(x), out = allocate(sizeof got);
    OK(launch("conversions", DIM(1), DIM(512), 0, ARGS(&dx, &out)));
    DOWNLOAD(got, out);
    EACH(i, 512)
    {
        NEAR(got[i][0], roundTo(F16, x[i], rint), 0);
        NEAR(got[i][1], roundTo(BF16, x[i], rint), 0);
        NEAR(got[i][2], roundTo(F16, x[i], floor), 0);
        NEAR(got[i][3], roundTo(BF16, x[i], trunc), 0);
        EACH(k, 2)
        {
            Format f = k ? E5M2 : E4M3;
            NEAR(got[i][4 + k],
                 roundTo(f, fabsf(x[i]) > f.largest ? copysign(f.largest, x[i]) : x[i], rint), 0);
        }
    }
}

static void narrowMath(const char *name, Format f)
{
    static uint16_t xBits[256], yBits[256], totals[4];
    static float xs[256], ys[256], got[128][16][2];
    fillNarrow(f, xBits, xs, 256), fillNarrow(f, yBits, ys, 256);
    CUdeviceptr dx = UPLOAD(xBits), dy = UPLOAD(yBits), out = allocate(sizeof got),
                dtotals = UPLOAD(totals);
    OK(launch(name, DIM(2), DIM(64), 0, ARGS(&dx, &dy, &out, &dtotals)));
    DOWNLOAD(got, out), DOWNLOAD(totals, dtotals);
    EACH(i, 256)
    {
        double x = xs[i], y = ys[i];
        bool high = i & 1;
        double wanted[16] = {x + y,
                             x - y,
                             x * y,
                             x * y + x,
                             x / y,
                             fmax(x, -y),
                             x < y,
                             fmax(x * y + y, 0),
                             exp(x),
                             sqrt(fabs(x)),
                             floor(x),
                             xs[i ^ 1],
                             high ? fmax(x, y) : x * y,
                             high ? tanh(x) : log(fabs(x)),
                             high ? y : trunc(x),
                             xs[i ^ 2]};
        EACH(op, 16)
        {
            bool approximate = op == 4 || op == 8 || op == 9 || op == 13;
            NEAR(got[i / 2][op][high], roundTo(f, wanted[op], rint),
                 approximate ? ldexp(1, 1 - f.digits) : 0);
        }
    }
    EACH(i, 4) NEAR(decode(f, totals[i]), ((double[]){100, -200, 0, 100})[i], 0);
}

static void halfMath(void)
{
    narrowMath("half_math", F16);
}
static void bf16Math(void)
{
    narrowMath("bf16_math", BF16);
}

static void gridSync(void)
{
    int x[640];
    EACH(i, 640) x[i] = i;
    CUdeviceptr dx = UPLOAD(x);
    OK(cu.cuLaunchCooperativeKernel(kernel("grid_rotate"), 10, 1, 1, 64, 1, 1, 0, 0, ARGS(&dx)));
    DOWNLOAD(x, dx);
    EACH(i, 640) CHECK(x[i] == (i + 192) % 640);
}

/* The launch log has the instruction counts. */
static void speed(void)
{
    setenv("SOFTCUDA_LOG", "1", 1);
    setup();
    int n = 256, columns = 4096;
    long long n4 = 1 << 18;
    float a = 2;
    bool yes = true;
    CUdeviceptr x = allocate(4 << 20), out = allocate(4 << 20);
    OK(cu.cuMemsetD32(x, 0x3c003c00, 1 << 20));
    OK(launch("saxpy4", DIM(1024), DIM(256), 0, ARGS(&a, &x, &x, &out, &n4)));
    OK(launch("layer_norm", DIM(256), DIM(128), 0, ARGS(&x, &x, &out, &columns)));
    OK(launch("matmul_async", DIM(16, 16), DIM(16, 16), 0, ARGS(&x, &x, &out, &n, &n, &yes)));
    OK(launch("matmul_mma", DIM(32, 16), DIM(32), 0, ARGS(&x, &x, &out, &n, &n, &yes)));
    OK(cu.cuMemFree(x)), OK(cu.cuMemFree(out));
}

const Test numericTests[] = {
    {.name = "math f32", "math.cu", mathF32},
    {.name = "math f64", "math.cu", mathF64},
    {.name = "integers", "math.cu", integers},
    {.name = "vectors", "fusion.cu", vectors, ANY_ORDER},
    {.name = "widened load", "fusion.cu", widenedLoad},
    {.name = "gather", "fusion.cu", gather, ANY_ORDER},
    {.name = "block reduction", "fusion.cu", blockReduction, ANY_ORDER},
    {.name = "last-block reduction", "fusion.cu", lastBlockReduction, ANY_ORDER},
    {.name = "spin-wait reduction", "fusion.cu", spinReduction, ANY_ORDER},
    {.name = "warp operations", "fusion.cu", warpOperations, ANY_ORDER},
    {.name = "atomics", "fusion.cu", atomics, ANY_ORDER},
    {.name = "layer norm", "fusion.cu", layerNorm, ANY_ORDER},
    {.name = "transpose", "fusion.cu", transpose, ANY_ORDER},
    {.name = "missing barrier", "fusion.cu", missingBarrier, ANY_ORDER | SOFT_ONLY},
    {.name = "cp.async matmul", "fusion.cu", asyncMatmul, ANY_ORDER},
    {.name = "missing cp.async wait", "fusion.cu", missingWait, ANY_ORDER | SOFT_ONLY},
    {.name = "mma matmul", "fusion.cu", mmaMatmul, ANY_ORDER},
    {.name = "mma tf32", "fusion.cu", mmaTf32},
    {.name = "named barriers", "fusion.cu", namedBarriers, ANY_ORDER},
    {.name = "narrowing", "fusion.cu", narrowing},
    {.name = "speed",
     "fusion.cu",
     speed,
     ONCE | NO_SETUP | SOFT_ONLY,
     "global.ld8=4194304 global.ld16=4194304 global.st16=4194304"},
    {.name = "conversions", "headers.cu", conversions},
    {.name = "half math", "headers.cu", halfMath, ANY_ORDER},
    {.name = "bf16 math", "headers.cu", bf16Math, ANY_ORDER},
    {.name = "grid sync", "headers.cu", gridSync, ANY_ORDER},
    {0},
};

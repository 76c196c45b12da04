// Planted bugs. Each kernel takes a buffer of 64 floats and an integer.
#define KERNEL(name) extern "C" __global__ void name(float *x, long long n)

KERNEL(store_at)
{
    x[n] = 1;
}
KERNEL(load_at)
{
    x[0] = x[n];
}
KERNEL(vector_at)
{
    *(float4 *)x = *(float4 *)(x + n);
}
KERNEL(trap)
{
    if (n)
        __trap();
}
KERNEL(asserts)
{
    assert(n == 0);
}
KERNEL(prints)
{
    printf("device printf %d %s %.2f %lld\n", 7, "text", 1.5, n);
}
KERNEL(endless)
{
    while (n)
        x[threadIdx.x] += 1, __syncwarp();
}
KERNEL(spins)
{
    while (*(volatile float *)x != n) {
    }
}
extern "C" __global__ void __launch_bounds__(64) bounded(float *x, long long n)
{
    x[0] = n;
}

KERNEL(shared_at)
{
    __shared__ float first[32], second[32];
    first[threadIdx.x] = second[threadIdx.x] = threadIdx.x;
    __syncthreads();
    x[threadIdx.x] = first[n] + second[31 - threadIdx.x];
}

KERNEL(dynamic_at)
{
    extern __shared__ float dynamic[];
    x[0] = dynamic[n];
}

KERNEL(split_barrier)
{
    if (threadIdx.x < 32)
        asm volatile("bar.sync 1, 64;");
    else
        asm volatile("bar.sync 2, 64;");
}

KERNEL(divergent_barrier)
{
    if (threadIdx.x < n)
        x[threadIdx.x] = 1, __syncthreads();
    x[threadIdx.x] += 1;
    __syncthreads();
}

KERNEL(lonely_shuffle)
{
    if (threadIdx.x < n)
        x[threadIdx.x] = __shfl_xor_sync(0xffffffff, 1.f, 1);
    __syncthreads();
}

// Correct only while the lanes of a warp run in lockstep.
KERNEL(unsynced_warp)
{
    __shared__ volatile float lanes[32];
    lanes[threadIdx.x] = threadIdx.x;
    x[threadIdx.x] = lanes[threadIdx.x ^ 1];
}

// Records the order in which warps run.
KERNEL(arrival)
{
    if (threadIdx.x % 32 == 0)
        x[1 + (int)atomicAdd(x, 1.f)] = blockIdx.x * 2 + threadIdx.x / 32;
}

// Allocation, copies and fills. Work on any stream is done at once.
#include "driver.h"

namespace
{

u8 *deviceBytes(CUdeviceptr address, u64 size)
{
    const Allocation *a = memory.near(address);
    if (!a || !a->holds(address, size))
        fail(CUDA_ERROR_INVALID_VALUE, "%lu bytes at %s", size, memory.describe(address).c_str());
    return a->bytes + (address - a->address);
}

void *hostBytes(const void *pointer)
{
    require(pointer && u64(pointer) >> SLOT_SHIFT < FIRST_SLOT,
            "the host pointer is null or a device pointer");
    return const_cast<void *>(pointer);
}

u64 allocate(Allocation::Kind kind, size_t size)
{
    require(size, "zero bytes");
    return memory.allocate(kind, size, currentContext()).address;
}

void release(Allocation::Kind kind, u64 address)
{
    if (!address)
        return;
    Allocation *a = memory.near(address);
    if (!a || a->kind != kind || a->address != address || !a->bytes)
        fail(CUDA_ERROR_INVALID_VALUE, "cannot free %s", memory.describe(address).c_str());
    memory.release(*a);
}

void upload(CUdeviceptr to, const void *from, size_t size)
{
    if (size)
        memmove(deviceBytes(to, size), hostBytes(from), size);
}

void download(void *to, CUdeviceptr from, size_t size)
{
    if (size)
        memmove(hostBytes(to), deviceBytes(from, size), size);
}

void copy(CUdeviceptr to, CUdeviceptr from, size_t size)
{
    if (size)
        memmove(deviceBytes(to, size), deviceBytes(from, size), size);
}

template <class T> void fill(CUdeviceptr to, T value, size_t count)
{
    if (!count)
        return;
    require(to % sizeof(T) == 0 && count <= SIZE_MAX / sizeof(T), "misaligned or too long");
    std::fill_n(reinterpret_cast<T *>(deviceBytes(to, count * sizeof(T))), count, value);
}

} // namespace

CUresult cuMemGetInfo(size_t *available, size_t *total)
{
    ENTER(Context, {
        if (available)
            *available = config().memory - memory.used;
        if (total)
            *total = config().memory;
    });
}

CUresult cuMemAlloc(CUdeviceptr *p, size_t size)
{
    ENTER(Context, { out(p), *p = allocate(Allocation::Device, size); });
}
CUresult cuMemFree(CUdeviceptr p)
{
    ENTER(Synchronised, { release(Allocation::Device, p); });
}
CUresult cuMemAllocAsync(CUdeviceptr *p, size_t size, CUstream s)
{
    ENTER(Context, { checkStream(s), out(p), *p = size ? allocate(Allocation::Device, size) : 0; });
}
CUresult cuMemFreeAsync(CUdeviceptr p, CUstream s)
{
    ENTER(Context, { checkStream(s), release(Allocation::Device, p); });
}
CUresult cuMemAllocHost(void **p, size_t size)
{
    ENTER(Context, { out(p), *p = (void *)allocate(Allocation::Host, size); });
}
CUresult cuMemHostAlloc(void **p, size_t size, unsigned)
{
    ENTER(Context, { out(p), *p = (void *)allocate(Allocation::Host, size); });
}
CUresult cuMemFreeHost(void *p)
{
    ENTER(Synchronised, { release(Allocation::Host, u64(p)); });
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void *from, size_t n)
{
    ENTER(Synchronised, { upload(to, from, n); });
}
CUresult cuMemcpyDtoH(void *to, CUdeviceptr from, size_t n)
{
    ENTER(Synchronised, { download(to, from, n); });
}
CUresult cuMemcpyDtoD(CUdeviceptr to, CUdeviceptr from, size_t n)
{
    ENTER(Context, { copy(to, from, n); });
}
CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t n, CUstream s)
{
    ENTER(Context, { checkStream(s), upload(to, from, n); });
}
CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t n, CUstream s)
{
    ENTER(Context, { checkStream(s), download(to, from, n); });
}
CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t n, CUstream s)
{
    ENTER(Context, { checkStream(s), copy(to, from, n); });
}

CUresult cuMemsetD8(CUdeviceptr to, u8 value, size_t n)
{
    ENTER(Context, { fill(to, value, n); });
}
CUresult cuMemsetD16(CUdeviceptr to, u16 value, size_t n)
{
    ENTER(Context, { fill(to, value, n); });
}
CUresult cuMemsetD32(CUdeviceptr to, u32 value, size_t n)
{
    ENTER(Context, { fill(to, value, n); });
}
CUresult cuMemsetD8Async(CUdeviceptr to, u8 value, size_t n, CUstream s)
{
    ENTER(Context, { checkStream(s), fill(to, value, n); });
}
CUresult cuMemsetD16Async(CUdeviceptr to, u16 value, size_t n, CUstream s)
{
    ENTER(Context, { checkStream(s), fill(to, value, n); });
}
CUresult cuMemsetD32Async(CUdeviceptr to, u32 value, size_t n, CUstream s)
{
    ENTER(Context, { checkStream(s), fill(to, value, n); });
}

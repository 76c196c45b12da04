// Modules, functions, occupancy and launches.
#include <algorithm>

#include "driver.h"

namespace
{

void checkTarget(const Program &p)
{
    const Config &c = config();
    // CUDA 12.x reads PTX 8.x, 13.x reads 9.x, and so on.
    int newest = (c.driver / 1000 - 4) * 10 + c.driver % 1000 / 10;
    if (p.version > newest)
        fail(CUDA_ERROR_UNSUPPORTED_PTX_VERSION, "PTX %d.%d is too new for driver %d",
             p.version / 10, p.version % 10, c.driver);
    if (!p.target || p.target > c.capability || (p.targetSuffix == 'a' && p.target != c.capability))
        fail(CUDA_ERROR_INVALID_PTX, "the PTX targets sm_%d but the device is sm_%d", p.target,
             c.capability);
}

void loadModule(CUmodule *result, const void *image)
{
    require(result && image, "null argument");
    const char *text = static_cast<const char *>(image);
    bool binary = !strncmp(text, "\177ELF", 4) || !strncmp(text, "\x50\xed\x55\xba", 4);
    require(!binary, "cubins and fatbins cannot run here; load PTX", CUDA_ERROR_NO_BINARY_FOR_GPU);
    require(strstr(text, ".version"), "neither PTX nor a cubin", CUDA_ERROR_INVALID_IMAGE);
    CUmod_st &m = driver.modules.emplace_back();
    try {
        m.context = currentContext();
        m.program.source = text;
        parse(m.program);
        checkTarget(m.program);
        for (const Function &f : m.program.functions)
            if (f.entry && f.defined)
                m.functions.push_back({m.context, link(m.program, f)});
    } catch (const Error &e) {
        memory.releaseAll(&m.program);
        driver.modules.pop_back();
        report("cannot load module: " + e.message);
        throw;
    }
    *result = &m;
}

struct JitOptions {
    unsigned count;
    CUjit_option *options;
    void **values;

    void **find(CUjit_option wanted) const
    {
        CUjit_option *found = std::find(options, options + count, wanted);
        return found == options + count ? nullptr : values + (found - options);
    }

    // The size goes in as the capacity and comes back as the length.
    void writeLog(CUjit_option bufferOption, CUjit_option sizeOption, const std::string &text) const
    {
        void **buffer = find(bufferOption), **size = find(sizeOption);
        if (!buffer || !size || !*buffer || !u32(u64(*size)))
            return;
        snprintf(static_cast<char *>(*buffer), u32(u64(*size)), "%s", text.c_str());
        *size = reinterpret_cast<void *>(strlen(static_cast<char *>(*buffer)));
    }
};

Kernel &kernelOf(CUfunction wanted)
{
    for (CUmod_st &m : driver.modules)
        for (CUfunc_st &f : m.functions)
            if (&f == wanted)
                return f.kernel;
    fail(CUDA_ERROR_INVALID_HANDLE, "invalid function, or its module was unloaded");
}

int attribute(const Kernel &k, CUfunction_attribute which)
{
    switch (which) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
        return k.maxThreads();
    case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES:
        return k.staticShared;
    case CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES:
        return k.localBytes;
    case CU_FUNC_ATTRIBUTE_NUM_REGS:
        return k.registers();
    case CU_FUNC_ATTRIBUTE_PTX_VERSION:
        return k.target;
    case CU_FUNC_ATTRIBUTE_BINARY_VERSION:
        return config().capability;
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
        return k.maxDynamicShared;
    case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT:
        return k.carveout;
    default:
        return require(which >= 0 && which < CU_FUNC_ATTRIBUTE_MAX, "no such attribute"), 0;
    }
}

void checkShape(const Launch &l, bool cooperative)
{
    const Kernel &k = l.kernel;
    const u32 *grid = l.grid, *block = l.block, *required = k.function->requiredBlock;
    require(grid[0] && grid[1] && grid[2] && block[0] && block[1] && block[2],
            "a grid or block dimension is zero");
    require(grid[0] <= INT32_MAX && grid[1] <= 65535 && grid[2] <= 65535,
            "the grid exceeds 2147483647 x 65535 x 65535");
    require(block[0] <= 1024 && block[1] <= 1024 && block[2] <= 64,
            "the block exceeds 1024 x 1024 x 64");
    u32 threads = block[0] * block[1] * block[2];
    if (threads > k.function->maxThreads)
        fail(CUDA_ERROR_INVALID_VALUE, "%u threads in a block; the limit is %u", threads,
             k.function->maxThreads);
    require(!required[0] || std::equal(block, block + 3, required),
            "the block differs from .reqntid");
    require(threads <= k.maxThreads(), "too many registers for this block size",
            CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
    if (l.dynamicShared > k.maxDynamicShared)
        fail(CUDA_ERROR_INVALID_VALUE,
             "%u bytes of dynamic shared memory; CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES "
             "is %u",
             l.dynamicShared, k.maxDynamicShared);
    require(!cooperative || u64(grid[0]) * grid[1] * grid[2] <=
                                u64(config().sms) * k.blocksPerSm(threads, l.dynamicShared),
            "more blocks than can be resident", CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE);
}

void passParameters(const Kernel &k, void **parameters, void **extra)
{
    const Allocation &to = *memory.near(k.parameterAddress);
    require(!parameters || !extra, "both kernelParams and extra");
    if (extra) {
        void *buffer = nullptr, *size = nullptr;
        for (; *extra != CU_LAUNCH_PARAM_END; extra += 2) {
            require(*extra == CU_LAUNCH_PARAM_BUFFER_POINTER ||
                        *extra == CU_LAUNCH_PARAM_BUFFER_SIZE,
                    "unknown entry in extra");
            (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER ? buffer : size) = extra[1];
        }
        require(!to.size || (buffer && size && *static_cast<size_t *>(size) >= to.size),
                "the parameter buffer is missing or short");
        std::copy_n(static_cast<u8 *>(buffer), to.size, to.bytes);
        return;
    }
    for (size_t i = 0; i < k.parameterOffsets.size(); i++) {
        require(parameters && parameters[i], "a kernel parameter is missing");
        memcpy(to.bytes + k.parameterOffsets[i], parameters[i], k.function->parameters[i]->size);
    }
}

void logLaunch(const Launch &l, double elapsed)
{
    std::string line = format("launch %s grid=%u,%u,%u block=%u,%u,%u smem=%u+%u instructions=%lu",
                              std::string(l.kernel.function->name).c_str(), l.grid[0], l.grid[1],
                              l.grid[2], l.block[0], l.block[1], l.block[2], l.kernel.staticShared,
                              l.dynamicShared, l.instructions);
    for (int shared = 0; shared < 2; shared++)
        for (int store = 0; store < 2; store++)
            for (int width = 0; width < 5; width++)
                if (u64 bytes = l.traffic[shared][store][width])
                    line += format(" %s.%s%d=%lu", shared ? "shared" : "global",
                                   store ? "st" : "ld", 1 << width, bytes);
    logLine(line + format(" ms=%.3f", elapsed * 1e3));
}

void submit(CUfunction f, Launch l, CUstream stream, void **parameters, void **extra,
            bool cooperative)
{
    require(f->context == currentContext(), "the function belongs to another context",
            CUDA_ERROR_INVALID_HANDLE);
    checkStream(stream);
    checkShape(l, cooperative);
    passParameters(l.kernel, parameters, extra);
    if (driver.pendingFault)
        return;
    if (cooperative) {
        // cooperative_groups keeps its barrier counter here.
        Allocation workspace = memory.allocate(Allocation::Variable, 64, &l);
        memset(workspace.bytes, 0, workspace.size);
        l.gridWorkspace = workspace.address;
    }
    double start = seconds();
    try {
        run(l);
    } catch (const Error &e) {
        driver.pendingFault = e.code;
        report("kernel " + std::string(l.kernel.function->name) + ": " + e.message);
    }
    if (cooperative)
        memory.release(*memory.near(l.gridWorkspace));
    if (config().log)
        logLaunch(l, seconds() - start);
}

int activeBlocks(CUfunction f, int threads, size_t dynamicShared)
{
    require(threads > 0, "the block is empty");
    return kernelOf(f).blocksPerSm(threads, dynamicShared);
}

} // namespace

CUresult cuModuleLoadData(CUmodule *m, const void *image)
{
    ENTER(Context, { loadModule(m, image); });
}

CUresult cuModuleLoadDataEx(CUmodule *m, const void *image, unsigned count, CUjit_option *options,
                            void **values)
{
    ENTER(Context, {
        require(!count || (options && values), "null options");
        JitOptions jit{count, options, values};
        jit.writeLog(CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, "");
        try {
            loadModule(m, image);
        } catch (const Error &e) {
            jit.writeLog(CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, e.message);
            throw;
        }
        jit.writeLog(CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, "");
    });
}

CUresult cuModuleUnload(CUmodule m)
{
    ENTER(Synchronised,
          { memory.releaseAll(&handle(driver.modules, m).program), destroy(driver.modules, m); });
}

CUresult cuModuleGetFunction(CUfunction *result, CUmodule m, const char *name)
{
    ENTER(Context, {
        require(result && name, "null argument");
        for (CUfunc_st &f : handle(driver.modules, m).functions)
            if (f.kernel.function->name == name)
                return void(*result = &f);
        fail(CUDA_ERROR_NOT_FOUND, "no kernel %s", name);
    });
}

CUresult cuModuleGetGlobal(CUdeviceptr *address, size_t *size, CUmodule m, const char *name)
{
    ENTER(Context, {
        require(name && (address || size), "null argument");
        for (Variable &v : handle(driver.modules, m).program.variables)
            if (v.name == name && (v.space == Space::Global || v.space == Space::Const)) {
                if (address)
                    *address = addressOf(m->program, v);
                if (size)
                    *size = v.size;
                return;
            }
        fail(CUDA_ERROR_NOT_FOUND, "no variable %s", name);
    });
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute which, CUfunction f)
{
    ENTER(Context, { out(value) = attribute(kernelOf(f), which); });
}

CUresult cuFuncSetAttribute(CUfunction f, CUfunction_attribute which, int value)
{
    ENTER(Context, {
        Kernel &k = kernelOf(f);
        if (which == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) {
            require(value >= 0 && value <= config().sharedPerBlock - int(k.staticShared),
                    "more shared memory than a block can have");
            k.maxDynamicShared = value;
        } else {
            require(which == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT && value >= -1 &&
                        value <= 100,
                    "read-only attribute or bad value");
            k.carveout = value;
        }
    });
}

CUresult cuFuncSetCacheConfig(CUfunction f, CUfunc_cache)
{
    ENTER(Context, { kernelOf(f); });
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, CUfunction f, int threads,
                                                     size_t dynamicShared)
{
    ENTER(Context, { out(blocks) = activeBlocks(f, threads, dynamicShared); });
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, CUfunction f,
                                                              int threads, size_t dynamicShared,
                                                              unsigned)
{
    ENTER(Context, { out(blocks) = activeBlocks(f, threads, dynamicShared); });
}

CUresult cuOccupancyMaxPotentialBlockSize(int *grid, int *block, CUfunction f,
                                          CUoccupancyB2DSize sharedFor, size_t shared, int limit)
{
    ENTER(Context, {
        int most = kernelOf(f).maxThreads(), best = out(grid) = out(block) = 0;
        for (int threads = limit > 0 ? std::min(limit, most) : most; threads > 0;
             threads = (threads - 1) / 32 * 32) {
            int blocks = activeBlocks(f, threads, sharedFor ? sharedFor(threads) : shared);
            if (blocks * threads > best)
                best = blocks * threads, *grid = blocks * config().sms, *block = threads;
        }
    });
}

CUresult cuLaunchKernel(CUfunction f, u32 gx, u32 gy, u32 gz, u32 bx, u32 by, u32 bz, u32 shared,
                        CUstream stream, void **parameters, void **extra)
{
    ENTER(Context, {
        submit(f, {kernelOf(f), {gx, gy, gz}, {bx, by, bz}, shared}, stream, parameters, extra,
               false);
    });
}

CUresult cuLaunchCooperativeKernel(CUfunction f, u32 gx, u32 gy, u32 gz, u32 bx, u32 by, u32 bz,
                                   u32 shared, CUstream stream, void **parameters)
{
    ENTER(Context, {
        submit(f, {kernelOf(f), {gx, gy, gz}, {bx, by, bz}, shared}, stream, parameters, nullptr,
               true);
    });
}

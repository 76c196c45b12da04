// What the driver's entry points share.
#pragma once
#include <list>

#include "machine.h"

struct CUctx_st {
    CUdevice device;
    bool primary, alive;
    int retains;
};

struct CUfunc_st {
    CUcontext context;
    Kernel kernel;
};

struct CUmod_st {
    CUcontext context;
    Program program;
    std::list<CUfunc_st> functions;
};

struct CUstream_st {
    CUcontext context;
};

struct CUevent_st {
    CUcontext context;
    unsigned flags;
    double time; // zero until recorded
};

struct Driver {
    bool initialised = false;
    // A kernel's fault surfaces at the next synchronising call and then stays for the life of the
    // process.
    CUresult pendingFault = CUDA_SUCCESS, stickyFault = CUDA_SUCCESS;
    std::list<CUctx_st> contexts;
    std::list<CUmod_st> modules;
    std::list<CUstream_st> streams;
    std::list<CUevent_st> events;
};
extern Driver &driver;

// Each level includes the ones before it.
enum Needs { Nothing, Init, NoFault, Context, Synchronised };

// Runs an entry point's body under the driver's lock, after the checks; an Error becomes the
// result.
CUresult enter(const char *function, Needs needs, void (*body)(void *), void *closure);
template <class F> CUresult enter(const char *function, Needs needs, F body)
{
    return enter(
        function, needs, [](void *f) { (*static_cast<F *>(f))(); }, &body);
}
#define ENTER(needs, ...) return enter(__func__, needs, [&] __VA_ARGS__)
#define EXPORT extern "C" __attribute__((visibility("default")))

inline void require(bool condition, const char *otherwise, CUresult code = CUDA_ERROR_INVALID_VALUE)
{
    if (!condition)
        fail(code, "%s", otherwise);
}

template <class T> T &out(T *pointer)
{
    require(pointer, "null result pointer");
    return *pointer;
}

template <class T>
T &handle(std::list<T> &all, const T *wanted, CUresult code = CUDA_ERROR_INVALID_HANDLE)
{
    for (T &item : all)
        if (&item == wanted)
            return item;
    fail(code, "invalid or destroyed handle");
}

template <class T> void destroy(std::list<T> &all, const T *wanted)
{
    handle(all, wanted);
    all.remove_if([&](const T &item) { return &item == wanted; });
}

CUcontext currentContext();
void checkStream(CUstream stream);
// Errors that are printed even without SOFTCUDA_LOG.
void report(const std::string &line);
void logLine(const std::string &line);

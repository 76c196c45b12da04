#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "machine.h"

// Never destroyed, so that exit handlers can still call the driver.
Memory &memory = *new Memory;

Allocation Memory::allocate(Allocation::Kind kind, u64 size, const void *owner)
{
    static const u64 hostLimit = std::min(u64(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE) / 2,
                                          u64(1) << (SLOT_SHIFT - 1));
    if (kind == Allocation::Device && size > config().memory - used)
        fail(CUDA_ERROR_OUT_OF_MEMORY, "%lu bytes asked for, %lu free", size,
             config().memory - used);
    void *bytes = nullptr;
    if (size > hostLimit - used || posix_memalign(&bytes, 256, size + 1))
        fail(CUDA_ERROR_OUT_OF_MEMORY, "%lu bytes are more than this host can spare", size);
    poison(bytes, size);
    if (kind == Allocation::Device)
        used += size;
    Allocation a{kind, u64(bytes), size, static_cast<u8 *>(bytes), owner};
    // Device addresses have the documented 256-byte alignment and no more.
    if (kind != Allocation::Host)
        a.address = (FIRST_SLOT + slots.size()) << SLOT_SHIFT | 1ull << (SLOT_SHIFT - 2) | 256;
    (kind == Allocation::Host ? pinned : slots).push_back(a);
    return a;
}

void Memory::release(Allocation &a)
{
    if (a.kind == Allocation::Device)
        used -= a.size;
    free(a.bytes);
    a.bytes = nullptr, a.owner = nullptr;
    if (a.kind == Allocation::Host)
        a = pinned.back(), pinned.pop_back();
}

void Memory::releaseAll(const void *owner)
{
    for (auto *all : {&slots, &pinned})
        for (size_t i = all->size(); i--;)
            if ((*all)[i].owner == owner)
                release((*all)[i]);
}

std::string Memory::describe(u64 address)
{
    const Allocation *a = near(address);
    if (!a)
        return format("0x%lx, which is %s", address,
                      address >> 48 == POISON >> 48 ? "an uninitialised pointer"
                                                    : "not device memory");
    const char *kinds[] = {"allocation", "pinned allocation", "variable",
                           "read-only variable or parameter list"};
    return format("offset %ld of a %s%lu-byte %s", address - a->address, a->bytes ? "" : "freed ",
                  a->size, kinds[a->kind]);
}

u8 *Warp::refuse(Space where, u64 address, u32 size, bool store, int lane)
{
    std::string place;
    if (where == Space::Local) {
        place = format("offset %d of %u bytes of local memory", i32(address), localBytes);
    } else if (where != Space::Shared) {
        place = memory.describe(address);
    } else if (u32 number = ((u32(address) + (1 << (SHARED_SHIFT - 2))) >> SHARED_SHIFT) - 1;
               number < block->variables.size()) {
        const SharedVariable &v = block->variables[number];
        place = format("offset %d of %u-byte shared %.*s",
                       i32(address - ((number + 1) << SHARED_SHIFT) - v.offset), v.size,
                       int(v.name.size()), v.name.data());
    } else {
        place = format("shared address 0x%x, which is in no variable", u32(address));
    }
    faultLane = lane;
    bool misaligned = address & (size - 1);
    fail(misaligned ? CUDA_ERROR_MISALIGNED_ADDRESS : CUDA_ERROR_ILLEGAL_ADDRESS,
         "%s %u-byte %s at %s", misaligned ? "misaligned" : "illegal", size,
         store ? "store" : "load", place.c_str());
}

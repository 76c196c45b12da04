// Decoded kernels and the state they run on. One handler call executes an instruction for a whole
// warp.
#pragma once
#include <cmath>
#include <type_traits>

#include "ptx.h"

using Mask = u32;
constexpr Mask FULL = ~0u;
inline int firstLane(Mask m)
{
    return __builtin_ctz(m);
}

template <class F> [[gnu::always_inline]] inline void eachLane(Mask m, F f)
{
    for (; m; m &= m - 1)
        f(firstLane(m));
}

// For short bodies whose lanes are independent: a full warp can use vector instructions.
template <class F> [[gnu::always_inline]] inline void mapLanes(Mask m, F f)
{
    if (m != FULL)
        return eachLane(m, f);
#pragma GCC ivdep
    for (int lane = 0; lane < 32; lane++)
        f(lane);
}

// Registers are 64 bits wide and may hold anything above their type; readers truncate.
template <class T> inline T as(u64 word)
{
    if constexpr (std::is_same_v<T, float>)
        return __builtin_bit_cast(float, u32(word));
    else if constexpr (std::is_same_v<T, double>)
        return __builtin_bit_cast(double, word);
    else
        return T(word);
}

template <class T> inline u64 bits(T value)
{
    if constexpr (std::is_same_v<T, float>)
        return std::isnan(value) ? 0x7fffffff : __builtin_bit_cast(u32, value);
    else if constexpr (std::is_same_v<T, double>)
        return __builtin_bit_cast(u64, value);
    else
        return u64(value);
}

// ---- Device memory ----

// Every allocation sits alone in a huge, never reused slot of addresses that the host cannot
// dereference.
constexpr int SLOT_SHIFT = 38;
constexpr u64 FIRST_SLOT = 4096, SHARED_WINDOW = 2ull << 48, LOCAL_WINDOW = 3ull << 48;
// Likewise a shared address is (variable number + 1) << SHARED_SHIFT | offset in the block's
// memory.
constexpr int SHARED_SHIFT = 20;

struct Allocation {
    enum Kind : u8 { Device, Host, Variable, ReadOnly } kind;
    u64 address, size;
    u8 *bytes; // null once freed
    const void *owner;
    bool holds(u64 start, u64 length) const
    {
        return bytes && length <= size && start - address <= size - length;
    }
};

struct Memory {
    std::vector<Allocation> slots, pinned;
    u64 used = 0;

    Allocation allocate(Allocation::Kind kind, u64 size, const void *owner);
    void release(Allocation &a);
    void releaseAll(const void *owner);
    std::string describe(u64 address);
    Allocation *near(u64 address)
    {
        if (u64 slot = (address >> SLOT_SHIFT) - FIRST_SLOT; slot < slots.size())
            return &slots[slot];
        for (Allocation &a : pinned)
            if (a.holds(address, 1))
                return &a;
        return nullptr;
    }
};
extern Memory &memory;

// ---- Kernels ----

struct Warp;
struct Instr;
using Handler = void (*)(Warp &, const Instr &, Mask);

// An operand is a register slot, or CONSTANT | a slot of the kernel's constants.
constexpr u32 CONSTANT = 1u << 31;
enum Slot : u32 {
    SINK,
    SCRATCH,
    CARRY,
    TID,
    NTID = TID + 3,
    CTAID = NTID + 3,
    NCTAID = CTAID + 3,
    LANEID = NCTAID + 3,
    WARPID,
    SMID,
    NSMID,
    LANEMASK_EQ,
    LANEMASK_LT,
    LANEMASK_LE,
    LANEMASK_GT,
    LANEMASK_GE,
    DYNAMIC_SHARED,
    ENVREG1,
    ENVREG2,
    FIRST_FREE_SLOT
};

enum class Round : u8 { Nearest, Zero, Down, Up, Away };

struct Instr {
    // Collective: op[0] result, op[1] value offered to the other lanes, op[2] member mask.
    // Aligned: all 32 lanes must meet at this very instruction.
    // Barrier: op[0] result, op[1] barrier number, op[2] thread count or zero, op[3] vote.
    enum Kind : u8 { Plain, Branch, Call, Return, Exit, Collective, Aligned, Barrier } kind = Plain;
    enum Flag : u16 {
        Ftz = 1,
        Sat = 2,
        Relu = 4,
        Finite = 8,
        KeepNan = 16,
        ToIntegral = 32,
        Polls = 64,
        Transposed = 128,
        Converged = 256,
        CarryIn = 512,
        CarryOut = 1024
    };
    bool guardNegated = false;
    u16 flags = 0;
    Type type = NoType, from = NoType;
    Space space = Space::Generic;
    Round round = Round::Nearest;
    u8 mode = 0, count = 1;
    u32 guard = SINK, target = 0;
    u32 op[14] = {};
    Handler run = nullptr, inner = nullptr;
    u64 offset = 0;
    const Statement *source = nullptr;
};
enum BarrierMode : u8 { Sync, Arrive, CountVotes, AllVotes, AnyVote };

struct SharedVariable {
    Text name;
    u32 offset = 0, size = 0;
};

struct Kernel {
    const Function *function;
    std::vector<Instr> code;
    std::vector<u64> constants;
    std::vector<u32> parameterOffsets;
    std::vector<SharedVariable> shared; // [0] is the dynamic part
    u64 specials = 0;                   // bit set of the Slots it reads
    u64 parameterAddress = 0;
    u32 entry = 0, slots = 0, localBytes = 0, staticShared = 0, maxDynamicShared = 0;
    int target = 0, carveout = -1;
    u32 registers() const;
    u32 maxThreads() const;
    u32 blocksPerSm(u32 threads, u64 dynamicShared) const;
};

// Variables get their memory, owned by the program, when first asked for.
u64 addressOf(Program &program, Variable &variable);
Kernel link(Program &program, const Function &entry);

// ---- Execution ----

struct Launch {
    const Kernel &kernel;
    u32 grid[3], block[3], dynamicShared;
    u64 gridWorkspace = 0;
    u64 instructions = 0;
    u64 traffic[2][2][5] = {}; // bytes by [shared][store][log2 width]
    u64 idleSpins = 0;         // polling loops gone round since memory last changed
    bool warned = false;
};
void run(Launch &launch);

struct Block;

struct AsyncCopy {
    u8 *to;
    const u8 *from;
    u32 size, read, group;
};

struct Warp {
    u64 *bases[2]; // registers, constants
    Launch *launch;
    Block *block;
    u8 *local;
    u32 index, localBytes;
    Mask alive, atCollective, atBarrier;
    bool arrived; // counted by its barrier
    u32 pc[32];
    Mask members[32];
    u64 offered[32];
    // What the current and the previous trip round a loop have read; equal traces of a polling loop
    // mean a spin.
    bool polled;
    u64 trace, lastTrace[32];
    int faultLane;
    std::vector<AsyncCopy> copies[32];
    u32 copyGroup[32];

    u64 *reg(u32 operand) const
    {
        return bases[operand >> 31] + size_t(operand & ~CONSTANT) * 32;
    }
    void note(u64 seen)
    {
        trace = (trace + seen) * 0x9e3779b97f4a7c15 + 1;
    }

    // The host bytes behind an access, or a fault. A Generic `space` is replaced by the real one.
    // The last `ignored` bytes may lie out of bounds.
    u8 *locate(Space &space, u64 address, u32 size, bool store, int lane, u32 ignored = 0);
    u8 *refuse(Space space, u64 address, u32 size, bool store, int lane);
    void account(Space space, u32 size, bool store, u32 accesses);
};

struct Block {
    struct Barrier {
        u32 arrived, expected, pc;
    };
    u32 id[3], liveWarps;
    Barrier barriers[16];
    std::vector<SharedVariable> variables;
    std::vector<u8> shared, local;
    std::vector<u64> registers;
    std::vector<Warp> warps;
};

[[gnu::always_inline]] inline u8 *Warp::locate(Space &space, u64 address, u32 size, bool store,
                                               int lane, u32 ignored)
{
    const u32 needed = size - ignored;
    if (space == Space::Generic) {
        u64 window = address >> 32 << 32;
        space = window == SHARED_WINDOW  ? Space::Shared
                : window == LOCAL_WINDOW ? Space::Local
                                         : Space::Global;
    }
    if (address & (size - 1))
        return refuse(space, address, size, store, lane);
    if (space == Space::Shared) {
        u32 number = (u32(address) >> SHARED_SHIFT) - 1,
            offset = address & ((1 << SHARED_SHIFT) - 1);
        if (number < block->variables.size()) {
            const SharedVariable &v = block->variables[number];
            if (offset >= v.offset && offset + needed <= v.offset + v.size)
                return block->shared.data() + offset;
        }
    } else if (space == Space::Local) {
        if (u64(u32(address)) + needed <= localBytes)
            return local + size_t(lane) * localBytes + u32(address);
    } else if (const Allocation *a = memory.near(address)) {
        if (a->holds(address, needed) && !(store && a->kind == Allocation::ReadOnly))
            return a->bytes + (address - a->address);
    }
    return refuse(space, address, size, store, lane);
}

inline void Warp::account(Space space, u32 size, bool store, u32 accesses)
{
    if (space != Space::Global && space != Space::Shared)
        return;
    launch->traffic[space == Space::Shared][store][__builtin_ctz(size)] += size * accesses;
}

// Runs a grid on the calling thread. A warp runs until it waits, spins or has used up its turn; a
// block that cannot finish stays resident while others start. Each lane has its own program counter
// and the lowest goes first.
#include <algorithm>
#include <cfenv>
#include <memory>
#include <numeric>
#include <utility>

#include "machine.h"

u32 Kernel::registers() const
{
    return std::min(
        {u32(config().registers), function->maxRegisters,
         function->boundedThreads ? 65536 / u32(roundUp(function->maxThreads, 128)) : 255});
}

u32 Kernel::maxThreads() const
{
    return std::min<u32>(function->maxThreads, 65536 / roundUp(registers(), 8) / 128 * 128);
}

u32 Kernel::blocksPerSm(u32 threads, u64 dynamicShared) const
{
    const Config &c = config();
    if (threads > maxThreads() || dynamicShared > maxDynamicShared)
        return 0;
    u64 padded = roundUp(threads, 32), reserved = 1024;
    return std::min(
        {u64(c.blocksPerSm), c.threadsPerSm / padded, 65536 / (padded * roundUp(registers(), 8)),
         (c.sharedPerBlock + reserved) / roundUp(staticShared + dynamicShared + reserved, 128)});
}

namespace
{

constexpr u32 LOOPS_PER_TURN = 1 << 15, ROUNDS_PER_TURN = 1 << 12, NOWHERE = ~0u;
constexpr u64 SPIN_LIMIT = 200000;

class Scheduler
{
  public:
    explicit Scheduler(Launch &l)
        : launch(l), kernel(l.kernel), code(kernel.code.data()),
          threads(l.block[0] * l.block[1] * l.block[2])
    {
    }

    void runGrid()
    {
        const u64 total = u64(launch.grid[0]) * launch.grid[1] * launch.grid[2];
        const size_t capacity =
            config().sms * std::max(1u, kernel.blocksPerSm(threads, launch.dynamicShared));
        // Block (first + i * stride) % total is the i-th to start.
        u64 first = 0, stride = 1;
        if (order == Order::Reverse)
            first = stride = total - 1;
        if (order == Order::Shuffle)
            for (first = random() % total, stride = random() % total; std::gcd(stride, total) != 1;)
                stride++;

        std::vector<std::unique_ptr<Block>> resident;
        std::unique_ptr<Block> spare;
        for (u64 started = 0; started < total || !resident.empty();) {
            for (; started < total && resident.size() < capacity; started++) {
                if (!spare)
                    spare = makeBlock();
                start(*spare, (first + (unsigned __int128)started * stride) % total);
                if (!runBlock(*spare))
                    resident.push_back(std::exchange(spare, nullptr));
            }
            if (order == Order::Shuffle)
                shuffle(resident);
            for (auto &block : resident)
                if (runBlock(*block))
                    spare = std::move(block);
            resident.erase(std::remove(resident.begin(), resident.end(), nullptr), resident.end());
            bool stuck =
                !resident.empty() && launch.idleSpins > SPIN_LIMIT + 2 * resident.size() * threads;
            if (stuck && (started == total || resident.size() == capacity))
                fail(CUDA_ERROR_LAUNCH_TIMEOUT,
                     "deadlock: %zu resident blocks poll memory that nothing changes (PTX line "
                     "%u); %lu blocks cannot start",
                     resident.size(), spinLine, total - started);
        }
    }

  private:
    Launch &launch;
    const Kernel &kernel;
    const Instr *const code;
    const u32 threads;
    const Order order = config().order;
    const bool lockstep = config().lockstep;
    const double deadline = seconds() + config().timeout;
    std::vector<u32> warpOrder;
    u32 spinLine = 0;

    static u64 random()
    {
        static u64 state = config().seed;
        u64 x = state += 0x9e3779b97f4a7c15;
        for (int i = 0; i < 2; i++)
            x = (x ^ x >> 32) * 0xd6e8feb86659fd93;
        return x ^ x >> 32;
    }

    template <class T> static void shuffle(std::vector<T> &items)
    {
        for (size_t n = items.size(); n > 1; n--)
            std::swap(items[n - 1], items[random() % n]);
    }

    std::unique_ptr<Block> makeBlock()
    {
        auto b = std::make_unique<Block>();
        size_t warps = (threads + 31) / 32;
        b->variables = kernel.shared;
        b->variables[0].size = launch.dynamicShared;
        b->shared.resize(kernel.shared[0].offset + launch.dynamicShared);
        b->local.resize(warps * 32 * kernel.localBytes);
        b->registers.resize(warps * 32 * kernel.slots, POISON);
        b->warps.resize(warps);
        warpOrder.resize(warps);
        for (size_t i = 0; i < warps; i++) {
            Warp &w = b->warps[i];
            w.bases[0] = b->registers.data() + i * 32 * kernel.slots;
            w.bases[1] = const_cast<u64 *>(kernel.constants.data());
            w.local = b->local.data() + i * 32 * kernel.localBytes;
            w.launch = &launch, w.block = b.get(), w.index = i, w.localBytes = kernel.localBytes;
            warpOrder[i] = order == Order::Reverse ? warps - 1 - i : i;
            for (u32 slot = TID; slot < FIRST_FREE_SLOT; slot++)
                if (kernel.specials >> slot & 1)
                    for (u32 l = 0; l < 32; l++)
                        w.reg(slot)[l] = threadSpecial(slot, i * 32 + l);
        }
        return b;
    }

    // The special registers that are the same in every block.
    u32 threadSpecial(u32 slot, u32 thread) const
    {
        Mask self = 1u << thread % 32;
        switch (slot) {
        case TID:
            return thread % launch.block[0];
        case TID + 1:
            return thread / launch.block[0] % launch.block[1];
        case TID + 2:
            return thread / launch.block[0] / launch.block[1];
        case NTID:
        case NTID + 1:
        case NTID + 2:
            return launch.block[slot - NTID];
        case NCTAID:
        case NCTAID + 1:
        case NCTAID + 2:
            return launch.grid[slot - NCTAID];
        case LANEID:
            return thread % 32;
        case WARPID:
            return thread / 32;
        case NSMID:
            return config().sms;
        case LANEMASK_EQ:
            return self;
        case LANEMASK_LT:
            return self - 1;
        case LANEMASK_LE:
            return 2 * self - 1;
        case LANEMASK_GT:
            return ~(2 * self - 1);
        case LANEMASK_GE:
            return ~(self - 1);
        case DYNAMIC_SHARED:
            return launch.dynamicShared;
        case ENVREG1:
            return launch.gridWorkspace >> 32;
        case ENVREG2:
            return launch.gridWorkspace;
        default:
            return 0;
        }
    }

    void start(Block &b, u64 number)
    {
        b.id[0] = number % launch.grid[0];
        b.id[1] = number / launch.grid[0] % launch.grid[1];
        b.id[2] = number / launch.grid[0] / launch.grid[1];
        b.liveWarps = b.warps.size();
        memset(b.barriers, 0, sizeof b.barriers);
        poison(b.shared.data(), b.shared.size());
        poison(b.local.data(), b.local.size());
        for (Warp &w : b.warps) {
            w.alive = FULL >> (32 - std::min(32u, threads - w.index * 32));
            w.atCollective = w.atBarrier = 0, w.arrived = w.polled = false;
            std::fill_n(w.pc, 32, kernel.entry);
            for (auto &copies : w.copies)
                copies.clear();
            for (u32 slot : {u32(CTAID), CTAID + 1, CTAID + 2, u32(SMID)})
                if (kernel.specials >> slot & 1)
                    std::fill_n(w.reg(slot), 32,
                                slot == SMID ? number % config().sms : b.id[slot - CTAID]);
        }
    }

    std::string where(const Warp &w, int lane, u32 pc) const
    {
        const u32 thread = w.index * 32 + lane, *id = w.block->id;
        const Statement &s = *code[pc].source;
        return format("block (%u,%u,%u) thread (%u,%u,%u), PTX line %u %.*s", id[0], id[1], id[2],
                      threadSpecial(TID, thread), threadSpecial(TID + 1, thread),
                      threadSpecial(TID + 2, thread), s.line, int(s.opcode.size()),
                      s.opcode.data());
    }

    [[noreturn]] void deadlock(const Block &b) const
    {
        std::string places;
        std::vector<u32> seen;
        for (const Warp &w : b.warps)
            eachLane(w.alive, [&](int l) {
                if (seen.size() == 3 || std::count(seen.begin(), seen.end(), w.pc[l]))
                    return;
                seen.push_back(w.pc[l]);
                places += "; " + where(w, l, w.pc[l]);
            });
        fail(CUDA_ERROR_LAUNCH_TIMEOUT, "deadlock: every thread of a block waits%s",
             places.c_str());
    }

    // Returns whether the block has finished.
    bool runBlock(Block &b)
    {
        if (seconds() > deadline)
            fail(CUDA_ERROR_LAUNCH_TIMEOUT, "still running after %g s (SOFTCUDA_TIMEOUT)",
                 config().timeout);
        bool yielded = false;
        for (u32 round = 0; b.liveWarps && !yielded && round < ROUNDS_PER_TURN; round++) {
            if (order == Order::Shuffle)
                shuffle(warpOrder);
            bool ran = false;
            for (u32 i : warpOrder)
                if (Warp &w = b.warps[i]; runnable(w))
                    ran = true, yielded |= runWarp(w);
            if (!ran)
                deadlock(b);
        }
        if (!yielded)
            launch.idleSpins = 0;
        return !b.liveWarps;
    }

    static Mask runnable(const Warp &w)
    {
        return w.alive & ~w.atCollective & ~w.atBarrier;
    }

    static void park(Warp &w, Mask lanes, u32 pc)
    {
        mapLanes(lanes, [&](int l) { w.pc[l] = pc; });
    }

    static Mask lanesAt(const Warp &w, u32 pc)
    {
        Mask m = 0;
        for (int l = 0; l < 32; l++)
            m |= Mask(w.pc[l] == pc) << l;
        return m;
    }

    static u32 lowestPc(const Warp &w, Mask lanes)
    {
        u32 pc = NOWHERE;
        for (int l = 0; l < 32; l++)
            pc = std::min(pc, w.pc[l] | ((lanes >> l & 1) - 1));
        return pc;
    }

    static Mask trueLanes(const u64 *predicate)
    {
        u64 m = 0;
        for (u64 l = 0; l < 32; l++)
            m |= (predicate[l] & 1) << l;
        return m;
    }

    // Returns whether some lanes gave up their turn while they could have gone on.
    bool runWarp(Warp &w)
    {
        Mask resting = 0, yielded = 0;
        u32 loops = 0;
        while (Mask ready = runnable(w) & ~resting & ~yielded) {
            u32 pc = lowestPc(w, ready), joinAt = NOWHERE;
            Mask m = ready & lanesAt(w, pc);
            if (!lockstep) {
                m = order == Order::Reverse ? 1u << (31 - __builtin_clz(m)) : m & -m;
            } else if (m != ready) {
                joinAt = lowestPc(w, ready & ~m);
            }
            const u32 width = __builtin_popcount(m);
            Mask on = m;
            try {
                // Stay in this loop for as long as the same lanes move together.
                for (w.faultLane = -1;;) {
                    const Instr &in = code[pc];
                    on = in.guard == SINK
                             ? m
                             : m & (trueLanes(w.reg(in.guard)) ^ (in.guardNegated ? FULL : 0));
                    launch.instructions += width;
                    u32 next = pc + 1;
                    if (!on) {
                    } else if (in.kind == Instr::Plain) {
                        in.run(w, in, on);
                    } else if (in.kind == Instr::Branch || in.kind == Instr::Call) {
                        next = in.target;
                        if (in.kind == Instr::Call)
                            mapLanes(on, [&, to = w.reg(in.op[0])](int l) { to[l] = pc + 1; });
                        else if (next <= pc && mustYield(w, in, on, loops))
                            yielded |= on;
                        if (on != m || on & yielded) {
                            park(w, m, pc + 1), park(w, on, next);
                            break;
                        }
                    } else if ((in.kind == Instr::Collective || in.kind == Instr::Aligned) &&
                               offer(w, in, on)) {
                        in.run(w, in, on);
                    } else {
                        park(w, m, pc + 1);
                        leave(w, in, pc, on);
                        if (in.kind == Instr::Barrier && !(w.atBarrier & on))
                            resting = FULL;
                        break;
                    }
                    if ((pc = next) >= joinAt) {
                        park(w, m, pc);
                        break;
                    }
                }
            } catch (Error &e) {
                e.message += "; " + where(w, w.faultLane < 0 ? firstLane(on) : w.faultLane, pc);
                throw;
            }
        }
        return yielded;
    }

    // Called at the end of each trip round a loop.
    bool mustYield(Warp &w, const Instr &in, Mask lanes, u32 &loops)
    {
        u64 trace = w.trace, &last = w.lastTrace[firstLane(lanes)];
        bool polled = w.polled, spins = polled && trace == last;
        if (polled)
            last = trace;
        w.trace = 0, w.polled = false;
        if (spins)
            return launch.idleSpins++, spinLine = in.source->line, true;
        if (++loops % LOOPS_PER_TURN)
            return false;
        return launch.idleSpins = 0, true;
    }

    // Publishes the lanes' values and member masks. Returns whether they need no other lanes.
    bool offer(Warp &w, const Instr &in, Mask lanes)
    {
        if (in.kind == Instr::Aligned) {
            mapLanes(lanes, [&](int l) { w.members[l] = FULL; });
            return lanes == FULL;
        }
        const u64 *values = w.reg(in.op[1]), *members = w.reg(in.op[2]);
        Mask needed = 0, named = 0;
        mapLanes(lanes, [&](int l) {
            w.offered[l] = values[l], w.members[l] = members[l];
            needed |= members[l], named |= members[l] & 1u << l;
        });
        if (named != lanes) {
            w.faultLane = firstLane(lanes & ~named);
            fail(CUDA_ERROR_ILLEGAL_INSTRUCTION, "the thread is not in its own member mask 0x%08x",
                 w.members[w.faultLane]);
        }
        return !(needed & w.alive & ~lanes);
    }

    // Handles the instructions after which `lanes` cannot simply go on to the next.
    void leave(Warp &w, const Instr &in, u32 pc, Mask lanes)
    {
        if (in.kind == Instr::Return) {
            eachLane(lanes, [&](int l) { w.pc[l] = w.reg(in.op[0])[l]; });
        } else if (in.kind == Instr::Exit) {
            w.alive &= ~lanes;
            launch.idleSpins = 0;
            releaseCollectives(w);
            if (w.alive)
                return arrive(w);
            w.block->liveWarps--;
            for (u32 id = 0; id < 16; id++)
                releaseBarrier(*w.block, id);
        } else if (in.kind == Instr::Barrier) {
            if (w.atBarrier && in.flags & Instr::Converged && w.pc[firstLane(w.atBarrier)] != pc)
                fail(CUDA_ERROR_LAUNCH_TIMEOUT,
                     "deadlock: divergent barrier, other lanes of the warp wait at PTX line %u",
                     code[w.pc[firstLane(w.atBarrier)]].source->line);
            park(w, lanes, pc);
            w.atBarrier |= lanes;
            arrive(w);
        } else {
            park(w, lanes, pc);
            w.atCollective |= lanes;
            releaseCollectives(w);
        }
    }

    // Lanes may meet at different instructions if these are of the same kind and have the same
    // mask.
    void releaseCollectives(Warp &w)
    {
        for (Mask rest = w.atCollective; rest; rest &= w.atCollective & (rest - 1)) {
            const int lead = firstLane(rest);
            const Instr &in = code[w.pc[lead]];
            const Mask group = w.members[lead] & w.alive;
            if (group & ~w.atCollective)
                continue;
            bool alike = true;
            eachLane(group, [&](int l) {
                const Instr &other = code[w.pc[l]];
                alike &= w.members[l] == w.members[lead] && other.run == in.run &&
                         other.mode == in.mode && (in.kind != Instr::Aligned || &other == &in);
            });
            if (!alike)
                continue;
            if (in.kind == Instr::Aligned && group != FULL)
                fail(CUDA_ERROR_ILLEGAL_INSTRUCTION,
                     "PTX line %u needs all 32 lanes but has 0x%08x", in.source->line, group);
            for (Mask pending_lanes = group; pending_lanes;) {
                u32 pc = w.pc[firstLane(pending_lanes)];
                Mask same = pending_lanes & lanesAt(w, pc);
                code[pc].run(w, code[pc], same);
                park(w, same, pc + 1);
                pending_lanes &= ~same;
            }
            w.atCollective &= ~group;
            rest |= 1u << lead;
        }
    }

    u32 barrierOperand(const Warp &w, int lane, int index) const
    {
        return w.reg(code[w.pc[lane]].op[index])[lane];
    }

    // Barriers count whole warps: a warp arrives once all its live lanes wait.
    void arrive(Warp &w)
    {
        if (w.arrived || w.atBarrier != w.alive)
            return;
        const int lead = firstLane(w.alive);
        const u32 pc = w.pc[lead], id = barrierOperand(w, lead, 1),
                  expected = barrierOperand(w, lead, 2);
        if (id >= 16 || expected % 32)
            fail(CUDA_ERROR_ILLEGAL_INSTRUCTION, "barrier %u for %u threads", id, expected);
        Block::Barrier &barrier = w.block->barriers[id];
        if (barrier.arrived && barrier.pc != pc && !expected && code[pc].flags & Instr::Converged &&
            !launch.warned) {
            launch.warned = true;
            fprintf(stderr, "softcuda: warning: %s meets other warps at PTX line %u\n",
                    where(w, lead, pc).c_str(), code[barrier.pc].source->line);
        }
        barrier = {barrier.arrived + 32, expected, pc};
        w.arrived = true;
        if (code[pc].mode == Arrive)
            resume(w);
        releaseBarrier(*w.block, id);
    }

    static void resume(Warp &w)
    {
        mapLanes(w.atBarrier, [&](int l) { w.pc[l]++; });
        w.atBarrier = 0, w.arrived = false;
    }

    void releaseBarrier(Block &b, u32 id)
    {
        Block::Barrier &barrier = b.barriers[id];
        if (!barrier.arrived ||
            barrier.arrived < (barrier.expected ? barrier.expected : 32 * b.liveWarps))
            return;
        barrier.arrived = 0;
        auto eachWaiting = [&](auto f) {
            for (Warp &w : b.warps)
                if (w.arrived && barrierOperand(w, firstLane(w.alive), 1) == id)
                    f(w);
        };
        u32 mode = code[barrier.pc].mode, voters = 0, votes = 0;
        if (mode >= CountVotes)
            eachWaiting([&](Warp &w) {
                eachLane(w.alive, [&](int l) { voters++, votes += barrierOperand(w, l, 3) & 1; });
            });
        u32 result = mode == CountVotes ? votes : mode == AllVotes ? votes == voters : votes != 0;
        eachWaiting([&](Warp &w) {
            if (voters)
                eachLane(w.alive, [&](int l) { w.reg(code[w.pc[l]].op[0])[l] = result; });
            resume(w);
        });
    }
};

// The caller may run with other rounding, flush-to-zero or traps.
struct DefaultFloatEnvironment {
    fenv_t saved;
    DefaultFloatEnvironment()
    {
        fegetenv(&saved), fesetenv(FE_DFL_ENV);
    }
    ~DefaultFloatEnvironment()
    {
        fesetenv(&saved);
    }
};

} // namespace

void run(Launch &launch)
{
    DefaultFloatEnvironment environment;
    Scheduler(launch).runGrid();
}

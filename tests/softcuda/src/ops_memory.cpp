// Loads, stores, atomics, asynchronous copies, and the driver's printf and assert.
#include <algorithm>

#include "decoder.h"

namespace
{

// op[0] is the address and op[1...] the elements. A SPACE of Generic stands for whatever in.space
// says. NVRTC widens three loads to a vector of four even at the end of an array, so the `mode`
// unread bytes are not checked.
template <class T, Space SPACE> void load(Warp &w, const Instr &in, Mask m)
{
    const u64 *base = w.reg(in.op[0]), offset = in.offset;
    const u32 count = in.count, ignored = in.mode, size = count * sizeof(T) + ignored;
    const u8 *from[32];
    Space space = SPACE;
    w.note(base[firstLane(m)]);
    eachLane(m, [&](int l) {
        if (SPACE == Space::Generic)
            space = in.space;
        from[l] = w.locate(space, base[l] + offset, size, false, l, ignored);
    });
    w.account(space, size, false, __builtin_popcount(m));
    for (u32 i = 0; i < count; i++) {
        u64 *to = w.reg(in.op[i + 1]);
        eachLane(m, [&](int l) {
            T value;
            memcpy(&value, from[l] + i * sizeof(T), sizeof(T));
            to[l] = value; // NOLINT(bugprone-signed-char-misuse): a signed load extends
        });
    }
    if (in.flags & Instr::Polls)
        w.polled = true, w.note(w.reg(in.op[1])[firstLane(m)]);
}

template <class T, Space SPACE> void store(Warp &w, const Instr &in, Mask m)
{
    const u64 *base = w.reg(in.op[0]), offset = in.offset;
    const u32 count = in.count, size = count * sizeof(T);
    u8 *to[32];
    Space space = SPACE;
    eachLane(m, [&](int l) {
        if (SPACE == Space::Generic)
            space = in.space;
        to[l] = w.locate(space, base[l] + offset, size, true, l);
    });
    w.account(space, size, true, __builtin_popcount(m));
    for (u32 i = 0; i < count; i++) {
        const u64 *from = w.reg(in.op[i + 1]);
        eachLane(m, [&](int l) { memcpy(to[l] + i * sizeof(T), &from[l], sizeof(T)); });
    }
    if (space != Space::Local)
        w.launch->idleSpins = 0;
}

// A kernel parameter at a fixed address is the same for all lanes.
void loadParameter(Warp &w, const Instr &in, Mask m)
{
    int first = firstLane(m);
    in.inner(w, in, 1u << first);
    for (u32 i = 0; i < in.count; i++) {
        u64 *to = w.reg(in.op[i + 1]), value = to[first];
        mapLanes(m, [&](int l) { to[l] = value; });
    }
}

template <class T> Handler transfer(bool stores, Space space)
{
    using U = std::make_unsigned_t<T>;
    if constexpr (sizeof(T) >= 4 && std::is_unsigned_v<T>) {
        if (space == Space::Global)
            return stores ? store<T, Space::Global> : load<T, Space::Global>;
        if (space == Space::Shared)
            return stores ? store<T, Space::Shared> : load<T, Space::Shared>;
    }
    return stores ? store<U, Space::Generic> : load<T, Space::Generic>;
}

Space takeSpace(Decoder &d)
{
    static constexpr Space spaces[] = {Space::Generic, Space::Global, Space::Const,
                                       Space::Shared,  Space::Shared, Space::Local,
                                       Space::Param,   Space::Param,  Space::Param};
    return spaces[1 + d.takeOne({"global", "const", "shared", "shared::cta", "local", "param",
                                 "param::entry", "param::func"})];
}

// Memory is sequentially consistent here, so ordering only tells that a loop may be polling.
bool takeOrdering(Decoder &d)
{
    d.takeOne({"cta", "cluster", "gpu", "sys", "gl"});
    return d.takeOne({"volatile", "relaxed", "acquire", "release", "acq_rel", "sc"}) >= 0;
}

// Returns whether a cache policy operand follows the others.
bool takeCacheHints(Decoder &d)
{
    d.takeOne({"L1::evict_normal", "L1::evict_unchanged", "L1::evict_first", "L1::evict_last",
               "L1::no_allocate"});
    d.takeOne({"L2::evict_normal", "L2::evict_first", "L2::evict_last"});
    d.takeOne({"L2::64B", "L2::128B", "L2::256B"});
    return d.take("L2::cache_hint");
}

void takeShape(Decoder &d)
{
    d.in.space = takeSpace(d);
    d.in.count = 1 << (1 + d.takeOne({"v2", "v4", "v8"}));
    d.in.type = d.takeType();
    if (d.in.count * sizeOf(d.in.type) > 16)
        d.reject("vector wider than 16 bytes");
}

void decodeTransfer(Decoder &d, bool stores)
{
    Instr &in = d.in;
    takeShape(d);
    if (takeOrdering(d) || d.takeOne({"cv", "cg"}) >= 0)
        in.flags |= Instr::Polls;
    d.take("weak"), d.takeOne({"ca", "cg", "cs", "lu", "wb", "wt"});
    bool policy = takeCacheHints(d);
    if (stores)
        in.offset = d.address(0), d.sources(1, in.count, in.type);
    else
        d.take("nc"), d.destinations(1, in.count), in.offset = d.address(0);
    if (policy)
        d.next();
    while (!stores && in.count > 1 && in.op[in.count] == SINK)
        in.count--, in.mode += sizeOf(in.type);
    bool sign = isSigned(in.type);
    switch (sizeOf(in.type)) {
    case 1:
        in.run = (sign ? transfer<i8> : transfer<u8>)(stores, in.space);
        break;
    case 2:
        in.run = (sign ? transfer<i16> : transfer<u16>)(stores, in.space);
        break;
    case 4:
        in.run = (sign ? transfer<i32> : transfer<u32>)(stores, in.space);
        break;
    default:
        in.run = transfer<u64>(stores, in.space);
    }
    if (!stores && in.space == Space::Param && in.op[0] & CONSTANT)
        in.inner = in.run, in.run = loadParameter;
}

enum Atomic { Add, Min, Max, And, Or, Xor, Exchange, Swap, Increment, Decrement };

u64 combine(const Instr &in, Space space, u64 old, u64 b, u64 c)
{
    Type t = in.type;
    if (!isInteger(t)) {
        // f32 additions flush subnormals in global memory only.
        u32 flags = t == F32 && space == Space::Global ? Instr::Ftz : 0;
        auto add = [&](int shift) {
            return fromDouble(toDouble(old >> shift, t, flags) + toDouble(b >> shift, t, flags), t,
                              Round::Nearest, flags)
                   << shift;
        };
        return isPair(t) ? add(0) | add(16) : add(0);
    }
    old = extend(old, t), b = extend(b, t);
    bool below = isSigned(t) ? i64(old) < i64(b) : old < b;
    switch (in.mode) {
    case Add:
        return old + b;
    case Min:
        return below ? old : b;
    case Max:
        return below ? b : old;
    case And:
        return old & b;
    case Or:
        return old | b;
    case Xor:
        return old ^ b;
    case Exchange:
        return b;
    case Swap:
        return old == b ? c : old;
    case Increment:
        return below ? old + 1 : 0;
    default:
        return old == 0 || old > b ? b : old - 1;
    }
}

// op[0] is the address, op[1...] the results, op[5...] the operands and op[13] the new value of a
// swap.
void atomic(Warp &w, const Instr &in, Mask m)
{
    u32 size = sizeOf(in.type);
    eachLane(m, [&](int l) {
        Space space = in.space;
        u8 *at = w.locate(space, w.reg(in.op[0])[l] + in.offset, size * in.count, true, l);
        if (space == Space::Local)
            w.faultLane = l, fail(CUDA_ERROR_INVALID_ADDRESS_SPACE, "atomic on local memory");
        w.account(space, size * in.count, true, 1);
        for (int i = 0; i < in.count; i++, at += size) {
            u64 old = 0;
            memcpy(&old, at, size);
            u64 updated = combine(in, space, old, w.reg(in.op[5 + i])[l], w.reg(in.op[13])[l]);
            if (memcmp(at, &updated, size))
                memcpy(at, &updated, size), w.launch->idleSpins = 0;
            w.reg(in.op[1 + i])[l] = old;
            w.note(old + u64(at));
        }
    });
    w.polled = true;
}

void decodeAtomic(Decoder &d)
{
    Instr &in = d.in;
    takeShape(d), takeOrdering(d), d.take("noftz");
    bool policy = takeCacheHints(d);
    in.mode = d.needOne({"add", "min", "max", "and", "or", "xor", "exch", "cas", "inc", "dec"});
    if (in.count > 4 || (!isInteger(in.type) && in.mode != Add))
        d.reject("unsupported form");
    if (d.name == "atom")
        d.destinations(1, in.count);
    in.offset = d.address(0);
    d.sources(5, in.count, in.type);
    if (in.mode == Swap)
        d.sources(13, 1, in.type);
    if (policy)
        d.next();
    in.run = atomic;
}

// The destination holds poison from now until the wait, which shows both reading early and
// overwriting early. op[0] + target is the destination, op[1] + offset the source, op[2] the number
// of bytes to read.
void startCopy(Warp &w, const Instr &in, Mask m)
{
    eachLane(m, [&](int l) {
        Space shared = Space::Shared, global = Space::Global;
        u32 size = in.count, read = w.reg(in.op[2])[l];
        u64 source = w.reg(in.op[1])[l] + in.offset;
        if (read > size)
            w.faultLane = l,
            fail(CUDA_ERROR_ILLEGAL_INSTRUCTION, "cp.async reads %u bytes into %u", read, size);
        if (read && source % size)
            w.refuse(global, source, size, false, l);
        const u8 *from =
            read ? w.locate(global, source, read == size ? size : 1, false, l) : nullptr;
        if (read && read < size)
            w.locate(global, source + read - 1, 1, false, l);
        u8 *to = w.locate(shared, w.reg(in.op[0])[l] + in.target, size, true, l);
        poison(to, size);
        w.copies[l].push_back({to, from, size, read, w.copyGroup[l]});
        w.account(global, size, false, read != 0), w.account(shared, size, true, 1);
    });
}

void commitCopies(Warp &w, const Instr &, Mask m)
{
    eachLane(m, [&](int l) { w.copyGroup[l]++; });
}

// Lands all but the newest `offset` committed groups.
void awaitCopies(Warp &w, const Instr &in, Mask m)
{
    eachLane(m, [&](int l) {
        auto &copies = w.copies[l];
        auto copy = copies.begin();
        for (; copy != copies.end() && copy->group + in.offset < w.copyGroup[l]; ++copy)
            std::fill(std::copy_n(copy->from, copy->read, copy->to), copy->to + copy->size, 0);
        copies.erase(copies.begin(), copy);
    });
}

u64 immediate(Decoder &d)
{
    const Operand &o = d.next();
    if (o.kind != Operand::Integer)
        d.reject("expected a number");
    return o.value;
}

void decodeAsyncCopy(Decoder &d)
{
    Instr &in = d.in;
    int form = d.needOne({"ca", "cg", "commit_group", "wait_group", "wait_all"});
    if (form >= 2) {
        in.run = commitCopies;
        if (form == 4)
            d.emit(in);
        if (form == 3)
            in.offset = immediate(d);
        if (form > 2)
            in.run = awaitCopies;
        return;
    }
    d.needOne({"shared", "shared::cta"}), d.needOne({"global"});
    bool policy = takeCacheHints(d);
    in.target = d.address(0), in.offset = d.address(1);
    u64 size = in.count = immediate(d);
    if (size != 16 && (form == 1 || (size != 4 && size != 8)))
        d.reject("invalid copy size");
    in.op[2] = d.constant(size);
    if (d.operandsLeft() > policy) {
        const Operand &limit = d.next();
        in.op[2] = d.source(limit, U32);
        if (limit.predicate) {
            Instr choose;
            choose.run = HANDLER(u64, a & 1 ? 0 : mode), choose.mode = size, choose.op[0] = SCRATCH,
            choose.op[1] = in.op[2];
            d.emit(choose);
            in.op[2] = SCRATCH;
        }
    }
    if (policy)
        d.next();
    in.run = startCopy;
}

void decodeAddressSpace(Decoder &d)
{
    Instr &in = d.in;
    Space space = takeSpace(d);
    u64 window = space == Space::Shared ? SHARED_WINDOW : space == Space::Local ? LOCAL_WINDOW : 0;
    if (d.name == "isspacep") {
        if (!window && space != Space::Global)
            d.reject("unsupported form");
        d.operands({U64});
        in.run =
            window ? HANDLER(u64, a >> 32 == b >> 32)
                   : HANDLER(u64, a >> 32 != SHARED_WINDOW >> 32 && a >> 32 != LOCAL_WINDOW >> 32);
    } else {
        d.needOne({"u64"}), d.operands({U64});
        in.run = !window        ? HANDLER(u64, a)
                 : d.take("to") ? HANDLER(u64, a - b)
                                : HANDLER(u64, u32(a) + b);
        d.take("to");
    }
    in.op[2] = d.constant(window);
}

// Reads a thread's memory on behalf of printf and assert.
struct Reader {
    Warp &w;
    int lane;
    u64 read(Space space, u64 address, u32 size)
    {
        u64 value = 0;
        memcpy(&value, w.locate(space, address, size, false, lane), size);
        return value;
    }
    u64 argument(u32 offset, u32 size = 8)
    {
        return read(Space::Local, offset, size);
    }
    std::string text(u64 address)
    {
        if (!address)
            return "(null)";
        std::string s;
        while (char c = read(Space::Generic, address++, 1))
            s += c;
        return s;
    }
};

void devicePrintf(Warp &w, const Instr &in, Mask m)
{
    eachLane(m, [&](int l) {
        Reader r{w, l};
        std::string pattern = r.text(r.argument(in.op[1]));
        u64 cursor = r.argument(in.op[2]);
        u32 count = 0;
        auto next = [&](u32 size) {
            count++, cursor = roundUp(cursor, size) + size;
            return r.read(Space::Generic, cursor - size, size);
        };
        for (const char *p = pattern.c_str(); *p; p++) {
            if (*p != '%' || *++p == '%') {
                putchar(*p);
                continue;
            }
            std::string spec = "%";
            for (; *p && strchr("#+- .0123456789*lh", *p); p++)
                spec += *p == '*' ? format("%d", i32(next(4))) : std::string(1, *p);
            if (!*p)
                break;
            bool wide = spec.back() == 'l';
            spec += *p;
            if (*p == 's' && !wide)
                printf(spec.c_str(), r.text(next(8)).c_str());
            else if (strchr("eEfFgGaA", *p))
                printf(spec.c_str(), as<double>(next(8)));
            else if (strchr("cdiouxXp", *p))
                printf(spec.c_str(), next(wide || *p == 'p' ? 8 : 4));
            else
                fputs(spec.c_str(), stdout);
        }
        Space local = Space::Local;
        memcpy(w.locate(local, in.op[0], 4, true, l), &count, 4);
    });
    fflush(stdout);
}

void deviceAssert(Warp &w, const Instr &in, Mask m)
{
    Reader r{w, firstLane(m)};
    fail(CUDA_ERROR_ASSERT, "%s:%u: assertion `%s` failed", r.text(r.argument(in.op[2])).c_str(),
         u32(r.argument(in.op[3], 4)), r.text(r.argument(in.op[1])).c_str());
}

void nothing(Warp &, const Instr &, Mask)
{
}

} // namespace

Handler builtin(Text name, size_t arguments)
{
    return name == "vprintf" && arguments == 2        ? devicePrintf
           : name == "__assertfail" && arguments == 5 ? deviceAssert
                                                      : nullptr;
}

bool decodeMemory(Decoder &d)
{
    Text name = d.name;
    if (name == "ld" || name == "ldu" || name == "st")
        decodeTransfer(d, name == "st");
    else if (name == "atom" || name == "red")
        decodeAtomic(d);
    else if (name == "cp" && d.take("async"))
        decodeAsyncCopy(d);
    else if (name == "cvta" || name == "isspacep")
        decodeAddressSpace(d);
    else if (name == "membar" || name == "fence")
        takeOrdering(d), d.in.run = nothing;
    else if (name == "prefetch")
        takeSpace(d), takeCacheHints(d), d.takeOne({"L1", "L2"}), d.address(0), d.in.run = nothing;
    else if (name == "nanosleep")
        d.sources(1, 1, d.takeType()),
            d.in.run = [](Warp &w, const Instr &, Mask) { w.polled = true; };
    else
        return false;
    return true;
}

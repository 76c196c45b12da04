// Moves, integer and bit arithmetic, and comparisons.
#include <algorithm>
#include <cmath>

#include "decoder.h"

namespace
{

template <class T>
using Wide =
    std::conditional_t<sizeof(T) == 8,
                       std::conditional_t<std::is_signed_v<T>, __int128, unsigned __int128>,
                       std::conditional_t<std::is_signed_v<T>, i64, u64>>;

template <class T> T bitField(T a, u32 position, u32 length)
{
    constexpr u32 width = 8 * sizeof(T);
    if (!length)
        return 0;
    if (position >= width)
        return a < 0 ? -1 : 0;
    u32 top = std::min(position + length, width);
    return T(u64(a) << (width - top)) >> (width - top + position);
}

u64 insertField(u64 field, u64 into, u32 position, u32 length)
{
    if (position >= 64)
        return into;
    u64 mask = (length >= 64 ? ~0ull : (1ull << length) - 1) << position;
    return (into & ~mask) | (field << position & mask);
}

template <class T> u32 highestBit(T a, bool asShift)
{
    u64 magnitude = a < 0 ? ~a : a;
    if (!magnitude)
        return ~0u;
    u32 position = 63 - __builtin_clzll(magnitude);
    return asShift ? 8 * sizeof(T) - 1 - position : position;
}

u64 reverseBits(u64 a, int width)
{
    u64 reversed = 0;
    for (int i = 0; i < width; i++)
        reversed = reversed << 1 | (a >> i & 1);
    return reversed;
}

u32 permuteBytes(u64 bytes, u32 selectors)
{
    u32 result = 0;
    for (int i = 0; i < 4; i++, selectors >>= 4) {
        u8 byte = bytes >> 8 * (selectors & 7);
        result |= u32(u8(selectors & 8 ? i8(byte) >> 7 : byte)) << 8 * i;
    }
    return result;
}

u32 lookUpBits(u32 a, u32 b, u32 c, u32 table)
{
    u32 result = 0;
    for (int i = 0; i < 8; i++)
        if (table >> i & 1)
            result |= (i & 4 ? a : ~a) & (i & 2 ? b : ~b) & (i & 1 ? c : ~c);
    return result;
}

u32 dotBytes(u32 a, u32 b, u32 sum, u32 signs)
{
    for (int i = 0; i < 4; i++, a >>= 8, b >>= 8)
        sum += (signs & 1 ? i8(a) : u8(a)) * (signs & 2 ? i8(b) : u8(b));
    return sum;
}

// Two halves of `a` by the two low bytes of `b`.
u32 dotHalves(u32 a, u32 b, u32 sum, u32 signs)
{
    for (int i = 0; i < 2; i++, a >>= 16, b >>= 8)
        sum += u32(signs & 1 ? i16(a) : u16(a)) * u32(signs & 2 ? i8(b) : u8(b));
    return sum;
}

// The operations that depend on width or sign. Multiplies add op[3].
template <class T> Handler typedHandler(Text name)
{
    using W = Wide<T>;
    constexpr u32 width = 8 * sizeof(T);
    if (name == "setp")
        return HANDLER(T, (relation(a, b) & mode) != 0);
    if (name == "hi")
        return HANDLER(T, u64(W(a) * b >> width) + c);
    if (name == "wide")
        return HANDLER(u64, u64(T(a)) * u64(T(b)) + c);
    if (name == "min")
        return HANDLER(T, a < b ? a : b);
    if (name == "max")
        return HANDLER(T, a > b ? a : b);
    if (name == "abs")
        return HANDLER(T, a < 0 ? -u64(a) : u64(a));
    if (name == "sad")
        return HANDLER(T, (a < b ? u64(b) - a : u64(a) - b) + c);
    if (name == "div")
        return HANDLER(T, !b ? T(-1) : std::is_signed_v<T> && b == T(-1) ? T(-u64(a)) : T(a / b));
    if (name == "rem")
        return HANDLER(T, !b ? T(-1) : std::is_signed_v<T> && b == T(-1) ? T(0) : T(a % b));
    if (name == "shr")
        return HANDLER(u64, u32(b) < width ? T(T(a) >> u32(b)) : T(T(a) < 0 ? -1 : 0));
    if (name == "bfe")
        return HANDLER(T, bitField(a, u8(b), u8(c)));
    return HANDLER(T, highestBit(a, mode));
}

Handler typedHandler(Decoder &d, Text name, Type t)
{
    switch (t) {
    case S16:
        return typedHandler<i16>(name);
    case S32:
        return typedHandler<i32>(name);
    case S64:
        return typedHandler<i64>(name);
    case B16:
    case U16:
        return typedHandler<u16>(name);
    case B32:
    case U32:
        return typedHandler<u32>(name);
    case B64:
    case U64:
        return typedHandler<u64>(name);
    default:
        d.reject("unsupported type");
    }
}

// op[1] + op[2], or minus if mode is set, through the carry flag.
void addWithCarry(Warp &w, const Instr &in, Mask m)
{
    Type t = sizeOf(in.type) == 8 ? U64 : U32;
    eachLane(m, [&](int l) {
        unsigned __int128 a = extend(w.reg(in.op[1])[l], t), b = extend(w.reg(in.op[2])[l], t);
        if (in.flags & Instr::CarryIn)
            b += w.reg(CARRY)[l] & 1;
        a = in.mode ? a - b : a + b;
        w.reg(in.op[0])[l] = a;
        if (in.flags & Instr::CarryOut)
            w.reg(CARRY)[l] = a >> 8 * sizeOf(t) & 1;
    });
}

void decodeMultiply(Decoder &d, Type t)
{
    Instr &in = d.in;
    bool adds = d.name[1] == 'a', narrow = d.name.substr(3) == "24";
    adds ? d.operands({t, t, t}) : d.operands({t, t});
    u32 addend = in.op[3], result = in.op[0];
    if (!adds || in.flags)
        in.op[3] = d.constant(0);
    in.mode = d.needOne({"lo", "hi", "wide"});
    if (narrow && isSigned(t))
        in.run = HANDLER(u64, ((i64(a << 40) >> 40) * (i64(b << 40) >> 40) >> 16 * mode) + c);
    else if (narrow)
        in.run = HANDLER(u64, ((a & 0xffffff) * (b & 0xffffff) >> 16 * mode) + c);
    else
        in.run = in.mode == 0 ? HANDLER(u64, a * b + c)
                              : typedHandler(d, in.mode == 1 ? "hi" : "wide", t);
    if (!in.flags)
        return;
    if (!adds)
        d.reject("unsupported form");
    in.op[0] = SCRATCH;
    d.emit(in);
    in.run = addWithCarry, in.mode = 0, in.op[0] = result, in.op[1] = SCRATCH, in.op[2] = addend;
}

void decodeMove(Decoder &d, Type t)
{
    Instr &in = d.in;
    const auto &operands = d.statement->operands;
    if (operands.size() != 2)
        d.reject("expected two operands");
    size_t unpacked = operands[0].items.size(), packed = operands[1].items.size();
    in.count = std::max(unpacked, packed);
    if (!in.count) {
        d.operands({t});
        in.run = HANDLER(u64, a);
        return;
    }
    if (in.count != 2 && in.count != 4)
        d.reject("wrong vector length");
    in.mode = 8 * sizeOf(t) / in.count;
    if (packed) {
        d.destinations(0, 1), d.sources(1, packed, t);
        if (packed == 2)
            in.run = HANDLER(u64, (a & ~(~0ull << mode)) | b << mode);
        else
            in.run = HANDLER(u64, insertField(c, insertField(b, a, mode, mode), 2 * mode, mode) %
                                          (1ull << 3 * mode) |
                                      e << 3 * mode);
    } else {
        d.destinations(1, unpacked), d.sources(0, 1, t);
        in.run = [](Warp &w, const Instr &in, Mask m) {
            eachLane(m, [&](int l) {
                u64 whole = w.reg(in.op[0])[l];
                for (int i = 0; i < in.count; i++)
                    w.reg(in.op[i + 1])[l] = whole >> i * in.mode;
            });
        };
    }
}

// Any set or setp. op[3] is the predicate to combine with, by the truth table in `count`; op[4] is
// setp's second result.
void compareAny(Warp &w, const Instr &in, Mask m)
{
    Type t = in.from;
    eachLane(m, [&](int l) {
        u64 a = w.reg(in.op[1])[l], b = w.reg(in.op[2])[l];
        auto test = [&](u64 a, u64 b) -> bool {
            if (!isInteger(t))
                return relation(toDouble(a, t, in.flags), toDouble(b, t, in.flags)) & in.mode;
            return (isSigned(t) ? relation<i64>(extend(a, t), extend(b, t))
                                : relation(extend(a, t), extend(b, t))) &
                   in.mode;
        };
        auto combine = [&](bool x) -> u64 {
            return in.count >> (2 * x + (w.reg(in.op[3])[l] & 1)) & 1;
        };
        u64 low = combine(test(a, b)),
            high = combine(isPair(t) ? test(a >> 16, b >> 16) : !test(a, b));
        u64 yes = in.type == Pred       ? 1
                  : !isInteger(in.type) ? fromDouble(1, in.type)
                  : isPair(t)           ? 0xffff
                                        : ~0ull;
        w.reg(in.op[0])[l] = low * yes | (isPair(t) && in.type != Pred ? high * yes << 16 : 0);
        w.reg(in.op[4])[l] = high;
    });
}

void decodeCompare(Decoder &d, Type first)
{
    Instr &in = d.in;
    in.type = d.name == "set" ? first : Pred;
    Type t = in.from = d.name == "set" ? d.takeType() : first;
    // In this order an index is its own set of Relations.
    int index = d.takeOne({"lt", "eq", "le", "gt", "ne", "ge", "num", "nan", "ltu", "equ", "leu",
                           "gtu", "neu", "geu"});
    static constexpr u8 unsignedNames[] = {Less, Less | Equal, Greater, Greater | Equal};
    in.mode = index >= 0 ? index + 1 : unsignedNames[d.needOne({"lo", "ls", "hi", "hs"})];
    d.takeFlag("ftz", Instr::Ftz);
    int combiner = d.takeOne({"and", "or", "xor"});
    static constexpr u8 tables[] = {0b1100, 0b1000, 0b1110, 0b0110};
    in.count = tables[combiner + 1];
    const Operand &result = d.next();
    bool twoResults = result.items.size() == 2;
    in.op[0] = d.destination(twoResults ? result.items[0] : result);
    if (twoResults)
        in.op[4] = d.destination(result.items[1]);
    d.sources(1, 1, t), d.sources(2, 1, t);
    if (combiner >= 0)
        d.sources(3, 1, Pred);
    if (in.type != Pred || twoResults || combiner >= 0 || in.flags || isHalf(t))
        in.run = compareAny;
    else if (t == F32)
        in.run = HANDLER(float, (relation(a, b) & mode) != 0);
    else if (t == F64)
        in.run = HANDLER(double, (relation(a, b) & mode) != 0);
    else
        in.run = typedHandler(d, "setp", t);
}

bool decodeArithmetic(Decoder &d, Type t)
{
    Instr &in = d.in;
    Text name = d.name;
    bool wide = sizeOf(t) == 8;
    auto op = [&](std::initializer_list<Type> sources, Handler run) {
        return d.operands(sources), in.run = run, true;
    };
    if (name == "addc" || name == "subc" || name == "madc")
        in.flags |= Instr::CarryIn, name.remove_suffix(1);
    if (name == "add" || name == "sub" || name == "mad")
        d.takeFlag("cc", Instr::CarryOut);

    if (name == "add" || name == "sub") {
        in.mode = name == "sub";
        if (in.flags)
            return op({t, t}, addWithCarry);
        if (t == S32 && d.take("sat"))
            return op({t, t}, HANDLER(i32, i32(std::clamp<i64>(mode ? i64(a) - b : i64(a) + b,
                                                               INT32_MIN, INT32_MAX))));
        return op({t, t}, in.mode ? HANDLER(u64, a - b) : HANDLER(u64, a + b));
    }
    if (name == "mul" || name == "mad" || name == "mul24" || name == "mad24")
        return decodeMultiply(d, t), true;
    if (name == "and")
        return op({t, t}, HANDLER(u64, a & b));
    if (name == "or")
        return op({t, t}, HANDLER(u64, a | b));
    if (name == "xor")
        return op({t, t}, HANDLER(u64, a ^ b));
    if (name == "not")
        return op({t}, HANDLER(u64, ~a));
    if (name == "neg")
        return op({t}, HANDLER(u64, -a));
    if (name == "shl")
        return op({t, U32}, HANDLER(u64, u32(b) < 64 ? a << (b & 63) : 0));
    if (name == "bfi")
        return op({t, t, U32, U32}, HANDLER(u64, insertField(a, b, u8(c), u8(e))));
    if (name == "min" || name == "max" || name == "div" || name == "rem" || name == "shr")
        return op({t, t}, typedHandler(d, name, t));
    if (name == "bfe" || name == "sad")
        return op({t, t, t}, typedHandler(d, name, t));
    if (name == "abs")
        return op({t}, typedHandler(d, name, t));
    if (name == "bfind")
        return in.mode = d.take("shiftamt"), op({t}, typedHandler(d, name, t));
    if (name == "prmt")
        return op({t, t, t}, HANDLER(u32, permuteBytes(u64(b) << 32 | a, c)));
    if (name == "lop3")
        return op({t, t, t, t}, HANDLER(u32, lookUpBits(a, b, c, e)));
    if (name == "dp4a")
        return in.mode = isSigned(t) + 2 * isSigned(d.takeType()),
               op({t, t, t}, HANDLER(u32, dotBytes(a, b, c, mode)));
    if (name == "dp2a") {
        in.mode = isSigned(t) + 2 * isSigned(d.takeType()) + 4 * d.needOne({"lo", "hi"});
        return op({t, t, t}, HANDLER(u32, dotHalves(a, mode & 4 ? b >> 16 : b, c, mode)));
    }
    if (name == "shf") {
        in.mode = d.needOne({"wrap", "clamp"});
        if (d.needOne({"l", "r"}))
            return op({t, t, t},
                      HANDLER(u32, (u64(b) << 32 | a) >> (mode && c > 31 ? 32 : c & 31)));
        return op({t, t, t},
                  HANDLER(u32, (u64(b) << 32 | a) << (mode && c > 31 ? 32 : c & 31) >> 32));
    }
    in.mode = wide ? 0 : 32; // the unused high bits
    if (name == "cnot")
        return in.mode = 64 - 8 * sizeOf(t), op({t}, HANDLER(u64, !(a << mode)));
    if (name == "popc")
        return op({t}, HANDLER(u64, __builtin_popcountll(a << mode)));
    if (name == "clz")
        return op({t}, HANDLER(u64, a << mode ? __builtin_clzll(a << mode) : 64 - mode));
    if (name == "brev")
        return op({t}, HANDLER(u64, reverseBits(a, 64 - mode)));
    return false;
}

} // namespace

bool decodeInteger(Decoder &d)
{
    if (d.peekType() == NoType)
        return false;
    Type t = d.in.type = d.takeType();
    if (d.name == "mov")
        decodeMove(d, t);
    else if (d.name == "setp" || d.name == "set")
        decodeCompare(d, t);
    else if (d.name == "selp")
        d.operands({t, t, Pred}), d.in.run = HANDLER(u64, c & 1 ? a : b);
    else
        return (isInteger(t) || t == Pred) && decodeArithmetic(d, t);
    return true;
}

// Float formats and cvt.
#include <algorithm>
#include <cmath>

#include "decoder.h"

namespace
{

struct Format {
    int exponentBits, fractionBits;
    int bias() const
    {
        return (1 << (exponentBits - 1)) - 1;
    }
    u32 sign() const
    {
        return 1u << (exponentBits + fractionBits);
    }
    u32 nan() const
    {
        return sign() - 1;
    }
    // e4m3 has no infinity: only its very last code is not a number.
    u32 firstNonFinite() const
    {
        return exponentBits == 4 ? nan() : sign() - (1 << fractionBits);
    }
};

Format formatOf(Type t)
{
    switch (t) {
    case F16:
    case F16x2:
        return {5, 10};
    case BF16:
    case BF16x2:
        return {8, 7};
    case E4M3x2:
        return {4, 3};
    case E5M2x2:
        return {5, 2};
    case TF32:
        return {8, 10};
    default:
        return {8, 23};
    }
}

double powerOfTwo(int exponent)
{
    return as<double>(u64(exponent + 1023) << 52);
}

double roundToIntegral(double x, Round round)
{
    switch (round) {
    case Round::Zero:
        return std::trunc(x);
    case Round::Down:
        return std::floor(x);
    case Round::Up:
        return std::ceil(x);
    case Round::Away:
        return std::round(x);
    default:
        return std::nearbyint(x);
    }
}

u64 toInteger(double x, Type to, Type from)
{
    int width = 8 * sizeOf(to);
    if (x != x)
        return from == F64 || width == 64 ? extend(1ull << (width - 1), to) : 0;
    double limit = powerOfTwo(width - isSigned(to));
    if (x >= limit)
        return ~0ull >> (64 - width + isSigned(to));
    return isSigned(to) ? u64(i64(std::max(x, -limit))) : u64(std::max(x, 0.));
}

// Exact, or rounded to odd so that it can be narrowed further.
double stickyDouble(u64 word, Type t)
{
    word = extend(word, t);
    bool negative = isSigned(t) && i64(word) < 0;
    u64 magnitude = negative ? -word : word;
    if (magnitude >> 53 && magnitude & 0x7ff)
        magnitude = (magnitude & ~0x7ffull) | 0x800;
    return negative ? -double(magnitude) : double(magnitude);
}

u64 convertElement(const Instr &in, u64 word)
{
    Type to = in.type, from = in.from;
    // .ftz concerns only f32 inputs and results.
    double x = isInteger(from) ? stickyDouble(word, from)
                               : toDouble(word, from, from == F32 ? in.flags : 0);
    if (in.flags & Instr::ToIntegral)
        x = roundToIntegral(x, in.round);
    if (isInteger(to))
        return toInteger(x, to, from);
    return fromDouble(x, to, in.round, to == F32 ? in.flags : in.flags & ~Instr::Ftz);
}

void convertAny(Warp &w, const Instr &in, Mask m)
{
    eachLane(m, [&](int l) {
        u64 a = w.reg(in.op[1])[l], result = convertElement(in, a);
        int half = 4 * sizeOf(in.type);
        if (isPair(in.from))
            result |= convertElement(in, a >> 4 * sizeOf(in.from)) << half;
        else if (isPair(in.type))
            result = result << half | convertElement(in, w.reg(in.op[2])[l]);
        w.reg(in.op[0])[l] = result;
    });
}

void convertInteger(Warp &w, const Instr &in, Mask m)
{
    eachLane(m, [&](int l) {
        u64 word = extend(w.reg(in.op[1])[l], in.from);
        if (in.flags & Instr::Sat) {
            __int128 value = isSigned(in.from) ? __int128(i64(word)) : word,
                     limit = __int128(1) << (8 * sizeOf(in.type) - isSigned(in.type));
            word = std::clamp(value, isSigned(in.type) ? -limit : 0, limit - 1);
        }
        w.reg(in.op[0])[l] = extend(word, in.type);
    });
}

// The frequent conversions, which the host does directly.
Handler quickHandler(Type to, Type from)
{
    if (isInteger(to) && sizeOf(to) >= 4) {
        if (from == S32 || (to == S32 && isInteger(from) && sizeOf(from) >= 4))
            return to == U32 ? HANDLER(u32, a) : HANDLER(i32, a);
        if (from == U32 || (to == U32 && isInteger(from) && sizeOf(from) >= 4))
            return to == S32 ? HANDLER(i32, a) : HANDLER(u32, a);
    }
    if (to == F64 && from == F32)
        return HANDLER(float, double(a));
    if (to == F32 && from == F64)
        return HANDLER(double, float(a));
    if (to == F32 && from == S32)
        return HANDLER(i32, float(a));
    return nullptr;
}

} // namespace

double toDouble(u64 word, Type t, u32 flags)
{
    if (t == F64)
        return as<double>(word);
    if (t == TF32)
        return as<float>(word >> 13 << 13);
    Format f = formatOf(t);
    u32 magnitude = word & f.nan(), exponent = magnitude >> f.fractionBits,
        one = 1 << f.fractionBits;
    double x;
    if (magnitude >= f.firstNonFinite())
        x = magnitude % one ? NAN : INFINITY;
    else if (exponent)
        x = (one + magnitude % one) * powerOfTwo(exponent - f.bias() - f.fractionBits);
    else
        x = flags & Instr::Ftz ? 0 : magnitude * powerOfTwo(1 - f.bias() - f.fractionBits);
    return word & f.sign() ? -x : x;
}

u64 fromDouble(double x, Type t, Round round, u32 flags)
{
    if (flags & Instr::Sat)
        x = x > 1 ? 1 : x > 0 ? x : 0;
    if (flags & Instr::Relu && x <= 0)
        x = 0;
    if (t == F64)
        return bits(x);
    Format f = formatOf(t);
    int padding = t == TF32 ? 13 : 0;
    if (x != x)
        return f.nan() << padding;
    bool negative = std::signbit(x);
    int exponent = std::max(int(bits(x) >> 52 & 0x7ff) - 1023, 1 - f.bias());
    u64 code = f.firstNonFinite();
    if (exponent <= f.bias() + 1) {
        double steps = std::fabs(roundToIntegral(x * powerOfTwo(f.fractionBits - exponent), round));
        code = std::min(code, (u64(exponent + f.bias() - 1) << f.fractionBits) + u64(steps));
    }
    bool inward =
        std::isfinite(x) && (round == Round::Zero || round == (negative ? Round::Up : Round::Down));
    if (code == f.firstNonFinite() && (inward || flags & Instr::Finite))
        code--;
    if (flags & Instr::Ftz && !(code >> f.fractionBits))
        code = 0;
    return (code | (negative ? f.sign() : 0)) << padding;
}

bool decodeConvert(Decoder &d)
{
    if (d.name != "cvt")
        return false;
    Instr &in = d.in;
    Type to = in.type = d.takeType(), from = in.from = d.takeType();
    if (int round = d.takeOne({"rni", "rzi", "rmi", "rpi"}); round >= 0)
        in.round = Round(round), in.flags |= Instr::ToIntegral;
    else if (int round = d.takeOne({"rn", "rz", "rm", "rp", "rna"}); round >= 0)
        in.round = Round(round);
    d.takeFlag("ftz", Instr::Ftz), d.takeFlag("sat", Instr::Sat), d.takeFlag("relu", Instr::Relu),
        d.takeFlag("satfinite", Instr::Finite);
    if (to == Pred || from == Pred ||
        (isInteger(to) && !isInteger(from) && !(in.flags & Instr::ToIntegral)))
        return false;
    isPair(to) && !isPair(from) ? d.operands({from, from}) : d.operands({from});

    if (!in.flags && in.round == Round::Nearest && (in.run = quickHandler(to, from)))
        return true;
    if (to == F64 && (from == S64 || from == U64) && !in.flags) {
        in.run = from == S64 ? HANDLER(i64, double(a)) : HANDLER(u64, double(a));
        applyRounding(in);
    } else {
        in.run = isInteger(to) && isInteger(from) ? convertInteger : convertAny;
    }
    return true;
}

// Float arithmetic. The .approx instructions are computed accurately; the others are exact to the
// bit.
#include <cfenv>
#include <cmath>
#include <limits>

#include "decoder.h"

void applyRounding(Instr &in)
{
    if (in.round == Round::Nearest)
        return;
    in.inner = in.run;
    in.run = [](Warp &w, const Instr &in, Mask m) {
        fesetround(in.round == Round::Zero   ? FE_TOWARDZERO
                   : in.round == Round::Down ? FE_DOWNWARD
                                             : FE_UPWARD);
        in.inner(w, in, m);
        fesetround(FE_TONEAREST);
    };
}

namespace
{

enum Op {
    Add,
    Sub,
    Mul,
    Div,
    Min,
    Max,
    CopySign,
    Fma,
    Mad,
    Neg,
    Abs,
    Rcp,
    Sqrt,
    Rsqrt,
    Ex2,
    Lg2,
    Sin,
    Cos,
    Tanh,
    NoOp
};
constexpr Text opNames[] = {"add", "sub", "mul", "div", "min", "max",  "copysign",
                            "fma", "mad", "neg", "abs", "rcp", "sqrt", "rsqrt",
                            "ex2", "lg2", "sin", "cos", "tanh"};

template <class T> T extremum(T a, T b, bool largest, bool keepNan)
{
    if (std::isnan(a) || std::isnan(b))
        return keepNan ? a + b : std::isnan(a) ? b : a;
    return (a == b ? std::signbit(a) : a < b) == largest ? b : a;
}

// The hardware multiplies by a reciprocal, which is zero for huge divisors.
float quickDivide(float a, float b)
{
    if (std::fabs(b) > 0x1p126f)
        return a * std::copysign(0.f, b);
    return std::isnormal(b) ? a * (1 / b) : a / b;
}

template <bool FTZ, class T> inline T flush(T x)
{
    return FTZ && std::fabs(x) < std::numeric_limits<T>::min() ? std::copysign(T(0), x) : x;
}

template <class T, bool FTZ> Handler handler(Op op, bool approximate)
{
#define FLOAT(expression)                                                                          \
    HANDLER(T, (a = flush<FTZ>(a), b = flush<FTZ>(b), c = flush<FTZ>(c), flush<FTZ>(T(expression))))
    switch (op) {
    case Add:
        return FLOAT(a + b);
    case Sub:
        return FLOAT(a - b);
    case Mul:
        return FLOAT(a * b);
    case Div:
        return approximate ? FLOAT(quickDivide(a, b)) : FLOAT(a / b);
    case Min:
        return FLOAT(extremum(a, b, false, mode));
    case Max:
        return FLOAT(extremum(a, b, true, mode));
    case Fma:
    case Mad:
        return FLOAT(std::fma(a, b, c));
    case Neg:
        return FLOAT(-a);
    case Abs:
        return FLOAT(std::fabs(a));
    case Rcp:
        return FLOAT(1 / a);
    case Sqrt:
        return FLOAT(std::sqrt(a));
    case Rsqrt:
        return FLOAT(1 / std::sqrt(double(a)));
    case Ex2:
        return FLOAT(std::exp2(a));
    case Lg2:
        return FLOAT(std::log2(a));
    case Sin:
        return FLOAT(std::sin(a));
    case Cos:
        return FLOAT(std::cos(a));
    default:
        return FLOAT(std::tanh(a));
    }
#undef FLOAT
}

// a + b rounded to odd, so that a second rounding to a narrower type is still correct.
double stickySum(double a, double b)
{
    double sum = a + b, partOfB = sum - a, error = (a - (sum - partOfB)) + (b - partOfB);
    if (!std::isfinite(sum) || error == 0 || bits(sum) & 1)
        return sum;
    return std::nextafter(sum, error > 0 ? INFINITY : -INFINITY);
}

double evaluateHalf(const Instr &in, double a, double b, double c)
{
    switch (in.mode) {
    case Add:
        return stickySum(a, b);
    case Sub:
        return stickySum(a, -b);
    case Mul:
        return a * b;
    case Fma:
        return stickySum(a * b, c);
    case Min:
    case Max:
        return extremum(a, b, in.mode == Max, in.flags & Instr::KeepNan);
    case Neg:
        return -a;
    case Abs:
        return std::fabs(a);
    case Ex2:
        return std::exp2(a);
    default:
        return std::tanh(a);
    }
}

void halfArithmetic(Warp &w, const Instr &in, Mask m)
{
    eachLane(m, [&](int l) {
        u64 result = 0;
        for (u32 shift = 0; shift < 8 * sizeOf(in.type); shift += 16) {
            auto element = [&](int i) {
                return in.op[i] ? toDouble(w.reg(in.op[i])[l] >> shift, in.type, in.flags) : 0;
            };
            result |= fromDouble(evaluateHalf(in, element(1), element(2), element(3)), in.type,
                                 Round::Nearest, in.flags)
                      << shift;
        }
        w.reg(in.op[0])[l] = result;
    });
}

template <class T> bool hasProperty(T a, u32 property)
{
    const bool properties[] = {std::isfinite(a),
                               std::isinf(a),
                               !std::isnan(a),
                               std::isnan(a),
                               std::isnormal(a) || a == 0,
                               std::fpclassify(a) == FP_SUBNORMAL};
    return properties[property];
}

} // namespace

bool decodeFloat(Decoder &d)
{
    Instr &in = d.in;
    Type t = d.peekType();
    if (t != F32 && t != F64 && !isHalf(t))
        return false;
    if (d.name == "testp" && !isHalf(t)) {
        in.mode = d.needOne({"finite", "infinite", "number", "notanumber", "normal", "subnormal"});
        d.operands({d.takeType()});
        in.run =
            t == F32 ? HANDLER(float, hasProperty(a, mode)) : HANDLER(double, hasProperty(a, mode));
        return true;
    }
    Op op = Add;
    while (op != NoOp && opNames[op] != d.name)
        op = Op(op + 1);
    if (op == NoOp)
        return false;
    in.type = d.takeType();
    op <= CopySign ? d.operands({t, t}) : op <= Mad ? d.operands({t, t, t}) : d.operands({t});
    d.takeFlag("ftz", Instr::Ftz);
    bool approximate = (op == Div || op >= Rcp) && d.take("approx"), saturates = d.take("sat");
    if (op == Min || op == Max)
        d.takeFlag("NaN", Instr::KeepNan);

    if (isHalf(t)) {
        if (op == Div || op == CopySign || op == Mad || (op >= Rcp && op != Ex2 && op != Tanh))
            return false;
        d.take("rn"), d.takeFlag("relu", Instr::Relu);
        if (saturates)
            in.flags |= Instr::Sat;
        in.mode = op, in.run = halfArithmetic;
        return true;
    }

    if (op == Div)
        d.take("full");
    if (int round = d.takeOne({"rn", "rz", "rm", "rp"}); round > 0)
        in.round = Round(round);
    in.mode = bool(in.flags & Instr::KeepNan);
    bool ftz = in.flags & Instr::Ftz;
    if (op == CopySign) {
        in.mode = 8 * sizeOf(t) - 1;
        in.run = HANDLER(u64, (a & 1ull << mode) | (b & ~(1ull << mode)));
    } else if (t == F32) {
        in.run =
            ftz ? handler<float, true>(op, approximate) : handler<float, false>(op, approximate);
    } else if (!ftz) {
        in.run = handler<double, false>(op, false);
    } else if (op == Rcp || op == Rsqrt) {
        // These read and write only the upper word.
        in.mode = op == Rsqrt;
        in.run = HANDLER(u64, [&] {
            double x = flush<true>(as<double>(a >> 32 << 32)),
                   y = flush<true>(1 / (mode ? std::sqrt(x) : x));
            return y != y ? 0x7fffffff00000000 : bits(y) >> 32 << 32;
        }());
    } else {
        return false;
    }
    applyRounding(in);
    if (saturates) {
        if (t != F32)
            return false;
        d.emit(in);
        in.op[1] = in.op[0], in.run = HANDLER(float, a > 1 ? 1.f : a > 0 ? a : 0.f);
    }
    return true;
}

// Turns one statement into an Instr. Every modifier and operand must be used up, or the statement
// is refused.
#pragma once
#include "machine.h"

class Decoder
{
  public:
    Text name;
    Instr in;
    const Statement *statement;
    const Function *function;

    bool take(Text modifier);
    int takeOne(std::initializer_list<Text> choices); // the index of the first one present, or -1
    int needOne(std::initializer_list<Text> choices);
    void takeFlag(Text modifier, Instr::Flag flag)
    {
        in.flags |= take(modifier) ? flag : 0;
    }
    Type peekType();
    Type takeType();

    size_t operandsLeft() const
    {
        return statement->operands.size() - used;
    }
    const Operand &next();
    u32 destination(const Operand &o);
    u32 source(const Operand &o, Type type);
    // Fills op[] with a destination and one source for each type.
    void operands(std::initializer_list<Type> sources);
    // Put a scalar or {vector} operand of n registers at op[first].
    void destinations(int first, size_t n);
    void sources(int first, size_t n, Type type);
    // Reads [base + offset] into op[index] and returns the offset.
    u64 address(int index);

    [[noreturn]] void reject(const std::string &why);
    virtual u32 constant(u64 value) = 0;
    // Appends an instruction that runs before `in`.
    virtual void emit(const Instr &extra) = 0;

  protected:
    std::vector<Text> modifiers;
    size_t used;
    virtual u32 slot(u32 reg) = 0;
    virtual u32 special(Text name) = 0;
    virtual u64 symbol(Variable &v) = 0;
};

// Each returns false for instructions that are not its own.
bool decodeInteger(Decoder &d);
bool decodeFloat(Decoder &d);
bool decodeConvert(Decoder &d);
bool decodeMemory(Decoder &d);
bool decodeWarp(Decoder &d);
// The handler of a function that the driver provides, or null. op[] holds the local offsets of the
// result and arguments.
Handler builtin(Text name, size_t arguments);

// Declares a handler that sets op[0] to an expression of a, b, c and e, which are op[1..4] read as
// T.
#define HANDLER(T, ...)                                                                            \
    +[](Warp &w, const Instr &in, Mask m) {                                                        \
        u64 *to = w.reg(in.op[0]), *pa = w.reg(in.op[1]), *pb = w.reg(in.op[2]),                   \
            *pc = w.reg(in.op[3]), *pe = w.reg(in.op[4]);                                          \
        [[maybe_unused]] const u32 mode = in.mode;                                                 \
        mapLanes(                                                                                  \
            m, [&](int l) __attribute__((always_inline)) {                                         \
                [[maybe_unused]] T a = as<T>(pa[l]), b = as<T>(pb[l]), c = as<T>(pc[l]),           \
                                   e = as<T>(pe[l]);                                               \
                to[l] = bits(__VA_ARGS__);                                                         \
            });                                                                                    \
    }

// Comparisons are sets of these outcomes.
enum Relation : u8 { Less = 1, Equal = 2, Greater = 4, Unordered = 8 };
template <class T> inline u32 relation(T a, T b)
{
    return a < b ? Less : a == b ? Equal : a > b ? Greater : Unordered;
}

// Extends the low bits of an integer type to 64.
inline u64 extend(u64 word, Type t)
{
    int spare = 64 - 8 * sizeOf(t);
    return isSigned(t) ? u64(i64(word << spare) >> spare) : word << spare >> spare;
}

// One element of any float type; pairs give the format of their elements. Only Ftz, Sat, Relu and
// Finite count.
double toDouble(u64 word, Type t, u32 flags = 0);
u64 fromDouble(double value, Type t, Round round = Round::Nearest, u32 flags = 0);
// Makes the decoded handler run under in.round.
void applyRounding(Instr &in);

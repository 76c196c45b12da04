// PTX as parsed: names are resolved, instructions are not yet understood.
#pragma once
#include <deque>

#include "base.h"

enum class Space : u8 { Generic, Global, Const, Shared, Local, Param };

enum Type : u8 {
    B8,
    B16,
    B32,
    B64,
    U8,
    U16,
    U32,
    U64,
    S8,
    S16,
    S32,
    S64,
    F32,
    F64,
    TF32,
    F16,
    BF16,
    F16x2,
    BF16x2,
    E4M3x2,
    E5M2x2,
    Pred,
    NoType
};
Type typeNamed(Text name);
inline bool isInteger(Type t)
{
    return t <= S64;
}
inline bool isSigned(Type t)
{
    return t >= S8 && t <= S64;
}
inline bool isHalf(Type t)
{
    return t >= F16 && t <= BF16x2;
}
inline bool isPair(Type t)
{
    return t >= F16x2 && t <= E5M2x2;
}
inline u32 sizeOf(Type t)
{
    static constexpr u8 sizes[] = {1, 2, 4, 8, 1, 2, 4, 8, 1, 2, 4, 8,
                                   4, 8, 4, 2, 2, 4, 4, 2, 2, 1, 0};
    return sizes[t];
}

struct Variable {
    // Bytes [skip, skip + size) of target's address + addend go to `offset`.
    struct Pointer {
        u64 offset, addend;
        Variable *target;
        u32 skip, size;
    };
    Text name;
    Space space; // the parameters of device functions and calls are Local
    bool external = false;
    u64 align = 1, size = 0;
    std::vector<u8> initial;
    std::vector<Pointer> pointers;
    u64 address = 0; // in its space; set by the linker
};

struct Operand {
    // List is {a, b}, (a, b) or a|b. Address has its base in items and its offset in value.
    enum Kind : u8 {
        Register,
        Integer,
        Float,
        Double,
        Symbol,
        Label,
        Name,
        Sink,
        List,
        Address
    } kind;
    bool negated = false;
    u64 value = 0; // register number, literal bits, statement index or offset
    Variable *variable = nullptr;
    Text name{};
    std::vector<Operand> items{};
    bool predicate = false;
};

struct Statement {
    Text opcode, text;
    u32 line;
    int guard = -1;
    bool guardNegated = false;
    std::vector<Operand> operands{};
};

struct Function {
    Text name;
    bool entry = false, defined = false, boundedThreads = false;
    std::vector<Variable *> parameters, results, locals;
    std::vector<Statement> body;
    u32 registers = 0, maxThreads = 1024, maxRegisters = 255;
    u32 requiredBlock[3] = {};
};

struct Program {
    std::string source;
    int version = 0, target = 0; // 9.0 and sm_90 are both 90
    char targetSuffix = 0;
    std::deque<Variable> variables;
    std::deque<Function> functions;
};

// Fills in everything from program.source; throws CUDA_ERROR_INVALID_PTX.
void parse(Program &program);

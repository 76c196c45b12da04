// Lays out a kernel and the functions it calls as one array of instructions. Without recursion
// every function can have a fixed frame. Callees come first, so running the lowest address first
// brings lanes back together.
#include <algorithm>
#include <map>

#include "decoder.h"

bool Decoder::take(Text modifier)
{
    auto found = std::find(modifiers.begin(), modifiers.end(), modifier);
    return found != modifiers.end() && (modifiers.erase(found), true);
}

int Decoder::takeOne(std::initializer_list<Text> choices)
{
    for (const Text &choice : choices)
        if (take(choice))
            return &choice - choices.begin();
    return -1;
}

int Decoder::needOne(std::initializer_list<Text> choices)
{
    int index = takeOne(choices);
    if (index < 0)
        reject("unsupported form");
    return index;
}

Type Decoder::peekType()
{
    for (Text m : modifiers)
        if (Type t = typeNamed(m); t != NoType)
            return t;
    return NoType;
}

Type Decoder::takeType()
{
    for (Text m : modifiers)
        if (Type t = typeNamed(m); t != NoType)
            return take(m), t;
    reject("missing or unsupported type");
}

const Operand &Decoder::next()
{
    if (!operandsLeft())
        reject("too few operands");
    return statement->operands[used++];
}

u32 Decoder::destination(const Operand &o)
{
    if (o.kind == Operand::Sink)
        return SINK;
    if (o.kind != Operand::Register)
        reject("the destination is not a register");
    return slot(o.value);
}

u32 Decoder::source(const Operand &o, Type type)
{
    switch (o.kind) {
    case Operand::Register:
        if (o.negated) {
            Instr invert;
            invert.run = HANDLER(u64, ~a), invert.op[0] = SCRATCH, invert.op[1] = slot(o.value);
            emit(invert);
        }
        return o.negated ? SCRATCH : slot(o.value);
    case Operand::Integer:
        if (!isInteger(type) && type != Pred && o.value)
            reject("integer literal for a float");
        return constant(o.value);
    case Operand::Float:
        return constant(type == F64 ? bits(double(as<float>(o.value))) : o.value);
    case Operand::Double:
        return constant(type == F32 ? bits(float(as<double>(o.value))) : o.value);
    case Operand::Symbol:
        return constant(symbol(*o.variable) + o.value);
    case Operand::Name:
        return special(o.name);
    default:
        reject("unsupported operand");
    }
}

void Decoder::operands(std::initializer_list<Type> types)
{
    int n = 0;
    in.op[n++] = destination(next());
    for (Type t : types)
        in.op[n++] = source(next(), t);
}

static const Operand *elements(Decoder &d, size_t n)
{
    const Operand &o = d.next();
    if ((o.kind == Operand::List ? o.items.size() : 1) != n)
        d.reject("wrong vector length");
    return o.kind == Operand::List ? o.items.data() : &o;
}

void Decoder::destinations(int first, size_t n)
{
    const Operand *o = elements(*this, n);
    for (size_t i = 0; i < n; i++)
        in.op[first + i] = destination(o[i]);
}

void Decoder::sources(int first, size_t n, Type type)
{
    const Operand *o = elements(*this, n);
    for (size_t i = 0; i < n; i++)
        in.op[first + i] = source(o[i], type);
}

u64 Decoder::address(int index)
{
    const Operand &o = next();
    if (o.kind != Operand::Address)
        reject("expected an address");
    const Variable *v = o.items[0].variable;
    if (v && (in.space == Space::Generic || in.space == Space::Param))
        in.space = v->space;
    else if (in.space == Space::Param && !function->entry)
        in.space = Space::Local;
    in.op[index] = source(o.items[0], U64);
    return o.value;
}

void Decoder::reject(const std::string &why)
{
    std::string text(statement->text);
    std::replace_if(
        text.begin(), text.end(), [](char c) { return u8(c) < ' '; }, ' ');
    fail(CUDA_ERROR_INVALID_PTX, "PTX line %u: %s in `%s`", statement->line, why.c_str(),
         text.c_str());
}

u64 addressOf(Program &program, Variable &v)
{
    if (v.address)
        return v.address;
    if (v.external)
        fail(CUDA_ERROR_INVALID_PTX, "undefined variable %.*s", int(v.name.size()), v.name.data());
    Allocation a = memory.allocate(
        v.space == Space::Const ? Allocation::ReadOnly : Allocation::Variable, v.size, &program);
    v.address = a.address;
    std::fill(std::copy(v.initial.begin(), v.initial.end(), a.bytes), a.bytes + v.size, 0);
    for (const Variable::Pointer &p : v.pointers) {
        u64 value = (addressOf(program, *p.target) + p.addend) >> 8 * p.skip;
        memcpy(a.bytes + p.offset, &value, p.size);
    }
    return v.address;
}

namespace
{

Text mnemonic(const Statement &s)
{
    return s.opcode.substr(0, s.opcode.find('.'));
}

template <class F> void eachScalar(const Operand &o, F f)
{
    f(o);
    for (const Operand &item : o.items)
        f(item);
}

// Calls f(register, written) for a statement's reads, then its writes. A guarded write counts as a
// read.
template <class F> void eachRegister(const Statement &s, F f)
{
    if (s.guard >= 0)
        f(s.guard, false);
    Text name = mnemonic(s);
    bool writes = s.guard < 0 && name != "bar" && name != "barrier" && name != "nanosleep";
    for (size_t i = s.operands.size(); i--;)
        eachScalar(s.operands[i], [&](const Operand &o) {
            if (o.kind == Operand::Register)
                f(o.value, writes && i == 0 && s.operands[0].kind != Operand::Address);
        });
}

struct Frame {
    const Function *function;
    std::vector<Frame *> callees{};
    std::vector<u32> slotOf{}; // slot 0 holds the return address; here it means "never read"
    u32 slots = 1, firstSlot = FIRST_FREE_SLOT, start = 0;
    u64 firstLocal = 0;
    bool visiting = true;

    // Registers that live within one basic block share slots.
    void assignSlots()
    {
        const auto &body = function->body;
        std::vector<u32> blockOf(body.size() + 1), home(function->registers),
            last(function->registers), reads(function->registers);
        for (size_t i = 0; i < body.size(); i++)
            for (const Operand &o : body[i].operands)
                if (o.kind == Operand::Label)
                    blockOf[i + 1] = blockOf[o.value] = 1;
        const u32 MANY = ~0u;
        for (u32 i = 0, block = 1; i < body.size(); i++) {
            block += blockOf[i];
            eachRegister(body[i], [&](u32 r, bool written) {
                home[r] = home[r] == block || (!home[r] && written) ? block : MANY;
                last[r] = i, reads[r] += !written;
            });
        }
        slotOf.resize(function->registers);
        std::vector<u32> spare;
        for (u32 i = 0; i < body.size(); i++) {
            eachRegister(body[i], [&](u32 r, bool) {
                if (slotOf[r] || !reads[r])
                    return;
                if (home[r] == MANY || spare.empty())
                    slotOf[r] = slots++;
                else
                    slotOf[r] = spare.back(), spare.pop_back();
            });
            eachRegister(body[i], [&](u32 r, bool) {
                if (reads[r] && home[r] != MANY && last[r] == i)
                    spare.push_back(slotOf[r]), home[r] = MANY;
            });
        }
    }
};

void copyLocal(Warp &w, const Instr &in, Mask m)
{
    eachLane(m, [&](int l) {
        u8 *local = w.local + size_t(l) * w.localBytes;
        memcpy(local + in.op[0], local + in.op[1], in.op[2]);
    });
}

class Linker : Decoder
{
  public:
    explicit Linker(Program &p) : program(p)
    {
    }

    Kernel link(const Function &entry)
    {
        kernel.function = &entry, kernel.target = program.target;
        visit(entry);
        layOutParameters(entry);
        layOutFrames();
        layOutShared();
        for (Frame *f : calleesFirst)
            decodeFunction(*f);
        kernel.entry = calleesFirst.back()->start;
        return std::move(kernel);
    }

  private:
    Program &program;
    Kernel kernel;
    std::map<const Function *, Frame> frames;
    std::vector<Frame *> calleesFirst;
    std::vector<Variable *> shared;
    std::map<u64, u32> constants;
    Frame *frame;

    const Function *functionNamed(Text name)
    {
        for (const Function &f : program.functions)
            if (f.name == name && !f.entry)
                return &f;
        return nullptr;
    }

    // Null for an indirect call.
    const Function *callee(const Statement &s)
    {
        statement = &s;
        for (const Operand &o : s.operands) {
            if (o.kind == Operand::Register)
                return nullptr;
            if (const Function *f = o.kind == Operand::Name ? functionNamed(o.name) : nullptr)
                return f;
        }
        reject("call of an undeclared function");
    }

    Frame *visit(const Function &f)
    {
        auto [found, fresh] = frames.try_emplace(&f, Frame{&f});
        Frame &frame = found->second;
        if (!fresh)
            return frame.visiting ? reject("recursion is not supported"), nullptr : &frame;
        for (const Statement &s : f.body) {
            if (mnemonic(s) == "call")
                if (const Function *g = callee(s); g && g->defined)
                    frame.callees.push_back(visit(*g));
            for (const Operand &operand : s.operands)
                eachScalar(operand, [&](const Operand &o) {
                    if (o.variable && o.variable->space == Space::Shared &&
                        !std::count(shared.begin(), shared.end(), o.variable))
                        shared.push_back(o.variable);
                });
        }
        frame.visiting = false;
        frame.assignSlots();
        calleesFirst.push_back(&frame);
        return &frame;
    }

    void limit(const char *what, u64 bytes, u64 most)
    {
        Text name = kernel.function->name;
        if (bytes > most)
            fail(CUDA_ERROR_INVALID_PTX, "%.*s uses %lu bytes of %s; the limit is %lu",
                 int(name.size()), name.data(), bytes, what, most);
    }

    static u64 place(Variable &v, u64 &end)
    {
        v.address = roundUp(end, v.align);
        end = v.address + v.size;
        return v.address;
    }

    void layOutParameters(const Function &entry)
    {
        u64 end = 0;
        for (Variable *p : entry.parameters)
            kernel.parameterOffsets.push_back(place(*p, end));
        limit("parameters", end, program.version >= 81 ? 32764 : 4096);
        kernel.parameterAddress = memory.allocate(Allocation::ReadOnly, end, &program).address;
        for (Variable *p : entry.parameters)
            p->address += kernel.parameterAddress;
    }

    void layOutFrames()
    {
        for (size_t i = calleesFirst.size(); i--;) {
            Frame &f = *calleesFirst[i];
            u64 end = f.firstLocal;
            for (Variable *v : f.function->locals)
                place(*v, end);
            limit("local memory", end, 512 << 10);
            for (Frame *g : f.callees) {
                g->firstLocal = std::max(g->firstLocal, end);
                g->firstSlot = std::max(g->firstSlot, f.firstSlot + f.slots);
            }
            kernel.localBytes = std::max<u32>(kernel.localBytes, roundUp(end, 16));
            kernel.slots = std::max(kernel.slots, f.firstSlot + f.slots);
        }
    }

    void layOutShared()
    {
        u64 end = 0, dynamicAlign = 16;
        kernel.shared.push_back({"dynamic memory"});
        for (Variable *v : shared) {
            if (v->external) {
                dynamicAlign = std::max(dynamicAlign, v->align);
                continue;
            }
            kernel.shared.push_back({v->name, u32(place(*v, end)), u32(v->size)});
            v->address |= kernel.shared.size() << SHARED_SHIFT;
        }
        limit("static shared memory", end, 48 << 10);
        kernel.staticShared = end;
        kernel.maxDynamicShared = (48 << 10) - end;
        kernel.shared[0].offset = roundUp(end, dynamicAlign);
        for (Variable *v : shared)
            if (v->external)
                v->address = 1 << SHARED_SHIFT | kernel.shared[0].offset;
    }

    u32 slot(u32 reg) override
    {
        return frame->slotOf[reg] ? frame->firstSlot + frame->slotOf[reg] : u32(SINK);
    }

    u64 symbol(Variable &v) override
    {
        return v.space == Space::Global || v.space == Space::Const ? addressOf(program, v)
                                                                   : v.address;
    }

    u32 constant(u64 value) override
    {
        auto [found, fresh] = constants.try_emplace(value, constants.size());
        if (fresh)
            kernel.constants.insert(kernel.constants.end(), 32, value);
        return CONSTANT | found->second;
    }

    u32 special(Text name) override
    {
        static constexpr Text names[FIRST_FREE_SLOT - TID] = {"%tid.x",       "%tid.y",
                                                              "%tid.z",       "%ntid.x",
                                                              "%ntid.y",      "%ntid.z",
                                                              "%ctaid.x",     "%ctaid.y",
                                                              "%ctaid.z",     "%nctaid.x",
                                                              "%nctaid.y",    "%nctaid.z",
                                                              "%laneid",      "%warpid",
                                                              "%smid",        "%nsmid",
                                                              "%lanemask_eq", "%lanemask_lt",
                                                              "%lanemask_le", "%lanemask_gt",
                                                              "%lanemask_ge", "%dynamic_smem_size",
                                                              "%envreg1",     "%envreg2"};
        if (name == "WARP_SZ")
            return constant(32);
        // cooperative_groups computes this address under -G; using it faults.
        if (name == "%reserved_smem_offset_1")
            return constant(0);
        if (name == "%clock" || name == "%clock64" || name == "%globaltimer") {
            Instr read;
            read.run = [](Warp &w, const Instr &, Mask m) {
                u64 now = seconds() * 1e9;
                w.note(now);
                eachLane(m, [&](int l) { w.reg(SCRATCH)[l] = now; });
            };
            emit(read);
            return SCRATCH;
        }
        u32 slot = TID + (std::find(std::begin(names), std::end(names), name) - names);
        if (slot == FIRST_FREE_SLOT && functionNamed(name))
            return constant(POISON);
        if (slot == FIRST_FREE_SLOT)
            reject("unknown or unsupported name " + std::string(name));
        kernel.specials |= 1ull << slot;
        return slot;
    }

    void emit(const Instr &extra) override
    {
        Instr &added = kernel.code.emplace_back(extra);
        added.source = statement;
        if (statement->guard >= 0)
            added.guard = slot(statement->guard), added.guardNegated = statement->guardNegated;
    }

    const Variable &argument(const Operand &o)
    {
        if (!o.variable || o.variable->space != Space::Local)
            reject("a call argument is not a .param variable");
        return *o.variable;
    }

    Instr copy(const Variable &to, const Variable &from)
    {
        if (to.size != from.size)
            reject("a call argument has the wrong size");
        Instr move;
        move.run = copyLocal, move.op[0] = to.address, move.op[1] = from.address,
        move.op[2] = to.size;
        return move;
    }

    void decodeCall()
    {
        // libcu++ under -G has indirect calls on paths that never run, so they fail only when
        // reached.
        if (!callee(*statement)) {
            used = statement->operands.size();
            in.run = [](Warp &, const Instr &, Mask) {
                fail(CUDA_ERROR_ILLEGAL_INSTRUCTION, "indirect calls are not supported");
            };
            return;
        }
        const Function &f = *callee(*statement);
        std::vector<Operand> results, arguments;
        if (const Operand &first = next(); first.kind == Operand::List)
            results = first.items, next();
        if (operandsLeft())
            arguments = next().items;
        if (results.size() > 1 || results.size() != f.results.size() ||
            arguments.size() != f.parameters.size())
            reject("wrong number of arguments");
        if (!f.defined) {
            if (!(in.run = builtin(f.name, arguments.size())))
                reject("call of an undefined function");
            if (!results.empty())
                in.op[0] = argument(results[0]).address;
            for (size_t i = 0; i < arguments.size(); i++)
                in.op[i + 1] = argument(arguments[i]).address;
            return;
        }
        for (size_t i = 0; i < arguments.size(); i++)
            emit(copy(*f.parameters[i], argument(arguments[i])));
        in.kind = Instr::Call, in.target = frames[&f].start, in.op[0] = frames[&f].firstSlot;
        if (!results.empty())
            emit(in), in = copy(argument(results[0]), *f.results[0]);
    }

    bool decodeControl()
    {
        if (name == "bra") {
            const Operand &label = next();
            if (label.kind != Operand::Label)
                reject("unknown label");
            in.kind = Instr::Branch, in.target = label.value;
        } else if (name == "call") {
            decodeCall();
        } else if (name == "ret" || name == "exit") {
            in.kind = name == "exit" || function->entry ? Instr::Exit : Instr::Return;
            in.op[0] = frame->firstSlot;
        } else if (name == "trap" || name == "brkpt") {
            in.run = [](Warp &, const Instr &, Mask) { fail(CUDA_ERROR_LAUNCH_FAILED, "trap"); };
        } else {
            return false;
        }
        take("uni");
        return true;
    }

    void decodeStatement(const Statement &s)
    {
        statement = &s, in = {}, used = 0, name = mnemonic(s);
        modifiers.clear();
        for (Text rest = s.opcode.substr(name.size()); !rest.empty();
             rest.remove_prefix(modifiers.back().size() + 1))
            modifiers.push_back(rest.substr(1, rest.find('.', 1) - 1));
        if (!(decodeControl() || decodeMemory(*this) || decodeWarp(*this) || decodeConvert(*this) ||
              decodeFloat(*this) || decodeInteger(*this)))
            reject("unsupported instruction");
        if (!modifiers.empty())
            reject("unsupported modifier ." + std::string(modifiers[0]));
        if (operandsLeft())
            reject("too many operands");
        emit(in);
    }

    void decodeFunction(Frame &f)
    {
        frame = &f, function = f.function;
        f.start = kernel.code.size();
        std::vector<u32> starts;
        for (const Statement &s : function->body) {
            starts.push_back(kernel.code.size());
            decodeStatement(s);
        }
        for (size_t pc = f.start; pc < kernel.code.size(); pc++)
            if (Instr &i = kernel.code[pc]; i.kind == Instr::Branch)
                i.target = starts[i.target];
    }
};

} // namespace

Kernel link(Program &program, const Function &entry)
{
    return Linker(program).link(entry);
}

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <unordered_map>

#include "ptx.h"

Type typeNamed(Text name)
{
    static constexpr Text names[] = {
        "b8",  "b16", "b32", "b64",  "u8",  "u16",  "u32",   "u64",    "s8",     "s16",    "s32",
        "s64", "f32", "f64", "tf32", "f16", "bf16", "f16x2", "bf16x2", "e4m3x2", "e5m2x2", "pred"};
    return Type(std::find(names, names + NoType, name) - names);
}

namespace
{

bool isDigit(char c)
{
    return c >= '0' && c <= '9';
}
bool isWord(char c)
{
    return isDigit(c) || ((c | 32) >= 'a' && (c | 32) <= 'z') || c == '_' || c == '$' || c == '%';
}

class Parser
{
  public:
    explicit Parser(Program &p) : program(p), at(p.source.c_str()), scopes(1)
    {
        next();
    }

    void module()
    {
        if (token != ".version")
            error("not PTX: it must start with .version");
        while (!token.empty()) {
            bool external = false;
            while (token == ".visible" || token == ".weak" || token == ".common" ||
                   token == ".extern")
                external |= next() == ".extern";
            if (accept(".version"))
                program.version = std::lround(atof(std::string(next()).c_str()) * 10);
            else if (accept(".target"))
                target();
            else if (accept(".address_size"))
                expect("64");
            else if (token == ".file")
                skipLine();
            else if (accept(".pragma"))
                skipPast(";");
            else if (accept(".section"))
                skipPast("}");
            else if (token == ".entry" || token == ".func")
                function();
            else if (accept(".global"))
                variables(Space::Global, external);
            else if (accept(".const"))
                variables(Space::Const, external);
            else if (accept(".shared"))
                variables(Space::Shared, external);
            else
                error("unsupported directive");
        }
    }

  private:
    // A variable, a register, or (count > 0) a family of registers such as %r<9>.
    struct Meaning {
        Variable *variable;
        u32 first = 0, count = 0;
        bool predicate = false;
        Operand reg(u64 index) const
        {
            return {Operand::Register, false, first + index, nullptr, {}, {}, predicate};
        }
    };
    struct Scope {
        size_t parent = 0;
        std::unordered_map<Text, Meaning> names, families, labels;
    };

    Program &program;
    const char *at;
    Text token;
    u32 line = 1;
    std::vector<Scope> scopes;
    size_t scope = 0;
    Function *current = nullptr;
    std::unordered_map<Text, Meaning> functions;

    [[noreturn]] void error(const char *what)
    {
        fail(CUDA_ERROR_INVALID_PTX, "PTX line %u at '%.*s': %s", line,
             int(std::min<size_t>(token.size(), 80)), token.data(), what);
    }

    void skipBlanks()
    {
        for (bool comment = false; *at; at++) {
            if (*at == '\n')
                line++;
            else if (comment)
                at += !(comment = !(at[0] == '*' && at[1] == '/'));
            else if (at[0] == '/' && at[1] == '*')
                comment = true, at++;
            else if (at[0] == '/' && at[1] == '/')
                at += strcspn(at, "\n") - 1;
            else if (u8(*at) > ' ')
                break;
        }
    }

    // Returns the current token and reads the next. Opcodes keep their dots; directives split at
    // them.
    Text next()
    {
        Text previous = token;
        skipBlanks();
        const char *start = at;
        if (*at == '"') {
            at += 1 + strcspn(at + 1, "\"\n");
            at += *at == '"';
        } else if (*at == '.') {
            for (at++; isWord(*at);)
                at++;
        } else if (isWord(*at)) {
            auto exponentSign = [&] {
                return (*at == '-' || *at == '+') && (at[-1] | 32) == 'e' && isDigit(*start) &&
                       !strchr("xXfFdD", start[1]);
            };
            while (isWord(*at) || *at == '.' || (at[0] == ':' && at[1] == ':') || exponentSign())
                at += *at == ':' ? 2 : 1;
        } else if (*at) {
            at++;
        }
        token = Text(start, at - start);
        return previous;
    }

    bool accept(Text what)
    {
        return token == what && (next(), true);
    }
    void expect(const char *what)
    {
        if (!accept(what))
            error(format("expected '%s'", what).c_str());
    }
    void skipLine()
    {
        at += strcspn(at, "\n");
        next();
    }
    void skipPast(const char *what)
    {
        while (!token.empty() && token != what)
            next();
        expect(what);
    }
    bool atNumber()
    {
        return !token.empty() && (isDigit(token[0]) || token[0] == '-');
    }

    Text identifier()
    {
        if (token.empty() || !isWord(token[0]) || isDigit(token[0]))
            error("expected a name");
        return next();
    }

    Operand literal()
    {
        bool minus = accept("-");
        if (!atNumber())
            error("expected a number");
        Operand o{Operand::Integer};
        char *end;
        char prefix = token.size() > 2 && token[0] == '0' ? token[1] | 32 : 0;
        if (prefix == 'f' || prefix == 'd') {
            o.kind = prefix == 'f' ? Operand::Float : Operand::Double;
            o.value = strtoull(token.data() + 2, &end, 16);
        } else if (prefix != 'x' && token.find_first_of(".eE") != Text::npos) {
            o.kind = Operand::Double;
            double value = strtod(token.data(), &end);
            memcpy(&o.value, &value, 8);
        } else {
            o.value = prefix == 'b' ? strtoull(token.data() + 2, &end, 2)
                                    : strtoull(token.data(), &end, 0);
            end += *end == 'U';
        }
        if (end != token.data() + token.size())
            error("malformed number");
        next();
        if (minus)
            o.value = o.kind == Operand::Integer
                          ? -o.value
                          : o.value ^ 1ull << (o.kind == Operand::Float ? 31 : 63);
        return o;
    }

    u64 integer()
    {
        Operand o = literal();
        if (o.kind != Operand::Integer)
            error("expected an integer");
        return o.value;
    }

    u64 count(u64 most)
    {
        u64 n = integer();
        if (n > most)
            error("number out of range");
        return n;
    }

    u64 offset()
    {
        u64 sum = 0;
        while (accept("+") || token == "-")
            sum += integer();
        return sum;
    }

    void target()
    {
        do {
            if (token.substr(0, 3) == "sm_") {
                program.target = atoi(token.data() + 3);
                program.targetSuffix = isDigit(token.back()) ? 0 : token.back();
            }
            next();
        } while (accept(","));
    }

    Operand lookup(Text name)
    {
        size_t stem = name.find_last_not_of("0123456789") + 1;
        for (size_t s = scope;; s = scopes[s].parent) {
            if (auto found = scopes[s].names.find(name); found != scopes[s].names.end()) {
                const Meaning &m = found->second;
                return m.variable ? Operand{Operand::Symbol, false, 0, m.variable, name} : m.reg(0);
            }
            if (auto found = scopes[s].families.find(name.substr(0, stem));
                found != scopes[s].families.end() && stem < name.size()) {
                u64 index = strtoull(name.data() + stem, nullptr, 10);
                if (index < found->second.count)
                    return found->second.reg(index);
            }
            if (s == 0)
                return {name == "_" ? Operand::Sink : Operand::Name, false, scope, nullptr, name};
        }
    }

    void initializer(Variable &v, Type type)
    {
        int depth = 0;
        do {
            while (accept("{"))
                depth++;
            u64 bits = 0;
            u32 skip = 0;
            bool masked = false;
            if (atNumber()) {
                Operand o = literal();
                bits = o.value;
                if (type == F32 && o.kind == Operand::Double) {
                    double wide;
                    memcpy(&wide, &bits, 8);
                    float narrow = wide;
                    memcpy(&bits, &narrow, 4);
                } else if ((type == F32 || type == F64) && o.kind == Operand::Integer && bits) {
                    error("integer initializer for a float");
                }
                if ((masked = bits && accept("(")))
                    skip = __builtin_ctzll(bits) / 8;
            }
            if (masked || (token != "," && token != "}" && token != ";")) {
                bool generic = accept("generic");
                if (generic)
                    expect("(");
                Operand target = lookup(identifier());
                if (generic)
                    expect(")");
                // Function addresses stay zero: only indirect calls, which fail, could use them.
                u64 addend = offset();
                if (target.variable)
                    v.pointers.push_back(
                        {v.initial.size(), addend, target.variable, skip, sizeOf(type)});
                else if (!functions.count(target.name))
                    error("unknown name in an initializer");
                if (masked)
                    expect(")");
            }
            for (u32 i = 0; i < sizeOf(type); i++)
                v.initial.push_back(bits >> 8 * i);
            while (depth && accept("}"))
                depth--;
        } while (depth && accept(","));
        if (depth)
            error("expected '}'");
        if (!v.size)
            v.size = v.initial.size();
        if (v.initial.size() > v.size)
            error("too many initializers");
    }

    Variable *variable(Space space, bool external)
    {
        Variable &v = program.variables.emplace_back();
        v.space = space, v.external = external;
        Type type = NoType;
        u64 elements = 1, align = 0;
        for (bool pointer = false; !token.empty() && token[0] == '.';) {
            if (accept(".align"))
                (pointer ? v.align : align) = count(1 << 16);
            else if (token == ".v2" || token == ".v4")
                elements = next()[2] - '0';
            else if (accept(".ptr"))
                pointer = true;
            else if (pointer || (type = typeNamed(token.substr(1))) != NoType)
                next();
            else
                error("unsupported variable attribute");
        }
        if (type == NoType)
            error("expected a type");
        v.size = elements * sizeOf(type);
        v.align = align ? align : v.size;
        v.name = identifier();
        for (; accept("["); expect("]"))
            if ((v.size *= token == "]" ? 0 : count(1u << 31)) >> 32)
                error("variable too large");
        scopes[scope].names[v.name] = {&v};
        if (accept("="))
            initializer(v, type);
        if (space == Space::Local)
            current->locals.push_back(&v);
        return &v;
    }

    void variables(Space space, bool external)
    {
        variable(space, external);
        expect(";");
    }

    void registers()
    {
        if (token.empty() || typeNamed(token.substr(1)) == NoType)
            error("unsupported register type");
        bool predicate = next() == ".pred";
        do {
            Text name = identifier();
            u32 n = 1;
            if (accept("<")) {
                scopes[scope].families[name] = {nullptr, current->registers, n = count(1 << 22),
                                                predicate};
                expect(">");
            } else {
                scopes[scope].names[name] = {nullptr, current->registers, 0, predicate};
            }
            current->registers += n;
        } while (accept(","));
        expect(";");
    }

    Operand list(const char *close)
    {
        Operand o{Operand::List};
        if (token != close)
            do
                o.items.push_back(scalar());
            while (accept(","));
        expect(close);
        return o;
    }

    Operand scalar()
    {
        if (atNumber())
            return literal();
        bool negated = accept("!");
        Operand o = lookup(identifier());
        o.negated = negated;
        if (o.kind == Operand::Symbol)
            o.value = offset();
        return o;
    }

    Operand operand()
    {
        if (accept("{"))
            return list("}");
        if (accept("("))
            return list(")");
        if (accept("[")) {
            Operand o{Operand::Address};
            o.items.push_back(scalar());
            o.value = offset();
            expect("]");
            return o;
        }
        Operand first = scalar();
        if (!accept("|"))
            return first;
        return {Operand::List, false, 0, nullptr, {}, {first, scalar()}};
    }

    void statement()
    {
        Statement s;
        const char *start = token.data();
        s.line = line;
        if (accept("@")) {
            Operand guard = scalar();
            if (guard.kind != Operand::Register)
                error("the guard is not a register");
            s.guard = guard.value, s.guardNegated = guard.negated;
        }
        s.opcode = identifier();
        if (accept(":")) {
            scopes[scope].labels[s.opcode].first = current->body.size();
            return;
        }
        if (token != ";")
            do
                s.operands.push_back(operand());
            while (accept(","));
        s.text = Text(start, token.data() - start);
        expect(";");
        current->body.push_back(std::move(s));
    }

    void openScope()
    {
        scopes.emplace_back().parent = scope;
        scope = scopes.size() - 1;
    }

    // An unresolved Name remembers its scope in `value`.
    void resolveLabel(Operand &o)
    {
        for (size_t s = o.value; s; s = scopes[s].parent)
            if (auto found = scopes[s].labels.find(o.name); found != scopes[s].labels.end()) {
                o.kind = Operand::Label, o.value = found->second.first;
                return;
            }
    }

    void body()
    {
        while (scope) {
            if (accept("{"))
                openScope();
            else if (accept("}"))
                scope = scopes[scope].parent;
            else if (accept(".reg"))
                registers();
            else if (accept(".local") || accept(".param"))
                variables(Space::Local, false);
            else if (accept(".shared"))
                variables(Space::Shared, false);
            else if (accept(".pragma") || accept(".callprototype"))
                skipPast(";");
            else if (token == ".loc")
                skipLine();
            else if (!token.empty() && token[0] == '.')
                error("unsupported directive");
            else
                statement();
        }
        current->body.push_back({"ret", "ret", line});
        current->defined = true;
        for (Statement &s : current->body)
            for (Operand &o : s.operands)
                if (o.kind == Operand::Name)
                    resolveLabel(o);
    }

    std::vector<Variable *> parameters()
    {
        std::vector<Variable *> all;
        if (!accept("(") || accept(")"))
            return all;
        do {
            expect(".param");
            all.push_back(variable(current->entry ? Space::Param : Space::Local, false));
        } while (accept(","));
        expect(")");
        return all;
    }

    void function()
    {
        Function f;
        current = &f;
        openScope();
        f.entry = next() == ".entry";
        f.results = parameters();
        f.name = identifier();
        f.parameters = parameters();
        for (;;) {
            if (token == ".maxntid" || token == ".reqntid") {
                bool required = next() == ".reqntid";
                u32 extent[3] = {1, 1, 1}, axis = 0;
                do
                    extent[axis++] = count(1024);
                while (axis < 3 && accept(","));
                f.maxThreads = std::clamp(extent[0] * extent[1] * extent[2], 1u, 1024u),
                f.boundedThreads = true;
                if (required)
                    std::copy(extent, extent + 3, f.requiredBlock);
            } else if (accept(".maxnreg"))
                f.maxRegisters = std::max<u64>(count(255), 1);
            else if (accept(".minnctapersm"))
                integer();
            else if (accept(".pragma"))
                skipPast(";");
            else if (!accept(".noreturn"))
                break;
        }
        if (!accept(";"))
            expect("{"), body();
        scopes.resize(1), scope = 0, current = nullptr;
        auto [known, fresh] =
            functions.try_emplace(f.name, Meaning{nullptr, u32(program.functions.size())});
        if (fresh)
            program.functions.push_back(std::move(f));
        else if (f.defined)
            program.functions[known->second.first] = std::move(f);
    }
};

} // namespace

void parse(Program &program)
{
    Parser(program).module();
}

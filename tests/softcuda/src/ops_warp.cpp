// Barriers, warp collectives and tensor-core instructions. The scheduler gathers the lanes first.
#include "decoder.h"

namespace
{

enum Shuffle { Up, Down, Butterfly, Index };

// op[3] is the lane or distance, op[4] the segment mask and clamp, op[5] the in-range result.
void shuffle(Warp &w, const Instr &in, Mask m)
{
    u64 *to = w.reg(in.op[0]), *inRange = w.reg(in.op[5]);
    const u64 *pb = w.reg(in.op[3]), *pc = w.reg(in.op[4]);
    eachLane(m, [&](int l) {
        int b = pb[l] & 31, segment = pc[l] >> 8 & 31,
            bound = (l & segment) | (pc[l] & 31 & ~segment);
        int from = in.mode == Up          ? l - b
                   : in.mode == Down      ? l + b
                   : in.mode == Butterfly ? l ^ b
                                          : (l & segment) | (b & ~segment);
        bool valid = in.mode == Up ? from >= bound : from <= bound;
        if (!valid)
            from = l;
        to[l] = (w.members[l] & w.alive) >> from & 1 ? w.offered[from] : POISON;
        inRange[l] = valid;
    });
}

enum Gather { All, Any, Uniform, Ballot, MatchAny, MatchAll, Add, Min, Max, And, Or, Xor };

u64 gather(const Warp &w, const Instr &in, int lane)
{
    Mask members = w.members[lane] & w.alive, chosen = 0;
    if (in.mode <= MatchAll) {
        u64 wanted = in.mode <= Ballot ? 1 : w.offered[lane],
            significant = in.mode <= Ballot ? 1 : extend(~0ull, in.type);
        eachLane(members,
                 [&](int l) { chosen |= Mask(!((w.offered[l] ^ wanted) & significant)) << l; });
        switch (in.mode) {
        case All:
            return chosen == members;
        case Any:
            return chosen != 0;
        case Uniform:
            return chosen == members || !chosen;
        case MatchAll:
            return chosen == members ? members : 0;
        default:
            return chosen;
        }
    }
    i64 total = extend(w.offered[lane], in.type);
    eachLane(members & ~(1u << lane), [&](int l) {
        i64 x = extend(w.offered[l], in.type);
        const i64 results[] = {
            total + x, x < total ? x : total, x > total ? x : total, total & x, total | x,
            total ^ x};
        total = results[in.mode - Add];
    });
    return total;
}

void gatherLanes(Warp &w, const Instr &in, Mask m)
{
    eachLane(m, [&](int l) {
        u64 result = w.reg(in.op[0])[l] = gather(w, in, l);
        w.reg(in.op[5])[l] = result != 0;
    });
}

void decodeCollective(Decoder &d)
{
    Instr &in = d.in;
    d.needOne({"sync"});
    in.kind = Instr::Collective, in.type = d.takeType(), in.run = gatherLanes;
    const Operand &result = d.next();
    bool twoResults = result.items.size() == 2;
    in.op[0] = d.destination(twoResults ? result.items[0] : result);
    if (twoResults)
        in.op[5] = d.destination(result.items[1]);
    d.sources(1, 1, in.type);
    if (d.name == "shfl") {
        in.mode = d.needOne({"up", "down", "bfly", "idx"}), in.run = shuffle;
        d.sources(3, 1, U32), d.sources(4, 1, U32);
    } else if (d.name == "vote") {
        in.mode = d.needOne({"all", "any", "uni", "ballot"});
    } else if (!isInteger(in.type)) {
        d.reject("unsupported type");
    } else {
        in.mode = d.name == "match" ? MatchAny + d.needOne({"any", "all"})
                                    : Add + d.needOne({"add", "min", "max", "and", "or", "xor"});
    }
    d.sources(2, 1, U32);
}

void decodeBarrier(Decoder &d)
{
    Instr &in = d.in;
    if (d.take("warp")) {
        d.needOne({"sync"}), d.sources(2, 1, U32);
        in.kind = Instr::Collective, in.run = [](Warp &, const Instr &, Mask) {};
        return;
    }
    in.kind = Instr::Barrier;
    d.take("cta");
    if (d.take("aligned") || d.name == "bar")
        in.flags |= Instr::Converged;
    bool reduces = d.take("red");
    in.mode =
        reduces ? CountVotes + d.needOne({"popc", "and", "or"}) : d.needOne({"sync", "arrive"});
    if (reduces)
        d.takeType(), d.destinations(0, 1);
    d.sources(1, 1, U32);
    in.op[2] = d.operandsLeft() > reduces ? d.source(d.next(), U32) : d.constant(0);
    if (reduces)
        d.sources(3, 1, Pred);
}

// Lanes 8i..8i+7 give the rows of matrix i. Lane l holds elements 2(l%4) and 2(l%4)+1 of row l/4,
// or of that column.
template <bool STORE> void moveMatrices(Warp &w, const Instr &in, Mask)
{
    std::vector<u8 *> rows(8 * in.count);
    for (int l = 0; l < 8 * in.count; l++) {
        Space space = in.space;
        rows[l] = w.locate(space, w.reg(in.op[0])[l] + in.offset, 16, STORE, l);
        if (space != Space::Shared)
            w.faultLane = l,
            fail(CUDA_ERROR_INVALID_ADDRESS_SPACE, "a matrix row is not in shared memory");
    }
    w.account(Space::Shared, 16, STORE, 8 * in.count);
    for (int i = 0; i < in.count; i++)
        for (int l = 0; l < 32; l++)
            for (int half = 0; half < 2; half++) {
                int across = l % 4 * 2 + half;
                u8 *element = in.flags & Instr::Transposed ? rows[8 * i + across] + l / 4 * 2
                                                           : rows[8 * i + l / 4] + across * 2;
                u8 *held = reinterpret_cast<u8 *>(w.reg(in.op[1 + i]) + l) + 2 * half;
                STORE ? memcpy(element, held, 2) : memcpy(held, element, 2);
            }
}

void decodeMatrixMove(Decoder &d, bool stores)
{
    Instr &in = d.in;
    d.needOne({"m8n8"}), d.needOne({"b16"}), d.takeFlag("trans", Instr::Transposed);
    if (d.takeOne({"shared", "shared::cta"}) >= 0)
        in.space = Space::Shared;
    in.count = 1 << d.needOne({"x1", "x2", "x4"});
    if (stores)
        in.offset = d.address(0), d.sources(1, in.count, B32);
    else
        d.destinations(1, in.count), in.offset = d.address(0);
    in.run = stores ? moveMatrices<true> : moveMatrices<false>;
}

// D = A B + C with D at op[0], A at op[4], B at op[8] and C at op[10]; `count` is k.
// Fragments follow "Matrix Fragments for mma.m16n8k16 / m16n8k8" of the PTX ISA.
void multiplyMatrices(Warp &w, const Instr &in, Mask)
{
    const int k = in.count, perRegister = in.from == TF32 ? 1 : 2, span = 4 * perRegister;
    double a[16][16], b[16][8], c[16][8];
    for (int l = 0; l < 32; l++) {
        int group = l / 4, thread = l % 4;
        for (int e = 0; e < perRegister; e++) {
            auto element = [&](int op) { return toDouble(w.reg(in.op[op])[l] >> 16 * e, in.from); };
            for (int r = 0; r < k / span; r++) {
                int inner = r * span + thread * perRegister + e;
                a[group][inner] = element(4 + 2 * r);
                a[group + 8][inner] = element(5 + 2 * r);
                b[inner][group] = element(8 + r);
            }
        }
        for (int i = 0; i < 4; i++) {
            u64 word = in.type == F32 ? w.reg(in.op[10 + i])[l]
                                      : w.reg(in.op[10 + i / 2])[l] >> i % 2 * 16;
            c[group + i / 2 * 8][thread * 2 + i % 2] =
                in.type == F32 ? as<float>(word) : toDouble(word, F16);
        }
    }
    for (int row = 0; row < 16; row++)
        for (int i = 0; i < k; i++)
            for (int column = 0; column < 8; column++)
                c[row][column] += a[row][i] * b[i][column];
    for (int l = 0; l < 32; l++)
        for (int r = 0; r < 2; r++) {
            const double *pair = &c[l / 4 + 8 * r][l % 4 * 2];
            if (in.type == F32)
                w.reg(in.op[2 * r])[l] = bits(float(pair[0])),
                                w.reg(in.op[2 * r + 1])[l] = bits(float(pair[1]));
            else
                w.reg(in.op[r])[l] = fromDouble(pair[0], F16) | fromDouble(pair[1], F16) << 16;
        }
}

void decodeMultiply(Decoder &d)
{
    Instr &in = d.in;
    in.count = 8 << d.needOne({"m16n8k8", "m16n8k16"});
    d.needOne({"row"}), d.needOne({"col"});
    in.type = d.takeType(), in.from = d.takeType();
    bool known = in.from == F16
                     ? in.type == F32 || in.type == F16
                     : in.type == F32 && (in.from == BF16 || (in.from == TF32 && in.count == 8));
    if (!known || d.takeType() != in.from || d.takeType() != in.type)
        d.reject("unsupported types");
    int registersOfB = in.count * sizeOf(in.from) / 16, registersOfC = in.type == F32 ? 4 : 2;
    d.destinations(0, registersOfC);
    d.sources(4, 2 * registersOfB, B32), d.sources(8, registersOfB, B32),
        d.sources(10, registersOfC, in.type);
    in.run = multiplyMatrices;
}

} // namespace

bool decodeWarp(Decoder &d)
{
    Text name = d.name;
    if (name == "bar" || name == "barrier") {
        decodeBarrier(d);
    } else if (name == "shfl" || name == "vote" || name == "match" || name == "redux") {
        decodeCollective(d);
    } else if (name == "activemask") {
        d.takeType(), d.operands({});
        d.in.run = [](Warp &w, const Instr &in, Mask m) {
            eachLane(m, [&](int l) { w.reg(in.op[0])[l] = m; });
        };
    } else if (name == "ldmatrix" || name == "stmatrix" || name == "mma") {
        d.needOne({"sync"}), d.needOne({"aligned"});
        d.in.kind = Instr::Aligned;
        name == "mma" ? decodeMultiply(d) : decodeMatrixMove(d, name == "stmatrix");
    } else {
        return false;
    }
    return true;
}

#include "sim/emit.h"

enum { VECTOR_BYTES = 64 };

int fsh_emit(FshCompiler *compiler, FshInstruction instruction)
{
    if (!instruction.point)
        instruction.point = compiler->point;
    FSH_PUSH(compiler->arena, compiler->code->body, instruction);
    return compiler->code->body.count - 1;
}

void fsh_aim_here(FshCompiler *compiler, int jump)
{
    compiler->code->body.items[jump].target = compiler->code->body.count;
}

int64_t fsh_register_bytes(const FshCompiler *compiler, FshDType dtype, bool is_varying)
{
    return (int64_t)fsh_slot_bytes(dtype) * (is_varying ? compiler->code->lane_count : 1);
}

static int64_t align_up(int64_t bytes, bool is_varying)
{
    int64_t unit = is_varying ? VECTOR_BYTES : 8;
    return (bytes + unit - 1) / unit * unit;
}

FshRegister fsh_stack_registers(FshCompiler *compiler, FshDType dtype, bool is_varying, int count)
{
    FshCode *code = compiler->code;
    is_varying = is_varying && code->lane_count > 1;
    int64_t offset = align_up(compiler->stack_top, is_varying);
    compiler->stack_top = offset + fsh_register_bytes(compiler, dtype, is_varying) * count;
    code->stack_bytes = MAX(code->stack_bytes, compiler->stack_top);
    return (FshRegister){offset, dtype, is_varying, false};
}

FshRegister fsh_lasting_registers(FshCompiler *compiler, FshDType dtype, bool is_varying,
                                  int64_t count)
{
    FshCode *code = compiler->code;
    is_varying = is_varying && code->lane_count > 1;
    /* No machine has this much, so the run will be refused; it must only not overflow. */
    const int64_t too_much = INT64_C(1) << 60;
    int64_t each = fsh_register_bytes(compiler, dtype, is_varying);
    int64_t bytes = MIN(count, too_much / each) * each;
    code->lasting_bytes = align_up(MIN(code->lasting_bytes + bytes, too_much), is_varying);
    return (FshRegister){-code->lasting_bytes, dtype, is_varying, false};
}

FshRegister fsh_nth_register(const FshCompiler *compiler, FshRegister first, int n)
{
    first.offset += n * fsh_register_bytes(compiler, first.dtype, first.is_varying);
    return first;
}

/* The invariant register that `key` describes. It is new if `*is_new`. */
static FshRegister find_invariant(FshCompiler *compiler, const int64_t key[4], FshDType dtype,
                                  bool is_varying, bool *is_new)
{
    g_autoptr(GBytes) bytes = g_bytes_new(key, 4 * sizeof *key);
    FshRegister *found = g_hash_table_lookup(compiler->invariants, bytes);
    *is_new = !found;
    if (!found) {
        found = FSH_NEW(compiler->arena, FshRegister);
        *found = fsh_lasting_registers(compiler, dtype, is_varying, 1);
        found->is_invariant = true;
        g_hash_table_insert(compiler->invariants, g_steal_pointer(&bytes), found);
    }
    FshRegister result = *found;
    result.dtype = dtype;
    return result;
}

FshRegister fsh_emit_constant(FshCompiler *compiler, FshValue value)
{
    bool is_new;
    FshRegister out = find_invariant(compiler, (int64_t[4]){0, value.dtype, value.integer},
                                     value.dtype, false, &is_new);
    if (is_new)
        FSH_PUSH(compiler->arena, compiler->code->constants, (FshConstant){out.offset, value});
    return out;
}

FshRegister fsh_emit_integer(FshCompiler *compiler, FshDType dtype, int64_t value)
{
    return fsh_emit_constant(compiler, (FshValue){.dtype = dtype, .integer = value});
}

static FshInstruction computation(FshLaneLoop loop, const FshRegister *operands, int count)
{
    return (FshInstruction){.opcode = FSH_DO_COMPUTE,
                            .loop = loop,
                            .a = operands[0].offset,
                            .b = operands[MIN(1, count - 1)].offset,
                            .c = operands[count - 1].offset};
}

static FshRegister compute(FshCompiler *compiler, FshLaneLoop loop, FshDType dtype, bool is_varying,
                           const FshRegister *operands, int count)
{
    FshInstruction instruction = computation(loop, operands, count);
    bool is_invariant = true;
    for (int i = 0; i < count; i++)
        is_invariant = is_invariant && operands[i].is_invariant;
    if (!is_invariant) {
        FshRegister out = fsh_stack_registers(compiler, dtype, is_varying, 1);
        instruction.out = out.offset;
        fsh_emit(compiler, instruction);
        return out;
    }
    bool is_new;
    int64_t key[4] = {(int64_t)(intptr_t)loop, instruction.a, instruction.b, instruction.c};
    FshRegister out = find_invariant(compiler, key, dtype, is_varying, &is_new);
    instruction.out = out.offset;
    if (is_new)
        FSH_PUSH(compiler->arena, compiler->code->prologue, instruction);
    return out;
}

FshRegister fsh_emit_varying(FshCompiler *compiler, FshRegister value)
{
    if (value.is_varying || compiler->code->lane_count == 1)
        return value;
    return compute(compiler, fsh_splat_loop(value.dtype), value.dtype, true, &value, 1);
}

static FshLaneLoop pick(FshLaneLoops loops, bool is_varying)
{
    return is_varying ? loops.varying : loops.uniform;
}

FshRegister fsh_emit_cast(FshCompiler *compiler, FshRegister value, FshDType dtype)
{
    while (value.dtype != dtype) {
        FshDType reached;
        FshLaneLoop loop =
            pick(fsh_conversion_loops(value.dtype, dtype, &reached), value.is_varying);
        value = compute(compiler, loop, reached, value.is_varying, &value, 1);
    }
    return value;
}

FshRegister fsh_emit_operator(FshCompiler *compiler, FshOperator op, const FshRegister *operands)
{
    const FshOperatorInfo *info = fsh_operator_info(op);
    FshDType dtype = operands[info->arity - 1].dtype;
    FshLaneLoop division = fsh_uniform_divisor_loop(op);
    if (division && dtype == FSH_I32 && operands[0].is_varying && !operands[1].is_varying)
        return compute(compiler, division, dtype, true, operands, 2);

    bool is_varying = false;
    for (int i = 0; i < info->arity; i++)
        is_varying = is_varying || operands[i].is_varying;
    FshRegister alike[3] = {0};
    for (int i = 0; i < info->arity; i++) {
        g_assert(operands[i].dtype == (op == FSH_OP_WHERE && i == 0 ? FSH_BOOL : dtype));
        alike[i] = is_varying ? fsh_emit_varying(compiler, operands[i]) : operands[i];
    }

    /* Arithmetic on bools can leave 0 and 1, so it yields an integer for the caller to cast. */
    FshDType result = info->typing == FSH_TYPING_TEST                              ? FSH_BOOL
                      : info->typing == FSH_TYPING_ARITHMETIC && dtype == FSH_BOOL ? FSH_I32
                                                                                   : dtype;
    return compute(compiler, pick(fsh_operator_loops(op, dtype), is_varying), result, is_varying,
                   alike, info->arity);
}

FshRegister fsh_emit_binary(FshCompiler *compiler, FshOperator op, FshRegister a, FshRegister b)
{
    return fsh_emit_operator(compiler, op, (FshRegister[]){a, fsh_emit_cast(compiler, b, a.dtype)});
}

void fsh_emit_move(FshCompiler *compiler, FshRegister to, FshRegister from, bool is_masked)
{
    from = fsh_emit_cast(compiler, from, to.dtype);
    FshInstruction move;
    if (to.is_varying && is_masked && compiler->mask_depth > 0) {
        FshRegister operands[] = {
            {.offset = compiler->flags}, fsh_emit_varying(compiler, from), to};
        move = computation(fsh_operator_loops(FSH_OP_WHERE, to.dtype).varying, operands, 3);
    } else if (to.is_varying && !from.is_varying) {
        move = computation(fsh_splat_loop(to.dtype), &from, 1);
    } else {
        g_assert(to.is_varying == from.is_varying);
        if (to.offset == from.offset)
            return;
        move = computation(pick(fsh_copy_loops(to.dtype), to.is_varying), &from, 1);
    }
    move.out = to.offset;
    fsh_emit(compiler, move);
}

static void push_mask(FshCompiler *compiler, FshBranch *branch, FshOpcode opcode, int64_t condition)
{
    branch->jump = fsh_emit(
        compiler, (FshInstruction){.opcode = opcode, .out = branch->flags, .a = condition});
    compiler->flags = branch->flags;
    compiler->mask_depth++;
    compiler->code->mask_depth = MAX(compiler->code->mask_depth, compiler->mask_depth);
}

FshBranch fsh_begin_branch(FshCompiler *compiler, FshRegister condition, bool wanted)
{
    condition = fsh_emit_cast(compiler, condition, FSH_BOOL);
    FshBranch branch = {.is_varying = condition.is_varying, .outer_flags = compiler->flags};
    if (branch.is_varying) {
        branch.flags = fsh_stack_registers(compiler, FSH_BOOL, true, 1).offset;
        push_mask(compiler, &branch, wanted ? FSH_DO_PUSH_IF : FSH_DO_PUSH_UNLESS,
                  condition.offset);
    } else {
        FshOpcode opcode = wanted ? FSH_DO_JUMP_UNLESS : FSH_DO_JUMP_IF;
        branch.jump = fsh_emit(compiler, (FshInstruction){.opcode = opcode, .a = condition.offset});
    }
    return branch;
}

void fsh_switch_branch(FshCompiler *compiler, FshBranch *branch)
{
    if (branch->is_varying) {
        fsh_end_branch(compiler, *branch);
        push_mask(compiler, branch, FSH_DO_PUSH_UNLESS, branch->flags);
    } else {
        int past_otherwise = fsh_emit(compiler, (FshInstruction){.opcode = FSH_DO_JUMP});
        fsh_aim_here(compiler, branch->jump);
        branch->jump = past_otherwise;
    }
}

void fsh_end_branch(FshCompiler *compiler, FshBranch branch)
{
    fsh_aim_here(compiler, branch.jump);
    if (!branch.is_varying)
        return;
    fsh_emit(compiler, (FshInstruction){.opcode = FSH_DO_POP});
    compiler->flags = branch.outer_flags;
    compiler->mask_depth--;
}

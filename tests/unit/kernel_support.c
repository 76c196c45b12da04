#include "kernel_support.h"

#include "base/word.h"
#include "cuda/gpu.h"
#include "cuda/job.h"
#include "lang/syntax.h"
#include "view/fault.h"

FshSketch *fsh_sketch_new(int blocks, int threads)
{
    FshArena *arena = fsh_arena_new();
    FshSketch *sketch = FSH_NEW(arena, FshSketch);
    FshKernelBuilder *builder = fsh_kernel_builder_new(arena);
    FshKernel *kernel = FSH_NEW(arena, FshKernel);
    builder->program->index_dtype = FSH_I32;
    kernel->name = "sketch";
    for (FshParallelType type = FSH_BIDX; type <= FSH_TIDZ; type++) {
        kernel->dims[type] = type == FSH_BIDX ? blocks : type == FSH_TIDX ? threads : 1;
        kernel->dim_formulas[type] = "1";
    }
    FSH_PUSH(arena, builder->program->kernels, kernel);
    *sketch =
        (FshSketch){.arena = arena,
                    .builder = builder,
                    .kernel = kernel,
                    .at = &kernel->body,
                    .thread = fsh_hardware(builder, FSH_EXPR_HARDWARE_INDEX, FSH_TIDX, threads),
                    .block = fsh_hardware(builder, FSH_EXPR_HARDWARE_INDEX, FSH_BIDX, blocks)};
    return sketch;
}

void fsh_sketch_free(FshSketch *sketch)
{
    g_clear_pointer(&sketch->memory, fsh_global_memory_free);
    fsh_arena_free(sketch->arena);
}

FshBuffer *fsh_sketch_buffer(FshSketch *sketch, FshMemory memory, FshBufferRole role,
                             FshDType dtype, int64_t size)
{
    FshKernel *kernel = sketch->kernel;
    const char *name = memory == FSH_LOCAL ? "own" : memory == FSH_SHARED ? "tile" : "data";
    FshBuffer *buffer = fsh_buffer_new(sketch->builder, name, dtype, memory, role, size);
    buffer->alignment = 16;
    if (memory == FSH_LOCAL) {
        fsh_append_declare(sketch->builder, sketch->at, buffer);
    } else if (memory == FSH_SHARED) {
        buffer->offset = kernel->shared_bytes;
        kernel->shared_bytes += size * fsh_dtype_bytes(dtype);
        FSH_PUSH(sketch->arena, kernel->shared, buffer);
    } else {
        FSH_PUSH(sketch->arena, kernel->globals, buffer);
    }
    return buffer;
}

static const FshExpr *translate(FshSketch *sketch, const FshNode *node)
{
    static const char *const symbols[] = {"+", "-", "*", "/", "%", "<", "=="};
    static const FshOperator operators[] = {FSH_OP_ADD,  FSH_OP_SUB, FSH_OP_MUL, FSH_OP_DIV,
                                            FSH_OP_FMOD, FSH_OP_LT,  FSH_OP_EQ};
    if (node->kind == FSH_NODE_NUMBER)
        return fsh_number(sketch->builder, node->value.integer, FSH_I32);
    if (node->kind == FSH_NODE_NAME)
        return *node->name == 't' ? sketch->thread : sketch->block;
    int row = fsh_find_word(node->name, symbols, G_N_ELEMENTS(symbols));
    g_assert(row >= 0);
    return fsh_binary(sketch->builder, operators[row], translate(sketch, node->children.items[0]),
                      translate(sketch, node->children.items[1]));
}

const FshExpr *fsh_sketch_index(FshSketch *sketch, const char *text)
{
    return translate(sketch, fsh_parse_expression(sketch->arena, text, (FshPosition){1, 1}, NULL));
}

FshAccess fsh_sketch_access(FshSketch *sketch, FshBuffer *buffer, const char *index)
{
    return (FshAccess){.buffer = buffer, .index = fsh_sketch_index(sketch, index)};
}

const FshExpr *fsh_sketch_load(FshSketch *sketch, FshBuffer *buffer, const char *index)
{
    return fsh_load(sketch->builder, fsh_sketch_access(sketch, buffer, index));
}

FshStmt *fsh_sketch_store(FshSketch *sketch, FshBuffer *buffer, const char *index,
                          const FshExpr *value)
{
    return fsh_append_assign(sketch->builder, sketch->at, fsh_sketch_load(sketch, buffer, index),
                             fsh_cast(sketch->builder, value, buffer->dtype));
}

FshStmt *fsh_sketch_add(FshSketch *sketch, FshStmtKind kind)
{
    return fsh_append(sketch->builder, sketch->at, kind);
}

FshStmt *fsh_sketch_copy(FshSketch *sketch, FshAccess target, FshAccess source, int count)
{
    FshStmt *stmt = fsh_sketch_add(sketch, FSH_STMT_COPY);
    stmt->target = target;
    stmt->source = source;
    stmt->count = count;
    return stmt;
}

FshStmt *fsh_sketch_if(FshSketch *sketch, const FshExpr *condition)
{
    FshStmt *stmt = fsh_append_if(sketch->builder, sketch->at, condition);
    sketch->at = &stmt->body;
    return stmt;
}

FshGlobalMemory *fsh_sketch_memory(FshSketch *sketch)
{
    g_clear_pointer(&sketch->memory, fsh_global_memory_free);
    sketch->memory = fsh_global_memory_new(sketch->builder->program, NULL);
    FSH_EACH (buffer, sketch->kernel->globals) {
        char *bytes = fsh_global_bytes(sketch->memory, buffer);
        for (int64_t i = 0; buffer->role == FSH_BUFFER_INPUT && i < buffer->size; i++)
            fsh_value_store(
                fsh_value_cast((FshValue){.dtype = FSH_I64, .integer = i}, buffer->dtype),
                bytes + i * fsh_dtype_bytes(buffer->dtype));
    }
    return sketch->memory;
}

FshFaultKind fsh_sketch_run(FshSketch *sketch, int cores)
{
    g_autoptr(GError) error = NULL;
    bool ok =
        fsh_sim_run(sketch->builder->program, fsh_sketch_memory(sketch),
                    &(FshSimOptions){.checks = true, .threads = cores}, &sketch->fault, &error);
    ck_assert(ok == (sketch->fault.kind == FSH_FAULT_NONE));
    return sketch->fault.kind;
}

double fsh_sketch_result(const FshSketch *sketch, const FshBuffer *buffer, int64_t index)
{
    const char *bytes = fsh_global_bytes(sketch->memory, buffer);
    FshValue value = fsh_value_load(buffer->dtype, bytes + index * fsh_dtype_bytes(buffer->dtype));
    return fsh_value_cast(value, FSH_F64).real;
}

void fsh_sketch_assert_same_on_device(const FshSketch *sketch, const FshBuffer *buffer)
{
    g_autoptr(FshGpu) gpu = fsh_gpu_new(NULL);
    if (!fsh_gpu_is_usable(gpu))
        return;
    g_autoptr(GError) error = NULL;
    g_autoptr(FshGlobalMemory) memory = fsh_global_memory_new(sketch->builder->program, NULL);
    if (!fsh_gpu_run(gpu, sketch->builder->program, memory, &error))
        ck_abort_msg("%.1000s", error->message);
    ck_assert_mem_eq(fsh_global_bytes(memory, buffer), fsh_global_bytes(sketch->memory, buffer),
                     (size_t)fsh_buffer_bytes(buffer));
}

const char *fsh_sketch_report(const FshSketch *sketch)
{
    const FshProgram *program = sketch->builder->program;
    FshSourceMap source_map = {sketch->arena, program, fsh_print_program(sketch->arena, program)};
    return fsh_fault_text(&source_map, &sketch->fault);
}

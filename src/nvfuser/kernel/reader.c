/* Gives a kernel's parameters and CUDA's own names their values, and reads its body. */
#include "nvfuser/kernel/reader.h"

#include <math.h>

#include "nvfuser/kernel/assigned.h"
#include "nvfuser/kernel/cursor.h"
#include "nvfuser/kernel/declaration.h"
#include "nvfuser/kernel/operand.h"
#include "nvfuser/kernel/parameters.h"
#include "nvfuser/kernel/scope.h"
#include "nvfuser/kernel/statement.h"
#include "nvfuser/kernel/storage.h"

static void define(FshNvTranslator *reader, const char *name, FshNvOperand value)
{
    fsh_nv_bind(reader, reader->at, name, value);
}

static void define_dim3(FshNvTranslator *reader, const char *name, FshParallelType x, bool is_index)
{
    FshKernelBuilder *builder = reader->builder;
    FshNvOperandList items = {0};
    for (FshParallelType type = x; type < x + 3; type++) {
        int64_t size = reader->kernel->dims[type];
        const FshExpr *value = is_index
                                   ? fsh_hardware(builder, FSH_EXPR_HARDWARE_INDEX, type, size - 1)
                                   : fsh_number(builder, size, FSH_U32);
        FSH_PUSH(reader->arena, items, fsh_nv_value(fsh_cast(builder, value, FSH_U32)));
    }
    define(reader, name, fsh_nv_tuple(reader, items));
}

static void define_builtin_names(FshNvTranslator *reader)
{
    static const struct {
        const char *name;
        FshValue value;
    } constants[] = {
        {"true", {FSH_BOOL, .integer = 1}},
        {"false", {FSH_BOOL, .integer = 0}},
        {"INFINITY", {FSH_F32, .real = INFINITY}},
        {"POS_INFINITY", {FSH_F32, .real = INFINITY}},
        {"NEG_INFINITY", {FSH_F32, .real = -INFINITY}},
        {"NAN", {FSH_F32, .real = NAN}},
        {"CacheOp::AllLevels", {FSH_I32, .integer = 0}},
        {"CacheOp::Streaming", {FSH_I32, .integer = 1}},
        {"CacheOp::Global", {FSH_I32, .integer = 2}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(constants); i++)
        define(reader, constants[i].name,
               fsh_nv_value(fsh_constant(reader->builder, constants[i].value)));
    define(reader, "nullptr", (FshNvOperand){.kind = FSH_NV_IS_NULL});
    define_dim3(reader, "threadIdx", FSH_TIDX, true);
    define_dim3(reader, "blockDim", FSH_TIDX, false);
    define_dim3(reader, "blockIdx", FSH_BIDX, true);
    define_dim3(reader, "gridDim", FSH_BIDX, false);
}

/* It is folded as a constant, but the debugger still finds its name. */
static FshNvOperand named_argument(FshNvTranslator *reader, const char *name, FshValue value,
                                   FshDType dtype)
{
    FshVariable *variable = fsh_nv_variable(reader, name, dtype);
    variable->is_argument = true;
    variable->argument_value = fsh_value_cast(value, dtype);
    variable->meaning = variable->name;
    FSH_PUSH(reader->builder->arena, reader->kernel->arguments, variable);
    return fsh_nv_value(fsh_constant(reader->builder, variable->argument_value));
}

static FshNvOperand scalar_argument(FshNvTranslator *reader, FshNvDeclared parameter,
                                    FshValue value)
{
    return named_argument(reader, parameter.name->text, value, parameter.type.dtype);
}

static FshNvOperand indices(FshNvTranslator *reader, const char *tensor, const char *field,
                            const int64_t *values, int count)
{
    return fsh_nv_tuple(
        reader,
        FSH_TABULATE(FshNvOperandList, reader->arena, i, count,
                     named_argument(
                         reader, fsh_arena_printf(reader->arena, "%s.%s[%d]", tensor, field, i),
                         (FshValue){FSH_I64, .integer = values[i]}, reader->source->index_dtype)));
}

static FshNvOperand tensor_argument(FshNvTranslator *reader, FshNvDeclared parameter,
                                    FshNvArgument argument)
{
    FshNvType type = parameter.type;
    const char *name = parameter.name->text;
    int64_t *dense = FSH_NEW_ARRAY(reader->arena, int64_t, argument.rank);
    int64_t size = 1;
    for (int axis = argument.rank; axis-- > 0;) {
        dense[axis] = size;
        size = fsh_saturating_mul(size, MAX(argument.shape[axis], 0));
    }
    FshBuffer *buffer = argument.buffer;
    if (argument.kind == FSH_NV_WORK)
        buffer = fsh_nv_work_buffer(reader, name, type.dtype, size, argument.is_zeroed);
    else if (argument.rank != type.rank)
        fsh_nv_fail(reader, parameter.name, "%s has %d axes, but its argument has %d", name,
                    type.rank, argument.rank);
    else if (!FSH_HAS(reader->kernel->globals, buffer))
        FSH_PUSH(reader->builder->arena, reader->kernel->globals, buffer);
    /* fsh holds a tensor of indices in i64, whatever the kernel's indices are. */
    if (strcmp(type.name, "nvfuser_index_t") == 0 && buffer->dtype == FSH_I64)
        FSH_PUSH(reader->arena, reader->wide_indices, buffer);
    if (fsh_nv_element_dtype(reader, buffer) != type.dtype)
        fsh_nv_fail(reader, parameter.name, "%s holds `%s`, but its argument holds `%s`", name,
                    type.name, fsh_dtypes[buffer->dtype].dump_name);
    FshNvOperand fields[FSH_NV_FIELD_COUNT] = {
        [FSH_NV_DATA] = fsh_nv_pointer_to(reader, buffer),
        [FSH_NV_SIZES] = indices(reader, name, "logical_size", argument.shape, argument.rank),
        [FSH_NV_STRIDES] =
            argument.stride_count > 0
                ? indices(reader, name, "alloc_stride", argument.strides, argument.stride_count)
                : indices(reader, name, "alloc_stride", dense,
                          type.stride_count == argument.rank ? argument.rank : 0)};
    return fsh_nv_tensor(reader, type, fields);
}

static FshNvOperand given_argument(FshNvTranslator *reader, FshNvDeclared parameter,
                                   FshNvArgument argument)
{
    if (parameter.type.kind == FSH_NV_TYPE_HOST_SCALAR && argument.kind == FSH_NV_TENSOR)
        parameter.type.kind = FSH_NV_TYPE_TENSOR; /* of no axes */
    bool is_tensor = parameter.type.kind == FSH_NV_TYPE_TENSOR;
    if (is_tensor == (argument.kind == FSH_NV_SCALAR)) {
        fsh_nv_fail(reader, parameter.name, "the argument for %s must be a %s",
                    parameter.name->text, is_tensor ? "tensor" : "number");
        return (FshNvOperand){0};
    }
    if (is_tensor)
        return tensor_argument(reader, parameter, argument);
    FshNvOperand fields[FSH_NV_FIELD_COUNT] = {scalar_argument(reader, parameter, argument.value)};
    return parameter.type.kind == FSH_NV_TYPE_SCALAR
               ? fields[FSH_NV_DATA]
               : fsh_nv_tensor(reader, parameter.type, fields);
}

static void bind_parameters(FshNvTranslator *reader)
{
    const FshLexeme *name;
    FshNvDeclaredList parameters = fsh_nv_parameters(reader, &name);
    FshNvArgumentList arguments = reader->source->arguments;
    reader->kernel->name = fsh_arena_strdup(reader->builder->arena, name->text);
    int wanted = FSH_SUM(int, parameter, parameters, parameter.role == FSH_NV_GIVEN);
    if (wanted != arguments.count)
        fsh_nv_fail(reader, name, "the kernel takes %d arguments, but its launch has %d", wanted,
                    arguments.count);
    for (int i = 0, next = 0; i < parameters.count && !reader->error; i++) {
        FshNvDeclared parameter = parameters.items[i];
        FshValue word = {FSH_I64,
                         .integer = parameter.role == FSH_NV_SEED ? reader->source->seed : 0};
        fsh_nv_bind(reader, parameter.name, parameter.name->text,
                    parameter.role == FSH_NV_GIVEN
                        ? given_argument(reader, parameter, arguments.items[next++])
                    : parameter.role == FSH_NV_RANDOM_POINTER
                        ? (FshNvOperand){.kind = FSH_NV_IS_NULL}
                        : scalar_argument(reader, parameter, word));
    }
}

static void set_launch(FshArena *arena, FshKernel *kernel, const FshNvKernel *source)
{
    *kernel = (FshKernel){.shared_bytes = source->shared_bytes,
                          .largest_shared = "the launch of nvFuser's kernel asks for that",
                          .computes_on_unset = true};
    for (FshParallelType type = FSH_BIDX; type <= FSH_TIDZ; type++) {
        kernel->dims[type] = MAX(source->dims[type], 1);
        kernel->dim_formulas[type] = fsh_arena_printf(arena, "%" PRId64, kernel->dims[type]);
    }
}

FshKernel *fsh_read_nv_kernel(FshKernelBuilder *builder, const FshNvKernel *source, GError **error)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    FshNvTranslator *reader = fsh_nv_translator_new(arena, builder, source);
    FshKernel *kernel = reader->kernel;
    set_launch(builder->arena, kernel, source);
    builder->provenance = (FshStmtProvenance){0};
    if (source->shared_bytes < 0 || source->shared_bytes > INT32_MAX)
        fsh_nv_fail(reader, reader->at, "no launch has %" PRId64 " bytes of shared memory",
                    source->shared_bytes);
    define_builtin_names(reader);
    fsh_nv_open_frame(reader, false);
    reader->frame.is_kernel = true;
    bind_parameters(reader);
    if (fsh_nv_sees(reader, "{")) {
        reader->assigned = fsh_nv_assigned_names(arena, reader->at);
        fsh_nv_statement(reader);
    } else {
        fsh_nv_expect(reader, "{");
    }
    if (reader->at->kind != FSH_LEXEME_END)
        fsh_nv_fail_expecting(reader, "nothing after the kernel's closing brace");
    if (reader->error) {
        g_propagate_error(error, reader->error);
        return NULL;
    }
    fsh_nv_measure_shared(reader);
    kernel->waits_only_for_earlier_blocks = !kernel->is_cooperative && !reader->has_clusters;
    FSH_PUSH(builder->arena, builder->program->kernels, kernel);
    return kernel;
}

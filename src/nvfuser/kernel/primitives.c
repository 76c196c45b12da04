#include "nvfuser/kernel/primitives.h"

#include "nvfuser/kernel/arithmetic.h"
#include "nvfuser/kernel/cursor.h"
#include "nvfuser/kernel/operand.h"
#include "nvfuser/kernel/storage.h"

static const FshNvOperand NO_VALUE;

static FshStmt *append(FshNvTranslator *reader, FshStmtKind kind)
{
    return fsh_append(reader->builder, reader->block, kind);
}

static int64_t number(FshNvTranslator *reader, FshNvOperand operand)
{
    return fsh_nv_constant(reader, operand, "a size or a flag");
}

/* require(condition, "what must hold") */
static FshNvOperand require(FshNvTranslator *reader, const FshNvOperand *arguments)
{
    if (!number(reader, arguments[0]))
        fsh_nv_fail(reader, reader->at, "%s", arguments[1].name);
    return NO_VALUE;
}

/* barrier(whether all threads are at this same statement) */
static FshNvOperand barrier(FshNvTranslator *reader, const FshNvOperand *arguments)
{
    append(reader, FSH_STMT_BARRIER)->meets_by_count = !number(reader, arguments[0]);
    return NO_VALUE;
}

static FshNvOperand fence(FshNvTranslator *reader, const FshNvOperand *arguments G_GNUC_UNUSED)
{
    append(reader, FSH_STMT_FENCE);
    return NO_VALUE;
}

/* shuffle(value or tuple, bits): that of the lane whose number differs in those bits. */
static FshNvOperand shuffle(FshNvTranslator *reader, const FshNvOperand *arguments)
{
    FshNvOperandList results = {0};
    FshNvOperandList values = fsh_nv_items(reader, arguments[0]);
    FSH_EACH (value, values) {
        FshStmt *stmt = append(reader, FSH_STMT_SHUFFLE);
        stmt->value = fsh_nv_scalar(reader, value);
        stmt->variable = fsh_nv_variable(reader, "shuffled", stmt->value->dtype);
        stmt->count = (int)number(reader, arguments[1]);
        stmt->meets_by_count = true;
        FSH_PUSH(reader->arena, results,
                 fsh_nv_keep(reader, "partner",
                             fsh_nv_value(fsh_read(reader->builder, stmt->variable)), true));
    }
    return fsh_nv_tuple(reader, results);
}

/* arrive(semaphore, amount): adds atomically, and gives the old value. */
static FshNvOperand arrive(FshNvTranslator *reader, const FshNvOperand *arguments)
{
    FshAccess counter;
    if (!fsh_nv_access(reader, fsh_nv_address_of(reader, arguments[0]), &counter))
        return NO_VALUE;
    if (counter.buffer->role != FSH_BUFFER_COUNTER || counter.buffer->dtype != FSH_I64)
        fsh_nv_fail(reader, reader->at, "its semaphore %s is not a zeroed work buffer of int64_t",
                    counter.buffer->name);
    FshStmt *stmt = append(reader, FSH_STMT_ATOMIC_ADD);
    stmt->target = counter;
    stmt->value = fsh_nv_scalar_as(reader, arguments[1], FSH_I64);
    stmt->variable = fsh_nv_variable(reader, "before", FSH_I64);
    return fsh_nv_value(fsh_read(reader->builder, stmt->variable));
}

/* copy(to, from, count), in one access. */
static FshNvOperand copy(FshNvTranslator *reader, const FshNvOperand *arguments)
{
    enum { WIDEST = 32 };
    FshAccess to;
    FshAccess from;
    int64_t count = number(reader, arguments[2]);
    if (!fsh_nv_access(reader, arguments[0], &to) || !fsh_nv_access(reader, arguments[1], &from))
        return NO_VALUE;
    if (count < 1 || count > WIDEST / fsh_dtype_bytes(to.buffer->dtype) || count & (count - 1))
        fsh_nv_fail(reader, reader->at, "no one access moves %" PRId64 " of `%s`", count,
                    fsh_dtypes[to.buffer->dtype].dump_name);
    if (to.buffer->dtype != from.buffer->dtype) { /* one is among the wide indices */
        for (int k = 0; k < count && !reader->error; k++)
            fsh_nv_assign(reader, fsh_nv_subscript(reader, arguments[0], fsh_nv_integer(reader, k)),
                          fsh_nv_subscript(reader, arguments[1], fsh_nv_integer(reader, k)));
        return NO_VALUE;
    }
    FshStmt *stmt = append(reader, FSH_STMT_COPY);
    stmt->target = to;
    stmt->source = from;
    stmt->count = (int)count;
    return NO_VALUE;
}

static FshNvOperand is_global(FshNvTranslator *reader, const FshNvOperand *arguments)
{
    const FshBuffer *buffer = arguments[0].buffer;
    return fsh_nv_integer(reader, buffer && buffer->memory == FSH_GLOBAL);
}

static FshNvOperand shared_address(FshNvTranslator *reader, const FshNvOperand *arguments)
{
    FshAccess access;
    if (!fsh_nv_access(reader, arguments[0], &access))
        return NO_VALUE;
    if (access.buffer->memory != FSH_SHARED)
        fsh_nv_fail(reader, reader->at, "%s is not in shared memory", access.buffer->name);
    FshNvOperand bytes =
        fsh_nv_binary(reader, FSH_OP_MUL, fsh_nv_value(access.index),
                      fsh_nv_integer(reader, fsh_dtype_bytes(access.buffer->dtype)));
    return (FshNvOperand){
        .kind = FSH_NV_IS_ADDRESS, .buffer = access.buffer, .expr = fsh_nv_scalar(reader, bytes)};
}

/* How often a constant must be halved, rounding up, to reach 1. */
static FshNvOperand halvings(FshNvTranslator *reader, const FshNvOperand *arguments)
{
    int64_t count = number(reader, arguments[0]);
    return fsh_nv_integer(reader, count > 1 ? g_bit_storage((gulong)count - 1) : 0);
}

static FshNvOperand length(FshNvTranslator *reader, const FshNvOperand *arguments)
{
    return fsh_nv_integer(reader, fsh_nv_items(reader, arguments[0]).count);
}

/* item(tuple, k) */
static FshNvOperand item(FshNvTranslator *reader, const FshNvOperand *arguments)
{
    FshNvOperandList items = fsh_nv_items(reader, arguments[0]);
    int64_t k = number(reader, arguments[1]);
    if (k < items.count)
        return items.items[k];
    fsh_nv_fail(reader, reader->at, "its tuples differ in length");
    return NO_VALUE;
}

/* like(model, values): the values, each in the dtype of its item of the model. */
static FshNvOperand like(FshNvTranslator *reader, const FshNvOperand *arguments)
{
    FshNvOperandList values = {0};
    FshNvOperandList model = fsh_nv_items(reader, arguments[0]);
    FSH_EACH (each, model) {
        FshNvOperand value =
            item(reader, (FshNvOperand[]){arguments[1], fsh_nv_integer(reader, values.count)});
        FSH_PUSH(reader->arena, values,
                 fsh_nv_value(fsh_nv_scalar_as(reader, value, fsh_nv_scalar(reader, each)->dtype)));
    }
    return fsh_nv_tuple(reader, values);
}

/* Later blocks are waited for, so all must be resident. */
static FshNvOperand cooperate(FshNvTranslator *reader, const FshNvOperand *arguments G_GNUC_UNUSED)
{
    reader->kernel->is_cooperative = true;
    return NO_VALUE;
}

/* cluster_memory(zero, count, is for semaphores): global memory that stands in for a cluster's
 * access to its blocks' shared memory. */
static FshNvOperand cluster_memory(FshNvTranslator *reader, const FshNvOperand *arguments)
{
    reader->has_clusters = true;
    return fsh_nv_pointer_to(reader, fsh_nv_work_buffer(reader, "cluster",
                                                        fsh_nv_scalar(reader, arguments[0])->dtype,
                                                        MAX(number(reader, arguments[1]), 1),
                                                        number(reader, arguments[2])));
}

FshNvPrimitive fsh_nv_find_primitive(const char *name)
{
#define PRIMITIVE(function)                                                                        \
    {                                                                                              \
#function, function                                                                        \
    }
    static const struct {
        const char *name;
        FshNvPrimitive function;
    } primitives[] = {
        PRIMITIVE(require),   PRIMITIVE(barrier),        PRIMITIVE(fence),
        PRIMITIVE(shuffle),   PRIMITIVE(arrive),         PRIMITIVE(copy),
        PRIMITIVE(is_global), PRIMITIVE(shared_address), PRIMITIVE(halvings),
        PRIMITIVE(length),    PRIMITIVE(item),           PRIMITIVE(cooperate),
        PRIMITIVE(like),      PRIMITIVE(cluster_memory),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(primitives); i++)
        if (strcmp(name, primitives[i].name) == 0)
            return primitives[i].function;
    return NULL;
}

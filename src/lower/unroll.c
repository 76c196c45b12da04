/* The pass that marks loops for unrolling. A local array stays in registers only if every index
 * into it is a constant once the loops are unrolled. */
#include "lower/passes.h"

/* A thread has 255 registers, and far longer bodies only slow the compiler down. */
enum { MOST_REGISTER_BYTES = 1024, MOST_UNROLLED_STATEMENTS = 4096, MOST_MATRIX_TRIPS = 16 };

typedef struct {
    GHashTable *seen;
    GHashTable *variables;
} Indexing;

typedef struct {
    Indexing small; /* of local arrays that fit in registers */
    Indexing large;
    const FshProgram *program;
} Unroller;

static void record_variable(const FshVariable *variable, void *data)
{
    g_hash_table_add(data, (void *)variable);
}

static void record_access(FshAccess access, bool is_write G_GNUC_UNUSED, void *data)
{
    const FshBuffer *buffer = access.buffer;
    if (buffer->memory != FSH_LOCAL)
        return;
    Unroller *unroller = data;
    bool fits = buffer->size <= MOST_REGISTER_BYTES / fsh_dtype_bytes(buffer->dtype);
    Indexing indexing = fits ? unroller->small : unroller->large;
    fsh_visit_variables(access.index, indexing.seen, record_variable, indexing.variables);
}

static bool is_matrix_work(const FshStmt *stmt, const void *data G_GNUC_UNUSED)
{
    return stmt->kind == FSH_STMT_MMA || stmt->is_async;
}

/* Unrolled, one trip's loads overlap another's arithmetic. */
static bool is_short_matrix_loop(const FshStmt *loop)
{
    return loop->value->value.integer <= MOST_MATRIX_TRIPS &&
           fsh_stmt_contains(loop, is_matrix_work, NULL);
}

/* Returns how many statements the block has once unrolled. */
static int64_t unroll_block(Unroller *unroller, FshBlock block)
{
    int64_t total = 0;
    FSH_EACH (stmt, block) {
        fsh_visit_accesses(stmt, record_access, unroller);
        int64_t size = unroll_block(unroller, stmt->body) + unroll_block(unroller, stmt->otherwise);
        if (stmt->kind == FSH_STMT_FOR && stmt->value->kind == FSH_EXPR_CONSTANT &&
            stmt->start->kind == FSH_EXPR_CONSTANT) {
            const FshLoop *loop = fsh_loop_of(unroller->program, stmt);
            FshParallelType type = loop ? loop->type : FSH_SERIAL;
            int64_t unrolled = fsh_saturating_mul(size, stmt->value->value.integer);
            bool is_in_memory = g_hash_table_contains(unroller->large.variables, stmt->variable);
            bool keeps_registers =
                !is_in_memory && g_hash_table_contains(unroller->small.variables, stmt->variable);
            if (unrolled <= MOST_UNROLLED_STATEMENTS &&
                (type == FSH_UNROLL || type == FSH_VECTORIZE || type == FSH_GROUP ||
                 is_short_matrix_loop(stmt) || keeps_registers)) {
                stmt->unrolling = FSH_UNROLLED;
                size = unrolled;
            } else {
                /* Given constant indices into a large array, NVRTC takes minutes to split it up. */
                stmt->unrolling = is_in_memory ? FSH_STAYS_ROLLED : FSH_COMPILER_MAY_UNROLL;
            }
        }
        total += MAX(size, 1);
    }
    return total;
}

void fsh_unroll_loops(FshLowering *lowering)
{
    g_autoptr(GHashTable) small_seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) small = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) large_seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) large = g_hash_table_new(NULL, NULL);
    unroll_block(&(Unroller){{small_seen, small}, {large_seen, large}, lowering->program},
                 lowering->kernel->kernel->body);
}

/* Each rule that holds between the passes of lowering, broken by hand. */
#include "kernel/verify.h"
#include "kernel_support.h"

static void assert_breaks(const FshSketch *sketch, const char *rule)
{
    g_autoptr(GError) error = NULL;
    ck_assert(!fsh_verify_program(sketch->builder->program, &error));
    fsh_assert_contains(error->message, rule);
}

static void assert_holds(const FshSketch *sketch)
{
    ck_assert(fsh_verify_program(sketch->builder->program, NULL));
}

static FshBuffer *output(FshSketch *sketch, FshDType dtype)
{
    return fsh_sketch_buffer(sketch, FSH_GLOBAL, FSH_BUFFER_OUTPUT, dtype, 32);
}

START_TEST(a_buffer_ends_with_its_scope)
{
    g_autoptr(FshSketch) sketch = fsh_sketch_new(1, 32);
    fsh_sketch_if(sketch, fsh_sketch_index(sketch, "t < 4"));
    FshBuffer *local = fsh_sketch_buffer(sketch, FSH_LOCAL, FSH_BUFFER_SCRATCH, FSH_I32, 2);
    fsh_sketch_store(sketch, local, "0", sketch->thread);
    assert_holds(sketch);
    sketch->at = &sketch->kernel->body;
    fsh_sketch_store(sketch, local, "1", sketch->thread);
    assert_breaks(sketch, "is used outside its scope");
}
END_TEST

START_TEST(a_variable_ends_with_its_scope)
{
    g_autoptr(FshSketch) sketch = fsh_sketch_new(1, 32);
    FshBuffer *out = output(sketch, FSH_I32);
    fsh_sketch_if(sketch, fsh_sketch_index(sketch, "t < 4"));
    const FshExpr *inner = fsh_let(sketch->builder, sketch->at, "inner", sketch->thread);
    fsh_sketch_store(sketch, out, "t", inner);
    assert_holds(sketch);
    sketch->at = &sketch->kernel->body;
    fsh_sketch_store(sketch, out, "t", inner);
    assert_breaks(sketch, "inner is used outside its scope");
}
END_TEST

START_TEST(an_exit_suits_its_place)
{
    g_autoptr(FshSketch) sketch = fsh_sketch_new(2, 32);
    FshStmt *exit = fsh_sketch_add(sketch, FSH_STMT_RETURN);
    assert_holds(sketch);
    exit->value = sketch->thread;
    assert_breaks(sketch, "a return does not suit its function");
    exit->kind = FSH_STMT_BREAK;
    assert_breaks(sketch, "a break is in no loop");
}
END_TEST

START_TEST(a_store_keeps_its_dtype)
{
    g_autoptr(FshSketch) sketch = fsh_sketch_new(1, 32);
    FshStmt *store = fsh_sketch_store(sketch, output(sketch, FSH_F32), "t",
                                      fsh_number(sketch->builder, 1, FSH_F32));
    assert_holds(sketch);
    store->value = sketch->thread;
    assert_breaks(sketch, "gets a value of another dtype");
}
END_TEST

void fsh_add_verifier_tests(TCase *tests)
{
    tcase_add_test(tests, a_buffer_ends_with_its_scope);
    tcase_add_test(tests, a_variable_ends_with_its_scope);
    tcase_add_test(tests, an_exit_suits_its_place);
    tcase_add_test(tests, a_store_keeps_its_dtype);
}

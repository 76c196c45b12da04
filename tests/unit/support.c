#include "support.h"

#include "base/file.h"
#include "reference/reference.h"
#include "session/script.h"
#include "test_paths.h"

static const FshSlot results_slot = {FSH_UNTIL_SESSION_ENDS, (GDestroyNotify)fsh_arena_free};

static FshArena *results(FshSession *session)
{
    if (!fsh_session_get(session, &results_slot))
        fsh_session_put(session, &results_slot, fsh_arena_new());
    return fsh_session_get(session, &results_slot);
}

static void collect(void *output, const char *answer, const char *remarks)
{
    g_string_append(g_string_append(output, answer), remarks);
}

static const char *run(FshSession *session, const char *statements, bool wants_json, GError **error)
{
    g_autoptr(GString) output = g_string_new(NULL);
    FshConsole *console = fsh_session_console(session);
    FshConsole before = *console;
    console->wants_json = wants_json;
    console->write = collect;
    console->data = output;
    bool has_held = fsh_session_run_script(session, "test.fsh", statements, error);
    *console = before;
    size_t tail = output->len - MIN(output->len, 2000);
    ck_assert_msg(has_held || error, "%s", output->str + tail);
    return fsh_arena_strdup(results(session), output->str);
}

FshSession *fsh_test_session(const char *script)
{
    FshSession *session = fsh_session_new();
    run(session, script, false, NULL);
    return session;
}

const char *fsh_test_text(FshSession *session, const char *statements)
{
    return run(session, statements, false, NULL);
}

static void release_json(void *json)
{
    json_decref(json);
}

json_t *fsh_test_json(FshSession *session, const char *statements)
{
    g_autofree char *lines = g_strchomp(g_strdup(run(session, statements, true, NULL)));
    const char *last = strrchr(lines, '\n');
    json_t *json = json_loads(last ? last : lines, 0, NULL);
    ck_assert_msg(json, "no JSON from: %.2000s", statements);
    return fsh_arena_adopt(results(session), json, release_json);
}

const char *fsh_test_error(FshSession *session, const char *statements)
{
    g_autoptr(GError) error = NULL;
    run(session, statements, false, &error);
    ck_assert_msg(error, "no error from: %.2000s", statements);
    return fsh_arena_strdup(results(session), error->message);
}

FshArray *fsh_test_evaluate(FshSession *session, const char *name)
{
    FshFusion *fusion = fsh_session_fusion(session);
    FshTensor *tensor = fsh_test_tensor(session, name);
    const FshArray **inputs = FSH_NEW_ARRAY(fusion->arena, const FshArray *, fusion->tensors.count);
    FshReferenceJob job = {.fusion = fusion, .inputs = inputs, .threads = 1};
    g_autoptr(FshReference) reference =
        fsh_reference_new(&job, (FshTensorList){&tensor, 1, 1}, NULL);
    ck_assert_ptr_nonnull(reference);
    return fsh_reference_array(reference, tensor, NULL);
}

FshTensor *fsh_test_tensor(FshSession *session, const char *name)
{
    FshTensor *tensor = fsh_fusion_find(fsh_session_fusion(session), name).tensor;
    ck_assert_msg(tensor, "no tensor %s", name);
    return tensor;
}

FshTestCases fsh_test_cases(FshArena *arena, int folder)
{
    static const char *const names[FSH_TEST_CASE_FOLDERS] = {"named", "reports", "generated",
                                                             "miscompiled"};
    const char *path = fsh_arena_printf(arena, SOURCE_FOLDER "/tests/cases/%s", names[folder]);
    g_autoptr(GDir) files = g_dir_open(path, 0, NULL);
    FshTestCases cases = {0};
    for (const char *file; files && (file = g_dir_read_name(files));)
        if (g_str_has_suffix(file, ".fsh"))
            FSH_PUSH(arena, cases,
                     fsh_arena_printf(arena, "%s/%.*s", path, (int)(strlen(file) - strlen(".fsh")),
                                      file));
    ck_assert_int_gt(cases.count, 5);
    return cases;
}

FshSession *fsh_test_case_session(const char *path)
{
    g_autofree char *file = g_strconcat(path, ".fsh", NULL);
    g_autofree char *script = fsh_read_text(file, NULL);
    ck_assert_msg(script, "cannot read %s", file);
    return fsh_test_session(script);
}

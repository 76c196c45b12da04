/* The commands with which a script checks itself. */
#include "inspect/condition.h"
#include "session/dispatch.h"
#include "session/state.h"

static bool run_assert(FshCall *call, GError **error)
{
    const FshWord *first = &call->words[0];
    const FshNode *node = fsh_parse_expression(call->arena, first->rest, first->position, error);
    g_autoptr(GString) evidence = g_string_new(NULL);
    bool holds;
    if (!node || !fsh_test_condition(call->session, node, &holds, evidence, error))
        return false;
    fsh_reply_set(call->reply, "holds", json_boolean(holds));
    if (!holds)
        return fsh_fail_at(error, first->position, FSH_ERROR_ASSERTION, "assertion failed%s%s",
                           evidence->len ? ": " : "", evidence->str);
    if (fsh_session_is_interactive(call->session))
        fsh_say(call->reply, "true%s%s", evidence->len ? ": " : "", evidence->str);
    return true;
}

static bool run_expect_error(FshCall *call, GError **error)
{
    const char *expected = call->words[0].text;
    const FshWord *first = &call->words[1];
    if (!call->words[0].was_quoted && fsh_find_command(expected))
        return fsh_fail_at(error, call->words[0].position, FSH_ERROR_USAGE,
                           "the text to expect comes first, in quotes; \"\" accepts any error");
    FshSession *session = call->session;
    FshOrigin origin = {
        .file = session->frame->file, .line = session->frame->line, .text = first->rest};
    g_autoptr(GError) cause = NULL;
    const FshStatement *statement = fsh_inner_statement(call->arena, call->statement, 2, &cause);
    if (statement && fsh_run_statement(session, statement, &origin, call->reply, &cause))
        return fsh_fail_at(error, first->position, FSH_ERROR_ASSERTION,
                           "expected an error with \"%s\", but the statement succeeded", expected);
    g_clear_pointer(&session->blamed_file, g_free);
    if (!fsh_keep_going(session->progress, error))
        return false;
    if (!strstr(cause->message, expected))
        return fsh_fail_at(error, first->position, FSH_ERROR_ASSERTION,
                           "expected an error with \"%s\", but it was: %s", expected,
                           cause->message);
    fsh_say(call->reply, "as expected: %s", cause->message);
    fsh_reply_set(call->reply, "message", json_string(cause->message));
    return true;
}

static const FshCommand commands[] = {
    {"assert", "CONDITION", run_assert, .summary = "fail unless a condition holds",
     .details = "A condition has comparisons, arithmetic, symbols, `not`, `and`, `or`, and:\n"
                "  mapped(MODE, A, B)  whether two axes are in one group\n"
                "  extent(AXIS)        its size under the present bindings\n"
                "  promoted(AXIS)      the size of the loop that it runs in\n"
                "  inlined(T)          the tensor's inlined position\n"
                "  allocated(T)        elements in its local or shared buffer\n"
                "  smem_bytes()        shared memory of a block, in the kernel that takes most\n"
                "`promoted(A) == B`, where B is an axis, asks whether the "
                "promotion is exactly mapped to B.",
     .example = "input T0 f32[8, 64]\nT1 = exp(T0)\nT2 = neg(T1)\noutput T2\ninline_at T1 1\n"
                "assert mapped(loop, T1[0], T2[0]) and not mapped(loop, T1[1], T2[1])\n"
                "assert inlined(T1) == 1 and allocated(T1) == 64\n"},
    {"expect_error", "\"TEXT\" STATEMENT", run_expect_error, .least_words = 2,
     .most_words = FSH_ANY_COUNT,
     .summary = "fail unless the statement fails with this text in its message",
     .example = "input T0 f32[8]\nexpect_error \"unknown tensor\" split T9 0 4\n"},
    {0},
};

const FshCommandFamily fsh_checking_commands = {"Scripts that check themselves", commands};

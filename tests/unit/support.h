/* Sessions for tests. What these return lasts as long as the session. */
#pragma once

#include <string.h>

#include "base/array.h"
#include "session/session.h"
#include "suites.h"

/* A session that has run `script`. The test fails if the script does. */
FshSession *fsh_test_session(const char *script);

/* What the statements print, notes included. The test fails if one of them does. */
const char *fsh_test_text(FshSession *session, const char *statements);
/* The JSON of the last of them. */
json_t *fsh_test_json(FshSession *session, const char *statements);
/* The message of the first error. The test fails if there is none. */
const char *fsh_test_error(FshSession *session, const char *statements);

FshTensor *fsh_test_tensor(FshSession *session, const char *name);
/* By the reference, for a tensor that no input leads to. The caller frees it. */
FshArray *fsh_test_evaluate(FshSession *session, const char *name);

/* The cases in one of the folders of tests/cases, as paths without an ending. */
enum { FSH_TEST_CASE_FOLDERS = 4 };
typedef FSH_LIST(const char *) FshTestCases;
FshTestCases fsh_test_cases(FshArena *arena, int folder);
/* A session that has run the case's script. */
FshSession *fsh_test_case_session(const char *path);

#define fsh_assert_contains(text, part)                                                            \
    do {                                                                                           \
        const char *whole_text = (text);                                                           \
        ck_assert_msg(strstr(whole_text, part), "no \"%s\" in: %.2000s", part, whole_text);        \
    } while (0)

/* libfsh: the fsh shell as a library. Build with `pkg-config --cflags --libs fsh`.
 *
 * Statements do all the work, so whatever the shell can do, a program can. Sessions are independent
 * of each other; each is used by one thread at a time.
 *
 * The library prints nothing, and a failure is a false result. It can still end the process: GLib
 * aborts when it runs out of memory, and so does a failed assertion, which is a fault of fsh's own.
 * CUDA runs in a child process, so the program may use threads and CUDA itself. */
#ifndef FSH_H
#define FSH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct Fsh Fsh;
typedef enum { FSH_AS_TEXT, FSH_AS_JSON } FshAnswerFormat;

const char *fsh_version(void);

Fsh *fsh_open(void);
void fsh_close(Fsh *fsh);

/* Runs statements, as in a script, up to the first that fails. That one changes nothing. */
bool fsh_eval(Fsh *fsh, const char *statements, FshAnswerFormat format);

/* What the last call had for standard output (as JSON, a line for each command) and for standard
 * error (its error and notes). Never NULL; valid until the next call of any other function. */
const char *fsh_answer(const Fsh *fsh);
const char *fsh_remarks(const Fsh *fsh);

/* Writes up to `capacity` of a tensor's sizes, and returns its rank, or -1. */
int fsh_get_shape(Fsh *fsh, const char *name, int64_t *sizes, int capacity);

/* Arrays are dense and row-major, with exactly the tensor's `count` elements. `dtype` says what
 * `elements` holds ("f32", "i64", ...); values convert to or from the tensor's as in a CUDA cast.
 * The first gives an input its values, and is journaled as a `load`; the second reads the last
 * `run`'s. */
bool fsh_set_array(Fsh *fsh, const char *name, const char *dtype, const void *elements,
                   size_t count);
bool fsh_get_array(Fsh *fsh, const char *name, const char *dtype, void *elements, size_t count);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif

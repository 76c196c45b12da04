/* A helper process, joined to this one by a socket. It is started by exec, because a fork would
 * inherit the locks of the host's threads, and a CUDA that the host has started. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "base/progress.h"

/* The helper has its end of the line under this number, and its files under the next ones. */
enum { FSH_PROCESS_SOCKET = 3, FSH_MOST_PROCESS_FILES = 4 };
/* The path by which the helper finds file `index`. */
char *fsh_process_file_path(int index);

/* Carries a file inside the library, as the bytes from `name` up to `name##_end`. So fsh needs
 * nothing beside it, wherever it is moved, and never meets a helper of another version. */
#define FSH_EMBED(name, path)                                                                      \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n" #name "_end:\n.popsection"); \
    extern const char name[] __attribute__((visibility("hidden")));                                \
    extern const char name##_end[] __attribute__((visibility("hidden")))

/* A descriptor of a nameless file with those bytes. -1 on failure, with errno set. */
int fsh_memory_file(const char *start, size_t size);
#define FSH_EMBEDDED_FILE(name) fsh_memory_file(name, (uintptr_t)name##_end - (uintptr_t)(name))

typedef struct {
    const char *const *words;       /* the program, its name for itself, its arguments and NULL */
    const char *const *environment; /* or NULL for this process's */
    int files[FSH_MOST_PROCESS_FILES];
    int file_count;
    int output; /* its standard output and error, or -1 for this process's */
    int errors;
} FshProcessPlan;

typedef struct {
    pid_t id; /* 0 while there is none */
    int socket;
} FshProcess;

/* The error is GLib's, for the caller to word. */
bool fsh_process_start(FshProcess *process, const FshProcessPlan *plan, GError **error);
/* Whether it has said something or hung up. Waits no longer than Ctrl-C may go unnoticed. */
bool fsh_process_has_answered(const FshProcess *process);
/* Hangs up, and waits for its end. Returns its status, as from waitpid. */
int fsh_process_await_end(FshProcess *process);
int fsh_process_kill(FshProcess *process);

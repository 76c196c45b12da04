/* The child's loop: read a request, do it, answer. */
#include "cuda/child.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/socket.h"
#include "cuda/child_driver.h"
#include "cuda/child_nvrtc.h"

enum { SOCKET = FSH_CHILD_SOCKET, NANOSECONDS_BETWEEN_LOOKS = 100000000 };

static bool (*const handlers[FSH_ASK_COUNT])(FshChild *child) = {
    [FSH_ASK_COMPILER] = fsh_child_open_compiler,
    [FSH_ASK_COMPILE] = fsh_child_compile,
    [FSH_ASK_IDENTITY] = fsh_child_identify_device,
    [FSH_ASK_DEVICE] = fsh_child_open_device,
    [FSH_ASK_LOAD] = fsh_child_load,
    [FSH_ASK_ALLOCATE] = fsh_child_allocate_on_device,
    [FSH_ASK_FREE] = fsh_child_free_on_device,
    [FSH_ASK_UPLOAD] = fsh_child_upload,
    [FSH_ASK_DOWNLOAD] = fsh_child_download,
    [FSH_ASK_PREPARE] = fsh_child_prepare,
    [FSH_ASK_EXECUTE] = fsh_child_execute,
};

bool fsh_child_fail(FshChild *child, const char *format, ...)
{
    if (child->answer.outcome != FSH_ANSWER_DONE)
        return false;
    child->answer.outcome = FSH_ANSWER_FAILED;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(child->answer.message, sizeof child->answer.message, format, arguments);
    va_end(arguments);
    return false;
}

void *fsh_child_allocate(size_t bytes)
{
    void *memory = calloc(bytes + 1, 1);
    if (!memory)
        _exit(EXIT_FAILURE);
    return memory;
}

void *fsh_child_answer_payload(FshChild *child, size_t bytes)
{
    free(child->answer_payload);
    child->answer.payload_bytes = bytes;
    child->answer_payload = fsh_child_allocate(bytes);
    return child->answer_payload;
}

bool fsh_child_look_up(FshChild *child, void *library, const FshSymbol *symbols, void *table)
{
    for (const FshSymbol *symbol = symbols; symbol->name; symbol++) {
        void *function = dlsym(library, symbol->name);
        if (!function)
            return fsh_child_fail(child, "%s; fsh needs CUDA 11.2 or later", dlerror());
        memcpy((char *)table + symbol->offset, &function, sizeof function);
    }
    return true;
}

/* Ctrl-C reaches both processes, and the parent decides what it ends. */
static void part_from_parent(void)
{
    signal(SIGINT, SIG_IGN);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    closefrom(SOCKET + 1);
    prctl(PR_SET_NAME, FSH_CHILD_NAME);
}

/* While a kernel runs, nothing reads the socket, and a fork of the host may hold it open anyway.
 * PR_SET_PDEATHSIG will not do: it fires when the thread that started the child ends. */
static void *end_with_parent(void *parent)
{
    while (getppid() == (pid_t)(intptr_t)parent)
        nanosleep(&(struct timespec){.tv_nsec = NANOSECONDS_BETWEEN_LOOKS}, NULL);
    _exit(EXIT_FAILURE);
}

static bool serve(FshChild *child)
{
    if (!fsh_socket_receive(SOCKET, &child->request, sizeof child->request))
        return false;
    child->payload = fsh_child_allocate(child->request.payload_bytes);
    if (!fsh_socket_receive(SOCKET, child->payload, child->request.payload_bytes))
        return false;

    child->answer = (FshAnswer){0};
    child->answer_payload = NULL;
    handlers[child->request.kind](child);
    bool was_sent = fsh_socket_send(SOCKET, &child->answer, sizeof child->answer) &&
                    fsh_socket_send(SOCKET, child->answer_payload, child->answer.payload_bytes);
    free(child->payload);
    free(child->answer_payload);
    return was_sent;
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return EXIT_FAILURE;
    part_from_parent();
    pthread_t watcher;
    intptr_t parent = strtol(argv[1], NULL, 10);
    if (pthread_create(&watcher, NULL, end_with_parent, (void *)parent) != 0)
        return EXIT_FAILURE;
    FshChild child = {0};
    while (serve(&child)) {
    }
    fsh_child_close_device(&child);
    /* The parent is waiting, and the libraries' exit handlers would only take time. */
    _exit(EXIT_SUCCESS);
}

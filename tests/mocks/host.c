/* A program that embeds libfsh as Python with PyTorch would. It has started CUDA itself, its first
 * run is on a thread that then ends, and it has a fork that holds all its files open.
 *
 *   busy-host FIRST SECOND   runs the two texts; MOCK_HOLDER names a pipe for the fork to wait on
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <fsh.h>

static Fsh *session;

/* Yields NULL on failure. */
static void *evaluate(void *statements)
{
    bool has_held = fsh_eval(session, statements, FSH_AS_TEXT);
    printf("%s%s", fsh_answer(session), fsh_remarks(session));
    fflush(stdout);
    return has_held ? statements : NULL;
}

int main(int argc, char **argv)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    int (*start_cuda)(unsigned) = driver ? (int (*)(unsigned))dlsym(driver, "cuInit") : NULL;
    if (argc != 3 || !start_cuda || start_cuda(0) != 0)
        return EXIT_FAILURE;
    session = fsh_open();
    pthread_t thread;
    void *first = NULL;
    if (pthread_create(&thread, NULL, evaluate, argv[1]) != 0 || pthread_join(thread, &first) != 0)
        return EXIT_FAILURE;
    const char *pipe = getenv("MOCK_HOLDER");
    if (pipe && fork() == 0)
        _exit(open(pipe, O_RDONLY) < 0);
    bool has_held = first && evaluate(argv[2]);
    fsh_close(session);
    return has_held ? EXIT_SUCCESS : EXIT_FAILURE;
}

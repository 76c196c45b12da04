#include "nvfuser/link/worker.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/process.h"
#include "base/socket.h"
#include "base/stream.h"
#include "nvfuser/import.h"
#include "nvfuser/link/figures.h"
#include "nvfuser/link/installed.h"

FSH_EMBED(fsh_worker_program, "./fsh-worker.py");
FSH_EMBED(fsh_old_frontend, "./fsh-old_frontend.py");
FSH_EMBED(fsh_device_library, "./fsh-device.so");

enum { PROGRAM, OLD_FRONTEND, DEVICE, DATA, FILE_COUNT };
enum { USUAL_SECONDS = 300, MOST_KEPT_BYTES = 64 << 20, MOST_LAST_WORDS = 600 };

struct FshWorker {
    FshProgress *progress;
    FshProcess process;
    char *setup; /* of that process, as text */
    char *version;
    /* Files in memory, which outlast a crash: its standard output and error, and the arrays. */
    int log, errors, data;
    GHashTable *answers; /* setup and request -> the answer, as JSON with the log in it */
    size_t kept_bytes;
};

FshWorker *fsh_worker_new(FshProgress *progress)
{
    FshWorker *worker = g_new(FshWorker, 1);
    *worker = (FshWorker){progress, .log = fsh_memory_file("", 0), .errors = fsh_memory_file("", 0),
                          .data = fsh_memory_file("", 0),
                          .answers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                                           (GDestroyNotify)json_decref)};
    return worker;
}

void fsh_worker_free(FshWorker *worker)
{
    if (worker->process.id)
        fsh_process_kill(&worker->process);
    close(worker->log);
    close(worker->errors);
    close(worker->data);
    g_hash_table_unref(worker->answers);
    g_free(worker->setup);
    g_free(worker->version);
    g_free(worker);
}

/* All that was written to the file, which starts afresh. */
static char *take_text(FshArena *arena, int file)
{
    size_t size = (size_t)MAX(lseek(file, 0, SEEK_END), 0);
    g_autofree char *text = g_malloc0(size + 1);
    if (pread(file, text, size, 0) < 0 || ftruncate(file, 0) != 0)
        *text = '\0';
    lseek(file, 0, SEEK_SET);
    return fsh_arena_adopt(arena, g_utf8_make_valid(text, -1), g_free);
}

static const char *last_line(FshArena *arena, int file)
{
    char *text = g_strchomp(take_text(arena, file));
    const char *start = strrchr(text, '\n');
    return fsh_arena_printf(arena, "%.*s", MOST_LAST_WORDS, start ? start + 1 : text);
}

static int64_t limit_in_seconds(void)
{
    const char *given = g_getenv("FSH_NVFUSER_SECONDS");
    gint64 seconds = USUAL_SECONDS;
    if (given)
        g_ascii_string_to_signed(given, 10, 1, INT32_MAX, &seconds, NULL);
    return seconds;
}

/* The worker's next line. `line` stays empty if it hangs up first. It is ended on failure. */
static bool receive(FshWorker *worker, const char *activity, GString *line, GError **error)
{
    FshProgress *progress = worker->progress;
    int64_t limit = limit_in_seconds();
    int64_t deadline = g_get_monotonic_time() + limit * G_USEC_PER_SEC;
    if (progress->describe)
        progress->describe(progress->data, activity);
    while (!g_str_has_suffix(line->str, "\n")) {
        if (!fsh_keep_going(progress, error) ||
            (g_get_monotonic_time() > deadline &&
             !fsh_fail(error, FSH_ERROR_LIMIT,
                       "%s took more than %" PRId64 " s, so its process was ended; "
                       "FSH_NVFUSER_SECONDS sets this limit",
                       activity, limit))) {
            fsh_process_kill(&worker->process);
            return false;
        }
        if (!fsh_process_has_answered(&worker->process)) {
            if (progress->report)
                progress->report(progress->data, -1);
            continue;
        }
        char bytes[4096];
        ssize_t count = recv(worker->process.socket, bytes, sizeof bytes, 0);
        if (count == 0 || (count < 0 && errno != EINTR)) {
            g_string_truncate(line, 0);
            return true;
        }
        g_string_append_len(line, bytes, MAX(count, 0));
    }
    return true;
}

static char **add_to_list(char **environment, const char *variable, const char *item,
                          const char *separator)
{
    const char *old = g_environ_getenv(environment, variable);
    g_autofree char *value = g_strjoin(separator, item, old && *old ? old : NULL, NULL);
    return g_environ_setenv(environment, variable, value, true);
}

static char **environment_for(FshWorkerSetup setup)
{
    static const char *const settings[][2] = {
        {"NVFUSER_DUMP", FSH_LOG_DUMPS},
        {"PYTHONSAFEPATH", "1"},
        {"OMP_NUM_THREADS", "1"},
        {"OPENBLAS_NUM_THREADS", "1"},
        {"PYTORCH_NO_CUDA_MEMORY_CACHING", "1"},
    };
    char **environment = g_environ_unsetenv(g_get_environ(), FSH_DEVICE_VARIABLE);
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        environment = g_environ_setenv(environment, settings[i][0], settings[i][1], true);
    /* Segments that compile at once mix their dumps. */
    environment = add_to_list(environment, "NVFUSER_DISABLE", "parallel_compile", ",");
    if (!setup.figures)
        return environment;
    g_autofree char *device = fsh_process_file_path(DEVICE);
    environment = g_environ_unsetenv(environment, "CUDA_VISIBLE_DEVICES");
    environment = g_environ_setenv(environment, FSH_DEVICE_VARIABLE, setup.figures, true);
    return add_to_list(environment, "LD_PRELOAD", device, ":");
}

static bool spawn(FshWorker *worker, const char *python, FshWorkerSetup setup, GError **error)
{
    g_autofree char *program = fsh_process_file_path(PROGRAM);
    g_autofree char *old_frontend = fsh_process_file_path(OLD_FRONTEND);
    g_autofree char *data = fsh_process_file_path(DATA);
    g_auto(GStrv) environment = environment_for(setup);
    FshProcessPlan plan = {(const char *[]){python, python, program, old_frontend, data, NULL},
                           (const char *const *)environment,
                           {[PROGRAM] = FSH_EMBEDDED_FILE(fsh_worker_program),
                            [OLD_FRONTEND] = FSH_EMBEDDED_FILE(fsh_old_frontend),
                            [DEVICE] = FSH_EMBEDDED_FILE(fsh_device_library),
                            [DATA] = worker->data},
                           FILE_COUNT,
                           worker->log,
                           worker->errors};
    bool has_started = fsh_process_start(&worker->process, &plan, error);
    for (int i = 0; i < DATA; i++)
        close(plan.files[i]);
    return has_started;
}

static bool refuse_python(const char *python, const char *cause, FshWorkerSetup setup,
                          GError **error)
{
    return fsh_fail(error, FSH_ERROR_FILE,
                    "nvFuser%s%s is not installed (%s: %s); run `" FSH_INSTALLER
                    "%s%s`, or set FSH_PYTHON to a Python that has it",
                    setup.version ? " " : "", setup.version ? setup.version : "", python, cause,
                    setup.version ? " " : "", setup.version ? setup.version : "");
}

static bool start(FshWorker *worker, FshArena *arena, const char *python, FshWorkerSetup setup,
                  GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GString) line = g_string_new(NULL);
    if (!spawn(worker, python, setup, &cause))
        return refuse_python(python, cause->message, setup, error);
    if (!receive(worker, "starting nvFuser", line, error))
        return false;
    json_auto_t *greeting = json_loads(line->str, 0, NULL);
    const char *version = json_string_value(json_object_get(greeting, "version"));
    if (!version) {
        fsh_process_kill(&worker->process);
        const char *words = last_line(arena, worker->errors);
        return refuse_python(python, *words ? words : "it ended without a word", setup, error);
    }
    g_free(worker->version);
    worker->version = g_strdup(version);
    return true;
}

static bool get_ready(FshWorker *worker, FshArena *arena, const char *python, FshWorkerSetup setup,
                      const char *setup_text, GError **error)
{
    /* One that hangs up between requests was ended from outside. */
    if (worker->process.id &&
        (strcmp(worker->setup, setup_text) != 0 ||
         recv(worker->process.socket, &(char){0}, 1, MSG_PEEK | MSG_DONTWAIT) >= 0))
        fsh_process_kill(&worker->process);
    g_free(worker->setup);
    worker->setup = g_strdup(setup_text);
    if (!worker->process.id && !start(worker, arena, python, setup, error))
        return false;
    take_text(arena, worker->log);
    take_text(arena, worker->errors);
    return true;
}

/* A fault inside nvFuser is an answer. Any other end is not nvFuser's doing. */
static json_t *account_for_end(FshWorker *worker, FshArena *arena, GError **error)
{
    int status = fsh_process_await_end(&worker->process);
    int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    const char *words = last_line(arena, worker->errors);
    if (signal == SIGSEGV || signal == SIGABRT || signal == SIGFPE || signal == SIGBUS ||
        signal == SIGILL)
        return json_pack("{s:s, s:s}", "signal", g_strsignal(signal), "text", words);
    return fsh_fail_null(error, FSH_ERROR_CUDA,
                         "nvFuser's process ended (%s); the next statement starts a new one",
                         signal   ? g_strsignal(signal)
                         : *words ? words
                                  : "it exited");
}

static json_t *exchange(FshWorker *worker, FshArena *arena, const char *request, GByteArray *data,
                        GError **error)
{
    if (data && !(lseek(worker->data, 0, SEEK_SET) == 0 &&
                  fsh_write_all(worker->data, data->data, data->len, NULL)))
        return fsh_fail_null(error, FSH_ERROR_LIMIT, "cannot hand over the inputs: %s",
                             g_strerror(errno));
    g_autoptr(GString) line = g_string_new(NULL);
    if (fsh_socket_send(worker->process.socket, request, strlen(request)) &&
        !receive(worker, "waiting for nvFuser", line, error))
        return NULL;
    json_t *answer =
        line->len ? json_loads(line->str, 0, NULL) : account_for_end(worker, arena, error);
    if (line->len && !json_is_object(answer)) {
        json_decref(answer);
        fsh_process_kill(&worker->process);
        return fsh_fail_null(error, FSH_ERROR_INTERNAL, "the worker's answer makes no sense: %.80s",
                             line->str);
    }
    g_autoptr(GMappedFile) after =
        data ? g_mapped_file_new_from_fd(worker->data, false, NULL) : NULL;
    if (after)
        memcpy(data->data, g_mapped_file_get_contents(after), data->len);
    json_object_set_new(answer, "version", json_string(worker->version));
    json_object_set_new(answer, "log", json_string(take_text(arena, worker->log)));
    return answer;
}

static void keep(FshWorker *worker, const char *key, json_t *answer)
{
    size_t bytes = strlen(key) + json_string_length(json_object_get(answer, "log"));
    if ((worker->kept_bytes += bytes) > MOST_KEPT_BYTES) {
        g_hash_table_remove_all(worker->answers);
        worker->kept_bytes = bytes;
    }
    g_hash_table_insert(worker->answers, g_strdup(key), json_incref(answer));
}

static const char *text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static const char *variable_or_empty(const char *name)
{
    return g_getenv(name) ? g_getenv(name) : "";
}

const FshWorkerAnswer *fsh_worker_ask(FshWorker *worker, FshArena *arena, FshWorkerSetup setup,
                                      const json_t *request, GByteArray *data, GError **error)
{
    const char *python = fsh_find_python(arena, setup.version);
    const char *setup_text =
        fsh_arena_printf(arena, "%s\n%s\n%s\n%s\n", python, setup.figures ? setup.figures : "",
                         variable_or_empty("NVFUSER_ENABLE"), variable_or_empty("NVFUSER_DISABLE"));
    g_autofree char *text = json_dumps(request, JSON_COMPACT);
    const char *key = fsh_arena_printf(arena, "%s%s\n", setup_text, text);

    json_t *answer = data ? NULL : json_incref(g_hash_table_lookup(worker->answers, key));
    bool is_reused = answer;
    if (!answer && get_ready(worker, arena, python, setup, setup_text, error))
        answer = exchange(worker, arena, key + strlen(setup_text), data, error);
    if (!answer)
        return NULL;
    fsh_arena_adopt(arena, answer, (GDestroyNotify)json_decref);
    if (!is_reused && !data)
        keep(worker, key, answer);

    const char *version = text_at(answer, "version");
    if (setup.version && !fsh_is_wanted_version(version, setup.version)) {
        refuse_python(python, fsh_arena_printf(arena, "it has %s", version), setup, error);
        return NULL;
    }
    if (text_at(answer, "lacks"))
        return fsh_fail_null(error, FSH_ERROR_SCHEDULE,
                             "the Python of nvFuser %s cannot say this fusion or its schedule: %s",
                             version, text_at(answer, "lacks"));
    FshWorkerAnswer result = {version,
                              text_at(answer, "log"),
                              json_object_get(answer, "names"),
                              json_number_value(json_object_get(answer, "seconds")),
                              is_reused,
                              text_at(answer, "exception"),
                              text_at(answer, "signal"),
                              text_at(answer, "text")};
    return fsh_arena_copy(arena, &result, sizeof result);
}

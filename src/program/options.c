#include "program/options.h"

#include <getopt.h>

#include "lang/syntax.h"
#include "lang/text.h"

const char fsh_usage[] =
    "usage: fsh [OPTION]... [SCRIPT]... [-c STATEMENT]...\n"
    "\n"
    "A shell and debugger for GPU fusion graphs. Scripts run first, then each -c,\n"
    "then the prompt if -i is given or there was nothing to run. Piped input is a\n"
    "script, and so is -. A SCRIPT may also be an nvFuser Python repro, IR dump or\n"
    "C++ test, which is imported.\n"
    "\n"
    "  -c STATEMENT    run a statement\n"
    "  -i              go on at the prompt\n"
    "  -D NAME=VALUE   bind a symbol, whatever the script binds it to\n"
    "  --echo          show each line of a script before its answer\n"
    "  --json          print one line of JSON for each command\n"
    "  --keep-going    go on after a statement fails\n"
    "  -h, --help      print this; `fsh -c help` lists the commands\n"
    "  --version       print the version\n"
    "\n"
    "Exit status: 0 all held, 1 a statement failed, 2 bad usage.\n";

enum { OPERAND = 1, JSON = 256, ECHO_OPTION, KEEP_GOING, VERSION_OPTION };

static const struct option long_options[] = {
    {"echo", no_argument, NULL, ECHO_OPTION},       {"json", no_argument, NULL, JSON},
    {"keep-going", no_argument, NULL, KEEP_GOING},  {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, VERSION_OPTION}, {0},
};

static bool add_override(FshArena *arena, FshSession *session, const char *text, GError **error)
{
    const char *equals = fsh_name_end(text);
    const FshNode *value = equals > text && *equals == '='
                               ? fsh_parse_expression(arena, equals + 1, (FshPosition){1, 1}, NULL)
                               : NULL;
    if (!value || value->kind != FSH_NODE_NUMBER)
        return fsh_fail(error, FSH_ERROR_USAGE, "-D takes NAME=NUMBER, such as -D M=128, not '%s'",
                        text);
    g_autofree char *name = g_strndup(text, (size_t)(equals - text));
    fsh_session_add_override(session, name, value->value);
    return true;
}

bool fsh_parse_options(FshArena *arena, int argc, char **argv, FshSession *session,
                       FshOptions *options, GError **error)
{
    FshConsole *console = fsh_session_console(session);
    for (int option; (option = getopt_long(argc, argv, "-:c:D:ih", long_options, NULL)) != -1;) {
        if (option == ':')
            return fsh_fail(error, FSH_ERROR_USAGE, "-%c needs a value", optopt);
        if (option == '?' && optopt > 0 && optopt < JSON)
            return fsh_fail(error, FSH_ERROR_USAGE, "unknown option -%c", optopt);
        if (option == '?')
            return fsh_fail(error, FSH_ERROR_USAGE, "unknown option %s", argv[optind - 1]);
        if (option == 'D' && !add_override(arena, session, optarg, error))
            return false;
        if (option == OPERAND)
            FSH_PUSH(arena, options->scripts, optarg);
        if (option == 'c')
            FSH_PUSH(arena, options->statements, optarg);
        options->wants_prompt |= option == 'i';
        options->wants_help |= option == 'h';
        options->wants_version |= option == VERSION_OPTION;
        console->wants_echo |= option == ECHO_OPTION;
        console->wants_json |= option == JSON;
        console->keeps_going |= option == KEEP_GOING;
    }
    for (int i = optind; i < argc; i++)
        FSH_PUSH(arena, options->scripts, argv[i]);
    return true;
}

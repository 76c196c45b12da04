/* `set`: the settings, and the faults that can be planted on purpose. */
#include "commands/settings.h"

#include "session/arguments.h"
#include "session/state.h"
#include "session/unschedule.h"
#include "view/table.h"

enum { MOST_THREADS = 1024 };

static bool says(const FshCall *call, const char *word)
{
    return fsh_same_word(call->words[1].text, word);
}

static bool *switch_of(FshSettings *settings, const FshSetting *setting)
{
    return G_STRUCT_MEMBER_P(settings, setting->offset);
}

static int *count_of(FshSettings *settings, const FshSetting *setting)
{
    return G_STRUCT_MEMBER_P(settings, setting->offset);
}

static bool read_switch(FshCall *call, const FshSetting *setting, FshSettings *settings,
                        GError **error)
{
    static const char *const choices[] = {"on", "off", NULL};
    int choice = fsh_choice_argument(call, 1, choices, error);
    *switch_of(settings, setting) = (choice == 0) != setting->is_inverted;
    return choice >= 0;
}

static json_t *show_switch(const FshSetting *setting, FshSettings *settings)
{
    return json_boolean(*switch_of(settings, setting) != setting->is_inverted);
}

static bool read_in_range(FshCall *call, int64_t least, int64_t most, int64_t *value,
                          GError **error)
{
    if (!fsh_integer_argument(call, 1, value, error))
        return false;
    return (*value >= least && *value <= most) ||
           fsh_fail_at(error, call->words[1].position, FSH_ERROR_USAGE,
                       "%s is from %" PRId64 " to %" PRId64, call->words[0].text, least, most);
}

static bool read_count(FshCall *call, const FshSetting *setting, FshSettings *settings,
                       GError **error)
{
    int64_t count = 0;
    if (!says(call, setting->zero_word) && !read_in_range(call, 0, setting->most, &count, error))
        return false;
    *count_of(settings, setting) = (int)count;
    return true;
}

static json_t *show_count(const FshSetting *setting, FshSettings *settings)
{
    int count = *count_of(settings, setting);
    return count ? json_integer(count) : json_string(setting->zero_word);
}

static bool read_seed(FshCall *call, const FshSetting *setting G_GNUC_UNUSED, FshSettings *settings,
                      GError **error)
{
    int64_t seed;
    if (!read_in_range(call, 0, INT64_MAX, &seed, error))
        return false;
    settings->seed = (uint64_t)seed;
    return true;
}

static json_t *show_seed(const FshSetting *setting G_GNUC_UNUSED, FshSettings *settings)
{
    return json_integer((json_int_t)settings->seed);
}

static bool read_arch(FshCall *call, const FshSetting *setting G_GNUC_UNUSED, FshSettings *settings,
                      GError **error)
{
    settings->lowering.arch = fsh_find_arch(call->words[1].text, error);
    return settings->lowering.arch || fsh_locate_error(error, call->words[1].position);
}

static json_t *show_arch(const FshSetting *setting G_GNUC_UNUSED, FshSettings *settings)
{
    return json_string(settings->lowering.arch->name);
}

static const char *const lowering_names[] = {"fsh", "nvfuser", NULL};

static bool read_lowering(FshCall *call, const FshSetting *setting G_GNUC_UNUSED,
                          FshSettings *settings, GError **error)
{
    int choice = fsh_choice_argument(call, 1, lowering_names, error);
    settings->uses_nvfuser = choice == 1;
    return choice >= 0;
}

static json_t *show_lowering(const FshSetting *setting G_GNUC_UNUSED, FshSettings *settings)
{
    return json_string(lowering_names[settings->uses_nvfuser]);
}

static bool read_version(FshCall *call, const FshSetting *setting G_GNUC_UNUSED,
                         FshSettings *settings, GError **error)
{
    const FshWord *word = &call->words[1];
    settings->nvfuser_version =
        says(call, "default") ? NULL : fsh_arena_strdup(call->fusion->arena, word->text);
    return !settings->nvfuser_version ||
           g_regex_match_simple("^[0-9][0-9a-z.]*$", word->text, G_REGEX_DOLLAR_ENDONLY, 0) ||
           fsh_fail_at(error, word->position, FSH_ERROR_USAGE,
                       "expected a version such as 0.2.36, or default");
}

static json_t *show_version(const FshSetting *setting G_GNUC_UNUSED, FshSettings *settings)
{
    return json_string(settings->nvfuser_version ? settings->nvfuser_version : "default");
}

static bool read_alias(FshCall *call, const FshSetting *setting G_GNUC_UNUSED,
                       FshSettings *settings, GError **error)
{
    const FshWord *word = &call->words[1];
    FshLowerOptions *options = &settings->lowering;
    __typeof__(options->aliases) before = options->aliases;
    options->aliases = (__typeof__(before)){0};
    if (says(call, "off"))
        return true;
    g_auto(GStrv) names = g_strsplit(word->text, "=", 0);
    if (g_strv_length(names) != 2)
        return fsh_fail_at(error, word->position, FSH_ERROR_USAGE,
                           "expected T5=T2, which puts T5 in the memory of T2; T5=off; or off");
    FshForcedAlias alias = {fsh_find_tensor(call->fusion, names[0], word->position, error), NULL};
    if (!alias.tensor)
        return false;
    FSH_EACH (other, before)
        if (other.tensor != alias.tensor)
            FSH_PUSH(call->fusion->arena, options->aliases, other);
    if (fsh_same_word(names[1], "off"))
        return true;
    FshPosition second = {word->position.line, word->position.column + (int)strlen(names[0]) + 1};
    alias.storage = fsh_find_tensor(call->fusion, names[1], second, error);
    if (!alias.storage)
        return false;
    if (alias.storage == alias.tensor)
        return fsh_fail_at(error, second, FSH_ERROR_USAGE, "an alias needs two different tensors");
    FSH_PUSH(call->fusion->arena, options->aliases, alias);
    return true;
}

static json_t *show_aliases(const FshSetting *setting G_GNUC_UNUSED, FshSettings *settings)
{
    g_autoptr(GString) text = g_string_new(NULL);
    FSH_EACH (alias, settings->lowering.aliases)
        g_string_append_printf(text, "%s%s=%s", text->len ? " " : "", alias.tensor->name,
                               alias.storage->name);
    return json_string(text->len ? text->str : "off");
}

#define SWITCH(member) "on|off", read_switch, show_switch, .offset = offsetof(FshSettings, member)
#define COUNT(member, word)                                                                        \
    "N|" word, read_count, show_count, .offset = offsetof(FshSettings, member), .zero_word = word

const FshSetting fsh_settings[] = {
    {"seed", "N", read_seed, show_seed, .summary = "of the random inputs"},
    {"arch", "ARCH", read_arch, show_arch, .summary = "the GPU whose limits apply, such as sm_80"},
    {"lowering", "fsh|nvfuser", read_lowering, show_lowering,
     .summary = "whose kernels are shown, run and debugged"},
    {"nvfuser", "VERSION|default", read_version, show_version,
     .summary = "which of the installed versions of nvFuser is asked"},
    {"checks", SWITCH(checks), .summary = "the simulator looks for races and bad accesses"},
    {"validate", SWITCH(validate), .summary = "`run` compares with the unscheduled definition"},
    {"threads", COUNT(threads, "all"), .most = MOST_THREADS,
     .summary = "CPU threads for the simulator"},
    {"strict", SWITCH(is_strict),
     .summary = "off runs `mend` when a command needs it, instead of refusing the schedule"},
    {"pass.syncs", SWITCH(lowering.omit_barriers), .is_inverted = true,
     .summary = "what if: off leaves out every barrier but those inside a reduction"},
    {"pass.predicates", SWITCH(lowering.omit_predicates), .is_inverted = true,
     .summary = "what if: off leaves out every predicate"},
    {"drop.barrier", COUNT(lowering.dropped_barrier, "off"), .most = INT_MAX,
     .summary = "what if: leave out the Nth barrier, counting from 1"},
    {"drop.predicate", COUNT(lowering.dropped_predicate, "off"), .most = INT_MAX,
     .summary = "what if: leave out the Nth predicate, counting from 1"},
    {"fast_math", SWITCH(lowering.fast_math),
     .summary = "kernels use the GPU's approximate exp, log, division and roots in f32"},
    {"alias", "T=T|off", read_alias, show_aliases,
     .summary = "what if: T5=T2 puts T5 in the memory of T2, whether or not that is free"},
    {0},
};

static const char *value_text(FshArena *arena, const json_t *value)
{
    if (json_is_boolean(value))
        return json_is_true(value) ? "on" : "off";
    if (json_is_integer(value))
        return fsh_arena_printf(arena, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    return json_string_value(value);
}

/* All of them if `only` is NULL. */
static void list_settings(FshCall *call, const FshSetting *only)
{
    call->session->frame->only_looks = true;
    json_t *values = json_object();
    FshTable *table = fsh_table_new(call->reply, "setting", "now", "takes", "meaning", NULL);
    for (const FshSetting *setting = fsh_settings; setting->name; setting++) {
        if (only && setting != only)
            continue;
        json_t *value = setting->show(setting, fsh_session_settings(call->session));
        fsh_table_row(table, setting->name, value_text(call->arena, value), setting->usage,
                      setting->summary);
        json_object_set_new(values, setting->name, value);
    }
    fsh_table_print(table);
    fsh_reply_set(call->reply, "settings", values);
}

static bool run_set(FshCall *call, GError **error)
{
    const char *names[G_N_ELEMENTS(fsh_settings)];
    for (size_t i = 0; i < G_N_ELEMENTS(fsh_settings); i++)
        names[i] = fsh_settings[i].name;
    int index = call->count > 0 ? fsh_choice_argument(call, 0, names, error) : 0;
    if (index < 0)
        return false;
    const FshSetting *setting = &fsh_settings[index];
    if (call->count < 2) {
        list_settings(call, call->count > 0 ? setting : NULL);
        return true;
    }
    /* Not fsh_session_settings, which would ask the driver for the default architecture. */
    FshSettings changed = call->session->settings;
    if (!setting->read(call, setting, &changed, error))
        return false;
    bool is_new_arch = changed.lowering.arch != call->session->settings.lowering.arch;
    call->session->settings = changed;
    if (is_new_arch)
        fsh_check_auto_assumptions(call->session, call->reply);
    return true;
}

static const FshCommand commands[] = {
    {"set", "[SETTING [VALUE]]", run_set, .is_journaled = true,
     .summary = "change a setting or plant a fault; alone, list them",
     .details = "The settings are seed, arch, lowering, nvfuser, checks, validate, threads and "
                "strict. The faults are "
                "pass.syncs off, pass.predicates off, drop.barrier N, drop.predicate N and alias "
                "T5=T2: they show what a barrier or a predicate is for, or reproduce the bug of "
                "another compiler. `undo` takes a `set` back, and `save` writes it.",
     .example = "set arch sm_80\nset pass.syncs off\nset\nset pass.syncs on\n"},
    {0},
};

const FshCommandFamily fsh_settings_commands = {"Settings", commands};

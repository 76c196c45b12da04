#include "commands/pictures.h"

#include "commands/diff.h"
#include "commands/lowering.h"
#include "commands/model_words.h"
#include "commands/output_file.h"
#include "session/arguments.h"

enum { WHAT_WORD, FILE_WORD, FIRST_DETAIL };

bool fsh_begin_subject(FshCall *call, FshSubject *subject, GError **error)
{
    if (call->fusion->outputs.count == 0)
        return fsh_fail(error, FSH_ERROR_USAGE,
                        "there is nothing to draw yet; define a tensor and mark it with `output`");
    *subject = (FshSubject){
        .arena = call->arena, .fusion = call->fusion, .model = fsh_session_model(call->session)};
    return true;
}

static bool read_focus(FshCall *call, FshSubject *subject, GError **error)
{
    for (int i = FIRST_DETAIL; i < call->count; i++) {
        if (fsh_names_an_axis(call, call->words[i].text)) {
            FshAxis *axis = fsh_model_axis_argument(call, i, error);
            if (!axis)
                return false;
            FSH_PUSH(call->arena, subject->axes, axis);
        } else {
            FshTensor *tensor = fsh_live_tensor_argument(call, i, error);
            if (!tensor)
                return false;
            FSH_PUSH(call->arena, subject->tensors, tensor);
        }
    }
    return true;
}

static const char *draw_fusion(FshCall *call, FshSubject *subject, GError **error)
{
    return read_focus(call, subject, error) ? fsh_draw_fusion(subject, error) : NULL;
}

static const char *draw_transforms(FshCall *call, FshSubject *subject, GError **error)
{
    return read_focus(call, subject, error) ? fsh_draw_transforms(subject, error) : NULL;
}

static const char *draw_loops(FshCall *call, FshSubject *subject, GError **error)
{
    const FshLowering *lowering = read_focus(call, subject, error)
                                      ? fsh_lowered_through(call, fsh_pass_count(), error)
                                      : NULL;
    return lowering ? fsh_draw_loops(subject, lowering, error) : NULL;
}

static const char *draw_shared_memory(FshCall *call, FshSubject *subject, GError **error)
{
    const FshLowering *lowering = read_focus(call, subject, error)
                                      ? fsh_lowered_through(call, fsh_pass_count(), error)
                                      : NULL;
    return lowering ? fsh_draw_shared_memory(subject, lowering, error) : NULL;
}

static const char *draw_chain(FshCall *call, FshSubject *subject, GError **error)
{
    if (call->count != FIRST_DETAIL + 3)
        return fsh_fail_null(error, FSH_ERROR_USAGE,
                             "`render why` takes a file, a mode and two axes, as in `render why "
                             "why.png loop T2[0] T4[0]`");
    FshMode mode;
    if (!fsh_mode_argument(call, FIRST_DETAIL, &mode, error))
        return NULL;
    FshAxis *a = fsh_model_axis_argument(call, FIRST_DETAIL + 1, error);
    FshAxis *b = a ? fsh_model_axis_argument(call, FIRST_DETAIL + 2, error) : NULL;
    return b ? fsh_draw_chain(subject, mode, a, b) : NULL;
}

static const char *draw_diff(FshCall *call, FshSubject *subject, GError **error)
{
    if (call->count != FIRST_DETAIL + 1)
        return fsh_fail_null(error, FSH_ERROR_USAGE,
                             "`render diff` takes a file and a checkpoint, as in `render diff "
                             "diff.png before`");
    const FshDiff *diff = fsh_diff_argument(call, FIRST_DETAIL, error);
    return diff ? fsh_draw_diff(subject->arena, diff, call->words[FIRST_DETAIL].text) : NULL;
}

static const struct {
    const char *name;
    const char *(*draw)(FshCall *call, FshSubject *subject, GError **error);
} kinds[] = {
    {"fusion", draw_fusion}, {"transforms", draw_transforms},
    {"loops", draw_loops},   {"smem", draw_shared_memory},
    {"why", draw_chain},     {"diff", draw_diff},
};

/* The modes, then the other kinds. */
static int kind_argument(FshCall *call, GError **error)
{
    const char *choices[FSH_MODE_COUNT + G_N_ELEMENTS(kinds) + 1] = {0};
    for (int mode = 0; mode < FSH_MODE_COUNT; mode++)
        choices[mode] = fsh_mode_name(mode);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        choices[FSH_MODE_COUNT + i] = kinds[i].name;
    return fsh_choice_argument(call, WHAT_WORD, choices, error);
}

static bool render(FshCall *call, GError **error)
{
    const FshWord *file = &call->words[FILE_WORD];
    int kind = kind_argument(call, error);
    if (kind < 0)
        return false;
    FshPictureFormat format = FSH_DOT;
    if (!fsh_is_unnamed_stream(file->text) && !fsh_picture_format(file->text, &format, error))
        return fsh_locate_error(error, file->position);
    FshSubject subject;
    if (!fsh_begin_subject(call, &subject, error))
        return false;

    const char *dot = NULL;
    if (kind >= FSH_MODE_COUNT)
        dot = kinds[kind - FSH_MODE_COUNT].draw(call, &subject, error);
    else if (read_focus(call, &subject, error))
        dot = fsh_draw_groups(&subject, (FshMode)kind, error);
    g_autoptr(GBytes) bytes = dot ? fsh_render_picture(dot, format, error) : NULL;
    return bytes && fsh_answer_with_file(call, FILE_WORD, g_bytes_get_data(bytes, NULL),
                                         g_bytes_get_size(bytes), error);
}

static const FshCommand commands[] = {
    {"render",
     "MODE|fusion|transforms|loops|smem FILE [T|AXIS...] | why FILE MODE AXIS AXIS | "
     "diff FILE CHECKPOINT",
     render, .least_words = 2, .most_words = FSH_ANY_COUNT,
     .summary = "draw a picture, as .png, .svg, .pdf or .dot",
     .details = "A MODE draws its groups and their graph, `fusion` the flow of data, `transforms` "
                "each tensor from root to loop, `loops` the loop nest with buffers and barriers, "
                "`smem` shared memory over time, `why` the chain that maps two axes, and `diff` "
                "what changed since a checkpoint. Naming tensors draws only those; naming an axis "
                "makes its group stand out.",
     .example = FSH_PICTURE_EXAMPLE "render loop loop.svg\nrender transforms e.dot E"},
    {0},
};

const FshCommandFamily fsh_pictures_commands = {"Pictures", commands};

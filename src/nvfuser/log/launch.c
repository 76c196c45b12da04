#include "nvfuser/log/launch.h"

enum { VECTOR_BYTES = 16 };

/* What follows `label`, or NULL. */
static const char *after(const char *line, const char *label)
{
    const char *at = strstr(line, label);
    return at ? at + strlen(label) : NULL;
}

static int64_t integer_after(const char *line, const char *label)
{
    const char *at = after(line, label);
    return at ? g_ascii_strtoll(at, NULL, 10) : 0;
}

void fsh_read_launch_parameters(FshPrintedLaunch *launch, const char *line)
{
    static const char *const labels[2][3] = {{"BlockDim.x =", "BlockDim.y =", "BlockDim.z ="},
                                             {"GridDim.x =", "GridDim.y =", "GridDim.z ="}};
    /* A dimension that the kernel does not use is printed as -1. */
    for (int i = 0; i < 3; i++) {
        launch->block[i] = MAX(integer_after(line, labels[0][i]), 1);
        launch->grid[i] = MAX(integer_after(line, labels[1][i]), 1);
    }
    launch->shared_bytes = MAX(integer_after(line, "Smem Size ="), 0);
    launch->has_dimensions = after(line, "Smem Size = ");
}

void fsh_read_arguments_heading(FshPrintedLaunch *launch, const char *line)
{
    launch->has_arguments = true;
    if (after(line, " group "))
        launch->group = (int)CLAMP(integer_after(line, " group "), 0, G_MAXINT16);
}

/* The rest of `[2, 3]`, after its bracket. Yields the count, or -1. */
static int read_sizes(const char *at, int64_t *sizes)
{
    int count = 0;
    while (at && *at != ']') {
        char *end;
        if (count == FSH_MAX_RANK || !g_ascii_isdigit(*at))
            return -1;
        sizes[count++] = g_ascii_strtoll(at, &end, 10);
        at = end + strspn(end, ", ");
    }
    return at ? count : -1;
}

static int element_bytes(const char *dtype)
{
    return g_str_has_prefix(dtype, "double") || g_str_has_prefix(dtype, "long") ? 8
           : g_str_has_prefix(dtype, "float") || g_str_has_prefix(dtype, "int") ? 4
           : g_str_has_prefix(dtype, "c10::")                                   ? 2
                                                                                : 1;
}

static bool read_tensor(FshArena *arena, const char *line, FshPrintedArgument *argument)
{
    FshTorchShape shape = {0};
    const char *dtype = after(line, "dtype: ");
    const char *pointer = after(line, "pointer: ");
    const char *strides = after(line, "strides: [");
    shape.rank = read_sizes(after(line, "shape: ["), shape.sizes);
    if (shape.rank < 0 || !dtype || !pointer ||
        (strides && read_sizes(strides, shape.strides) != shape.rank))
        return false;
    if (!strides)
        fsh_torch_lay_out(&shape, FSH_TORCH_CONTIGUOUS);
    argument->address = g_ascii_strtoull(pointer, NULL, 10);
    argument->has_strides = strides;
    argument->is_cpu = strstr(line, "device: cpu");
    argument->is_zeroed = integer_after(line, "is_zero_initialized:");
    shape.offset = (int64_t)(argument->address % VECTOR_BYTES) / element_bytes(dtype);
    argument->shape = fsh_arena_copy(arena, &shape, sizeof shape);
    return true;
}

static bool read_scalar(const char *line, FshValue *value)
{
    char *end;
    bool is_true = g_str_has_prefix(line, "true");
    if (is_true || g_str_has_prefix(line, "false")) {
        *value = (FshValue){.dtype = FSH_BOOL, .integer = is_true};
        return true;
    }
    *value = (FshValue){.dtype = FSH_I64, .integer = g_ascii_strtoll(line, &end, 10)};
    if (end == line || end[strspn(end, " \t")])
        *value = FSH_REAL(g_ascii_strtod(line, &end));
    return end > line && !end[strspn(end, " \t")];
}

bool fsh_read_argument_line(FshArena *arena, FshPrintedLaunch *launch, const char *line)
{
    FshPrintedArgumentList *lists[] = {NULL, &launch->inputs, &launch->outputs, &launch->buffers};
    static const char *const headings[] = {"Inputs:", "Outputs:", "Intermediate global buffers:"};
    for (size_t i = 0; i < G_N_ELEMENTS(headings); i++)
        if (launch->filling == lists[i] && g_str_has_prefix(line, headings[i])) {
            launch->filling = lists[i + 1];
            return true;
        }
    FshPrintedArgument argument = {0};
    bool is_read = g_str_has_prefix(line, "Tensor:")
                       ? read_tensor(arena, line, &argument)
                       : launch->filling == &launch->inputs && read_scalar(line, &argument.value);
    if (is_read && launch->filling)
        FSH_PUSH(arena, *launch->filling, argument);
    return !*line || (is_read && launch->filling);
}

bool fsh_has_all_arguments(const FshPrintedLaunch *launch)
{
    return launch && launch->filling == &launch->buffers;
}

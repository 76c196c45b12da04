#include "inspect/inspect.h"

#include "inspect/operation.h"
#include "inspect/quotation.h"
#include "session/arguments.h"

static const struct {
    const char *name;
    FshParallelType x;
    bool is_size;
} built_ins[] = {
    {"threadIdx", FSH_TIDX, false},
    {"blockIdx", FSH_BIDX, false},
    {"blockDim", FSH_TIDX, true},
    {"gridDim", FSH_BIDX, true},
};

static const char WRITTEN[] = "value";

static int find_built_in(const FshNode *node)
{
    for (int i = 0; node->kind == FSH_NODE_NAME && i < (int)G_N_ELEMENTS(built_ins); i++) {
        if (strcmp(built_ins[i].name, node->name) == 0)
            return i;
    }
    return -1;
}

static bool inspect_built_in(const FshInspector *inspector, const FshNode *node, FshValue *value,
                             GError **error)
{
    const FshViewpoint *viewpoint = &inspector->viewpoint;
    int row = node->kind == FSH_NODE_ATTRIBUTE ? find_built_in(node->children.items[0]) : -1;
    int axis = row < 0 ? -1 : fsh_find_word(node->name, (const char *[]){"x", "y", "z"}, 3);
    if (find_built_in(node) >= 0)
        return fsh_fail_at(error, node->position, FSH_ERROR_USAGE,
                           "name one part, as in %s.x; `where` shows the thread and the block",
                           node->name);
    if (node->kind == FSH_NODE_ATTRIBUTE && g_str_equal(node->name, "data"))
        return fsh_fail_at(
            error, node->position, FSH_ERROR_USAGE,
            "the simulator has no addresses; print the index that is added to this one");
    if (axis < 0)
        return fsh_fail_at(error, node->position, FSH_ERROR_USAGE,
                           "expected one value, such as threadIdx.x, a variable or T[i, j]");
    if (!viewpoint->point)
        return fsh_fail_at(error, node->position, FSH_ERROR_USAGE, "no thread is running");
    FshParallelType type = built_ins[row].x + axis;
    *value = (FshValue){.dtype = FSH_I32,
                        .integer = built_ins[row].is_size
                                       ? viewpoint->machine->block->code->kernel->dims[type]
                                       : fsh_viewpoint_index(viewpoint, type)};
    return true;
}

static bool refuse_read(FshFaultKind kind, GError **error)
{
    return fsh_fail(error, FSH_ERROR_FAULT, "%s",
                    kind == FSH_FAULT_UNINITIALISED ? "not written yet"
                    : kind == FSH_FAULT_OVERWRITTEN ? "another buffer has its place"
                    : kind == FSH_FAULT_RACE        ? "an asynchronous copy is on its way there"
                                                    : fsh_fault_name(kind));
}

static bool read_place(const FshInspector *inspector, const FshBuffer *buffer, int64_t index,
                       FshValue *value, GError **error)
{
    FshFaultKind kind = fsh_read_place(&inspector->viewpoint, buffer, index, value);
    return !kind || refuse_read(kind, error);
}

static bool inspect_element(const FshInspector *inspector, const FshNode *node, FshValue *value,
                            GError **error)
{
    const FshBuffer *buffer = fsh_addressed_buffer(inspector, node);
    FshTile tile;
    int64_t shape[FSH_MAX_RANK];
    if (!(buffer ? fsh_inspect_places(inspector, node, buffer, &tile, error)
                 : fsh_inspect_tile(inspector, node, &tile, error)))
        return false;
    if (fsh_tile_shape(&tile, shape) != 1)
        return fsh_fail_at(error, node->position, FSH_ERROR_USAGE,
                           "expected one element here; give each axis a subscript");
    if (buffer)
        return read_place(inspector, buffer, tile.starts[0], value, error);
    buffer = inspector->viewpoint.machine
                 ? fsh_whole_buffer(inspector->viewpoint.machine->program, tile.tensor)
                 : NULL;
    if (buffer)
        return read_place(
            inspector, buffer,
            fsh_element_index(inspector->viewpoint.machine->program, buffer, tile.starts), value,
            error);
    if (!inspector->debugger)
        return fsh_fail_at(error, node->position, FSH_ERROR_USAGE,
                           "here %s can only be read as the CUDA reads it: %s.buffer[INDEX]",
                           tile.tensor->name, tile.tensor->name);
    g_autoptr(FshArena) arena = fsh_arena_new();
    const FshRecalled *cell = fsh_recall_tile(arena, inspector->debugger, &tile, error);
    if (!cell)
        return false;
    *value = cell->value;
    return cell->is_known || fsh_fail(error, FSH_ERROR_FAULT, "not stored by this block so far");
}

/* Whether it names a variable somewhere in the program. */
static bool suggest_names(const FshInspector *inspector, FshSuggestion *suggestion)
{
    const FshMachine *machine = inspector->viewpoint.machine;
    const FshProgram *program = machine ? machine->program : inspector->program;
    if (!program)
        return false;
    FSH_EACH (variable, program->variables) {
        if (strcmp(variable->name, suggestion->word) == 0)
            return true;
        fsh_suggest(suggestion, variable->name);
    }
    FSH_EACH (buffer, program->buffers) {
        if (strcmp(buffer->name, suggestion->word) == 0)
            return true;
        fsh_suggest(suggestion, buffer->name);
    }
    return false;
}

static bool refuse_name(const FshInspector *inspector, const FshNode *node, GError **error)
{
    FshSuggestion suggestion = {.word = node->name};
    if (suggest_names(inspector, &suggestion))
        return fsh_fail_at(error, node->position, FSH_ERROR_USAGE,
                           "%s is not in scope at this line; `list` shows where it is declared",
                           node->name);
    fsh_fail_unknown(error, "name", &suggestion, "`list` shows the kernel's variables");
    return fsh_locate_error(error, node->position);
}

static const FshVariable *find_argument(const FshViewpoint *viewpoint, const char *name)
{
    if (!viewpoint->point)
        return NULL;
    return FSH_FIND(argument, viewpoint->machine->block->code->kernel->arguments,
                    strcmp(argument->name, name) == 0);
}

/* nvFuser's T0.logical_size[1] and T0.alloc_stride[0] are arguments with those names. */
static const FshVariable *find_size(const FshViewpoint *viewpoint, const FshNode *node)
{
    const FshNode *array = node->children.items[0];
    const FshNode *owner = array->kind == FSH_NODE_ATTRIBUTE ? array->children.items[0] : array;
    if (node->children.count != 2 || owner->kind != FSH_NODE_NAME ||
        node->children.items[1]->kind != FSH_NODE_NUMBER)
        return NULL;
    g_autoptr(FshArena) scratch = fsh_arena_new();
    const char *path =
        fsh_arena_printf(scratch, "%s%s%s[%" PRId64 "]", owner->name, owner == array ? "" : ".",
                         owner == array ? "" : array->name, node->children.items[1]->value.integer);
    return find_argument(viewpoint, fsh_unaliased(scratch, viewpoint, path));
}

static bool inspect_subscripted(const FshInspector *inspector, const FshNode *node, FshValue *value,
                                GError **error)
{
    const FshVariable *size = find_size(&inspector->viewpoint, node);
    if (size)
        *value = size->argument_value;
    return size || inspect_element(inspector, node, value, error);
}

static bool inspect_name(const FshInspector *inspector, const FshNode *node, FshValue *value,
                         GError **error)
{
    const FshViewpoint *viewpoint = &inspector->viewpoint;
    if (viewpoint->written && strcmp(node->name, WRITTEN) == 0) {
        *value = *viewpoint->written;
        return true;
    }
    const FshBinding *binding = fsh_find_binding(viewpoint, node->name);
    if (binding && binding->variable)
        return fsh_read_binding(viewpoint, binding, value) ||
               fsh_fail(error, FSH_ERROR_FAULT,
                        "this thread did not take the branch that declares it");
    const FshVariable *argument = find_argument(viewpoint, node->name);
    FshOperand named = fsh_fusion_find(inspector->fusion, node->name);
    if (argument || named.scalar) {
        *value = argument ? argument->argument_value : named.scalar->value;
        return true;
    }
    if (named.tensor || fsh_addressed_buffer(inspector, node))
        return inspect_element(inspector, node, value, error);
    return find_built_in(node) >= 0 ? inspect_built_in(inspector, node, value, error)
                                    : refuse_name(inspector, node, error);
}

bool fsh_inspect_value(const FshInspector *inspector, const FshNode *node, FshValue *value,
                       GError **error)
{
    switch (node->kind) {
    case FSH_NODE_NUMBER:
        *value = node->value;
        return true;
    case FSH_NODE_NAME:
        return inspect_name(inspector, node, value, error);
    case FSH_NODE_OPERATOR:
    case FSH_NODE_CALL:
        return fsh_inspect_operation(inspector, node, value, error);
    case FSH_NODE_SUBSCRIPT:
        return inspect_subscripted(inspector, node, value, error);
    default:
        return inspect_built_in(inspector, node, value, error);
    }
}

bool fsh_check_names(const FshInspector *inspector, const FshNode *node, GError **error)
{
    if (!node)
        return true;
    if ((node->kind == FSH_NODE_OPERATOR || node->kind == FSH_NODE_CALL) &&
        !fsh_check_operation(node, error))
        return false;
    FSH_EACH (child, node->children) {
        if (!fsh_check_names(inspector, child, error))
            return false;
    }
    if (node->kind != FSH_NODE_NAME || find_built_in(node) >= 0 || strcmp(node->name, WRITTEN) == 0)
        return true;
    FshOperand named = fsh_fusion_find(inspector->fusion, node->name);
    g_autoptr(FshArena) scratch = fsh_arena_new();
    return named.tensor || named.scalar ||
           fsh_unaliased(scratch, &inspector->viewpoint, node->name) != node->name ||
           suggest_names(inspector, &(FshSuggestion){.word = node->name}) ||
           refuse_name(inspector, node, error);
}

/* Reads subscripts: of a tensor in its coordinates, or of a buffer as the CUDA writes them. */

static bool inspect_integer(const FshInspector *inspector, const FshNode *node, int64_t *integer,
                            GError **error)
{
    FshValue value = {0};
    if (!fsh_inspect_value(inspector, node, &value, error))
        return false;
    *integer = value.integer;
    return !fsh_dtype_is_real(value.dtype) ||
           fsh_fail_at(error, node->position, FSH_ERROR_USAGE, "a subscript is a whole number");
}

/* As in Python, a negative subscript counts from the end, and a range is cut to the axis. */
static bool inspect_subscript(const FshInspector *inspector, const FshNode *node, int64_t size,
                              int64_t *start, int64_t *stop, GError **error)
{
    if (node->kind != FSH_NODE_RANGE) {
        if (!inspect_integer(inspector, node, start, error))
            return false;
        if (*start < -size || *start >= size)
            return fsh_fail_at(error, node->position, FSH_ERROR_USAGE,
                               "%" PRId64 " is out of range: this axis has %" PRId64 " elements",
                               *start, size);
        *start += *start < 0 ? size : 0;
        *stop = *start + 1;
        return true;
    }
    int64_t ends[2] = {0, size};
    for (int i = 0; i < 2; i++) {
        const FshNode *end = node->children.items[i];
        if (end && !inspect_integer(inspector, end, &ends[i], error))
            return false;
        ends[i] = CLAMP(ends[i] + (ends[i] < 0 ? size : 0), 0, size);
    }
    *start = ends[0];
    *stop = MAX(ends[0], ends[1]);
    return true;
}

static bool inspect_subscripts(const FshInspector *inspector, const FshNode *node, const char *name,
                               FshTile *tile, GError **error)
{
    int count = node->kind == FSH_NODE_SUBSCRIPT ? node->children.count - 1 : 0;
    if (count > 0 && count != tile->rank)
        return fsh_fail_at(error, node->position, FSH_ERROR_USAGE,
                           "%s takes %d subscript%s, not %d; `:` stands for a whole axis", name,
                           tile->rank, tile->rank == 1 ? "" : "s", count);
    for (int axis = 0; axis < count; axis++) {
        if (!inspect_subscript(inspector, node->children.items[axis + 1], tile->stops[axis],
                               &tile->starts[axis], &tile->stops[axis], error))
            return false;
    }
    return true;
}

static const FshNode *subscripted(const FshNode *node)
{
    return node->kind == FSH_NODE_SUBSCRIPT ? node->children.items[0] : node;
}

static bool inspect_quoted_element(const FshInspector *inspector, const FshNode *node,
                                   const FshAccess *access, FshTile *tile, GError **error)
{
    bool is_known = access->coordinates.count >= tile->rank;
    for (int axis = 0; is_known && axis < tile->rank; axis++) {
        FshValue value;
        is_known = fsh_viewpoint_evaluate(&inspector->viewpoint, access->coordinates.items[axis],
                                          &value, &(FshFaultKind){0}) &&
                   value.integer >= 0 && value.integer < tile->stops[axis];
        tile->starts[axis] = value.integer;
        tile->stops[axis] = is_known ? value.integer + 1 : 0;
    }
    return is_known || fsh_fail_at(error, node->position, FSH_ERROR_USAGE,
                                   "in this thread, and at this line, that index stands for no "
                                   "element of %s; give the element's own coordinates",
                                   tile->tensor->name);
}

bool fsh_inspect_tile(const FshInspector *inspector, const FshNode *node, FshTile *tile,
                      GError **error)
{
    const FshNode *name = subscripted(node);
    if (name->kind != FSH_NODE_NAME)
        return fsh_fail_at(error, node->position, FSH_ERROR_USAGE,
                           "expected a tensor or its elements, as in T[3, 5]");
    *tile =
        (FshTile){.tensor = fsh_find_tensor(inspector->fusion, name->name, name->position, error)};
    if (!tile->tensor)
        return false;
    tile->rank = fsh_tensor_shape(tile->tensor, tile->stops);
    FshAccess access = fsh_quoted_access(&inspector->viewpoint, node);
    bool is_coordinate =
        access.buffer && tile->rank == 1 && node->children.items[1]->kind == FSH_NODE_NUMBER;
    if (access.buffer &&
        fsh_buffer_tensor(inspector->viewpoint.machine->program, access.buffer) == tile->tensor &&
        !is_coordinate)
        return inspect_quoted_element(inspector, node, &access, tile, error);
    return inspect_subscripts(inspector, node, name->name, tile, error);
}

/* Whether T[i] is the same in the tensor's coordinates as in the buffer's. */
static bool is_element_in_place(const FshInspector *inspector, const FshNode *node,
                                const FshBuffer *buffer, int64_t size)
{
    int64_t index;
    return buffer->is_whole && inspect_integer(inspector, node->children.items[1], &index, NULL) &&
           index >= 0 && index < size &&
           fsh_element_index(inspector->viewpoint.machine->program, buffer, &index) == index;
}

const FshBuffer *fsh_addressed_buffer(const FshInspector *inspector, const FshNode *node)
{
    const FshNode *name = subscripted(node);
    bool is_explicit = name->kind == FSH_NODE_ATTRIBUTE && fsh_same_word(name->name, "buffer");
    if (is_explicit)
        name = name->children.items[0];
    if (name->kind != FSH_NODE_NAME || !inspector->viewpoint.machine)
        return NULL;
    const FshBuffer *buffer = fsh_find_buffer(&inspector->viewpoint, name->name);
    /* nvFuser's kernels use the names of the fusion's tensors for others. */
    const FshTensor *named = fsh_fusion_find(inspector->fusion, name->name).tensor;
    if (!buffer || is_explicit || !named ||
        named != fsh_buffer_tensor(inspector->viewpoint.machine->program, buffer) ||
        buffer->rank < 0)
        return buffer;
    if (node->kind != FSH_NODE_SUBSCRIPT)
        return buffer->is_scalar ? buffer : NULL;
    if (node->children.count != 2)
        return NULL;
    if (buffer->rank != 1)
        return buffer;
    return fsh_quoted_access(&inspector->viewpoint, node).buffer &&
                   !is_element_in_place(inspector, node, buffer, buffer->shape[0])
               ? buffer
               : NULL;
}

bool fsh_inspect_places(const FshInspector *inspector, const FshNode *node, const FshBuffer *buffer,
                        FshTile *tile, GError **error)
{
    *tile = (FshTile){.rank = 1, .stops = {buffer->size}};
    bool has_one = node->kind == FSH_NODE_SUBSCRIPT && node->children.count == 2;
    const FshNode *index = has_one ? node->children.items[1] : NULL;
    if (!index || index->kind == FSH_NODE_RANGE || index->kind == FSH_NODE_NUMBER)
        return inspect_subscripts(inspector, node, buffer->name, tile, error);
    /* A computed index of -1 is the fault being looked for, not the last place. */
    if (!inspect_integer(inspector, index, &tile->starts[0], error))
        return false;
    tile->starts[0] = CLAMP(tile->starts[0], -1, buffer->size);
    tile->stops[0] = tile->starts[0] + 1;
    return true;
}

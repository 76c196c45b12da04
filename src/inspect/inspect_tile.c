#include "inspect/inspect_tile.h"

#include <inttypes.h>

#include "inspect/quotation.h"
#include "session/arguments.h"

static bool inspect_integer(const FshInspector *inspector, const FshNode *node, int64_t *integer,
                            GError **error)
{
    FshValue value;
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
    bool is_known = access->coordinates.count == tile->rank;
    for (int axis = 0; is_known && axis < tile->rank; axis++) {
        FshValue value;
        is_known = fsh_inspect_expr(inspector, access->coordinates.items[axis], &value, NULL) &&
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
    if (!buffer || is_explicit || !fsh_fusion_find(inspector->fusion, name->name).tensor ||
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

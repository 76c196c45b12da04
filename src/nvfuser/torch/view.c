#include "nvfuser/torch/view.h"

#include "base/saturating.h"
#include "nvfuser/calls/domain.h"
#include "nvfuser/torch/argument.h"

/* Each turns a copy of the tensor into its view, or is false. */
typedef bool View(FshPasteCall *call, FshTorchTensor *tensor);

static bool read_dim(const FshPasteCall *call, int position, const char *keywords, int rank,
                     int64_t *dim)
{
    return fsh_term_as_integer(fsh_call_argument(call, position, keywords), dim) &&
           fsh_wrap_position(dim, rank);
}

static bool insert_axis(FshTorchShape *shape, int dim, int64_t size, int64_t stride)
{
    if (shape->rank == FSH_MAX_RANK)
        return false;
    for (int i = shape->rank++; i > dim; i--) {
        shape->sizes[i] = shape->sizes[i - 1];
        shape->strides[i] = shape->strides[i - 1];
    }
    shape->sizes[dim] = size;
    shape->strides[dim] = stride;
    return true;
}

static bool insert_unit_axis(FshTorchShape *shape, int dim)
{
    return insert_axis(
        shape, dim, 1,
        dim < shape->rank ? fsh_saturating_mul(shape->sizes[dim], shape->strides[dim]) : 1);
}

static void remove_axis(FshTorchShape *shape, int dim)
{
    for (shape->rank--; dim < shape->rank; dim++) {
        shape->sizes[dim] = shape->sizes[dim + 1];
        shape->strides[dim] = shape->strides[dim + 1];
    }
}

static void skip(FshTorchShape *shape, int dim, int64_t count)
{
    shape->offset =
        fsh_saturating_add(shape->offset, fsh_saturating_mul(count, shape->strides[dim]));
}

static bool select_at(FshTorchShape *shape, int dim, int64_t index)
{
    if (dim >= shape->rank || index < -shape->sizes[dim] || index >= shape->sizes[dim])
        return false;
    skip(shape, dim, index < 0 ? index + shape->sizes[dim] : index);
    remove_axis(shape, dim);
    return true;
}

/* `range` holds a start, a stop and a step, any of which may be None or left out. */
static bool slice_at(FshTorchShape *shape, int dim, const FshTerm *range)
{
    if (dim >= shape->rank || range->items.count > 3)
        return false;
    int64_t size = shape->sizes[dim];
    int64_t bounds[3] = {0, size, 1};
    for (int i = 0; i < range->items.count; i++)
        if (range->items.items[i]->kind != FSH_TERM_NONE &&
            !fsh_term_as_integer(range->items.items[i], &bounds[i]))
            return false;
    for (int i = 0; i < 2; i++)
        bounds[i] = CLAMP(bounds[i] + (bounds[i] < 0 ? size : 0), 0, size);
    if (bounds[2] < 1)
        return false;
    skip(shape, dim, bounds[0]);
    shape->sizes[dim] = bounds[1] > bounds[0] ? (bounds[1] - bounds[0] - 1) / bounds[2] + 1 : 0;
    shape->strides[dim] = fsh_saturating_mul(shape->strides[dim], bounds[2]);
    return true;
}

static bool is_ellipsis(const FshTerm *term)
{
    return fsh_is_among(term->text, "... Ellipsis");
}

static bool subscript(FshPasteCall *call, FshTorchTensor *tensor)
{
    FshTermList parts = call->arguments.values;
    if (strcmp(call->name, "index") == 0) {
        if (parts.count != 1 || parts.items[0]->kind != FSH_TERM_LIST)
            return false;
        parts = parts.items[0]->items;
    }
    int skipped = tensor->shape.rank;
    FSH_EACH (part, parts)
        skipped -= part->kind != FSH_TERM_NONE && !is_ellipsis(part);
    int dim = 0;
    FSH_EACH (part, parts) {
        bool is_index = part->kind == FSH_TERM_NUMBER && part->number.dtype == FSH_I64;
        if (is_ellipsis(part) && skipped >= 0) {
            dim += skipped;
            skipped = -1;
        } else if (!(is_index ? select_at(&tensor->shape, dim, part->number.integer)
                     : part->kind == FSH_TERM_NONE
                         ? insert_unit_axis(&tensor->shape, dim++)
                         : part->kind == FSH_TERM_LIST && slice_at(&tensor->shape, dim++, part))) {
            return false;
        }
    }
    return true;
}

static bool select_index(FshPasteCall *call, FshTorchTensor *tensor)
{
    int64_t dim;
    int64_t index;
    return read_dim(call, 0, "dim", tensor->shape.rank, &dim) &&
           fsh_term_as_integer(fsh_call_argument(call, 1, "index"), &index) &&
           select_at(&tensor->shape, (int)dim, index);
}

static bool slice(FshPasteCall *call, FshTorchTensor *tensor)
{
    int64_t dim;
    FshTermList all = call->arguments.values;
    return read_dim(call, 0, "", tensor->shape.rank, &dim) &&
           slice_at(&tensor->shape, (int)dim,
                    &(FshTerm){.items = {all.items + 1, all.count - 1, 0}});
}

static bool narrow(FshPasteCall *call, FshTorchTensor *tensor)
{
    FshTorchShape *shape = &tensor->shape;
    int64_t dim;
    int64_t start;
    int64_t length;
    if (!read_dim(call, 0, "dim", shape->rank, &dim) ||
        !fsh_term_as_integer(fsh_call_argument(call, 1, "start"), &start) ||
        !fsh_term_as_integer(fsh_call_argument(call, 2, "length"), &length))
        return false;
    start += start < 0 ? shape->sizes[dim] : 0;
    if (start < 0 || length < 0 || start > shape->sizes[dim] - length)
        return false;
    skip(shape, (int)dim, start);
    shape->sizes[dim] = length;
    return true;
}

static bool unfold(FshPasteCall *call, FshTorchTensor *tensor)
{
    FshTorchShape *shape = &tensor->shape;
    int64_t dim;
    int64_t size;
    int64_t step;
    if (!read_dim(call, 0, "dimension", shape->rank, &dim) ||
        !fsh_term_as_integer(fsh_call_argument(call, 1, "size"), &size) ||
        !fsh_term_as_integer(fsh_call_argument(call, 2, "step"), &step) || size < 0 ||
        size > shape->sizes[dim] || step < 1 ||
        !insert_axis(shape, shape->rank, size, shape->strides[dim]))
        return false;
    shape->sizes[dim] = (shape->sizes[dim] - size) / step + 1;
    shape->strides[dim] = fsh_saturating_mul(shape->strides[dim], step);
    return true;
}

static bool unsqueeze(FshPasteCall *call, FshTorchTensor *tensor)
{
    int64_t dim;
    return read_dim(call, 0, "dim", tensor->shape.rank + 1, &dim) &&
           insert_unit_axis(&tensor->shape, (int)dim);
}

/* A mask of the axes that all of the call's arguments name, each once. */
static bool read_dims(const FshPasteCall *call, int rank, int64_t *dims, int *count, uint64_t *mask)
{
    int position = 0;
    *count = fsh_torch_integers(call, &position, "dim dims", dims);
    *mask = 0;
    for (int i = 0; i < *count; i++) {
        if (!fsh_wrap_position(&dims[i], MAX(rank, 1)) || *mask >> dims[i] & 1)
            return false;
        *mask |= UINT64_C(1) << dims[i];
    }
    return *count >= 0 && fsh_arguments_fit(&call->arguments, position, "dim dims");
}

static bool squeeze(FshPasteCall *call, FshTorchTensor *tensor)
{
    int64_t dims[FSH_MAX_RANK];
    int count;
    uint64_t mask = UINT64_MAX;
    if (call->arguments.values.count && !read_dims(call, tensor->shape.rank, dims, &count, &mask))
        return false;
    for (int dim = tensor->shape.rank - 1; dim >= 0; dim--)
        if (mask >> dim & 1 && tensor->shape.sizes[dim] == 1)
            remove_axis(&tensor->shape, dim);
    return true;
}

static void take_axes(FshTorchShape *shape, const int64_t *sources)
{
    FshTorchShape old = *shape;
    for (int dim = 0; dim < old.rank; dim++) {
        shape->sizes[dim] = old.sizes[sources[dim]];
        shape->strides[dim] = old.strides[sources[dim]];
    }
}

static bool permute(FshPasteCall *call, FshTorchTensor *tensor)
{
    int64_t sources[FSH_MAX_RANK];
    int count;
    uint64_t mask;
    if (!read_dims(call, tensor->shape.rank, sources, &count, &mask) || count != tensor->shape.rank)
        return false;
    take_axes(&tensor->shape, sources);
    return true;
}

static bool transpose(FshPasteCall *call, FshTorchTensor *tensor)
{
    int rank = tensor->shape.rank;
    bool reverses = fsh_is_among(call->name, "t t_ T");
    int64_t a = rank - 2;
    int64_t b = rank - 1;
    if (reverses ? *call->name == 't' && rank > 2
        : *call->name == 'm'
            ? rank < 2
            : !read_dim(call, 0, "dim0", rank, &a) || !read_dim(call, 1, "dim1", rank, &b))
        return false;
    int64_t sources[FSH_MAX_RANK];
    for (int dim = 0; dim < rank; dim++)
        sources[dim] = reverses ? rank - 1 - dim : dim == a ? b : dim == b ? a : dim;
    take_axes(&tensor->shape, sources);
    return true;
}

/* The sizes that are the call's arguments from `position` on, or those of its one tensor. */
static bool read_sizes(const FshPasteCall *call, int position, FshTorchShape *shape)
{
    const FshTerm *other = fsh_call_argument(call, 0, "other");
    if (g_str_has_suffix(call->name, "_as")) {
        if (fsh_term_is(other, FSH_TERM_ARRAY))
            *shape = other->array->shape;
        return fsh_term_is(other, FSH_TERM_ARRAY);
    }
    shape->rank = fsh_torch_integers(call, &position, "size shape sizes", shape->sizes);
    return shape->rank >= 0 &&
           fsh_arguments_fit(&call->arguments, position, "size shape sizes dim");
}

static bool expand(FshPasteCall *call, FshTorchTensor *tensor)
{
    FshTorchShape old = tensor->shape;
    FshTorchShape *shape = &tensor->shape;
    if (!read_sizes(call, 0, shape))
        return false;
    for (int back = 1; back <= MIN(shape->rank, old.rank); back++)
        if (shape->sizes[shape->rank - back] == -1)
            shape->sizes[shape->rank - back] = old.sizes[old.rank - back];
    return fsh_torch_expand(&old, shape);
}

/* Works out a size of -1. */
static bool infer_size(FshTorchShape *shape, int64_t count)
{
    int open = -1;
    for (int dim = 0; dim < shape->rank; dim++) {
        if (shape->sizes[dim] < -1 || (shape->sizes[dim] == -1 && open >= 0))
            return false;
        open = shape->sizes[dim] == -1 ? dim : open;
    }
    int64_t rest = open < 0 ? 0 : -fsh_torch_count(shape);
    if (rest)
        shape->sizes[open] = count / rest;
    return (open < 0 || rest) && fsh_torch_count(shape) == count;
}

static bool view_or_copy(FshReader *reader, FshTorchTensor *tensor, FshTorchShape shape,
                         bool may_copy)
{
    if (!infer_size(&shape, fsh_torch_count(&tensor->shape)))
        return false;
    if (!fsh_torch_view(&tensor->shape, &shape)) {
        if (!may_copy)
            return false;
        const FshTorchTensor old = *tensor;
        fsh_torch_lay_out(&tensor->shape, FSH_TORCH_CONTIGUOUS);
        fsh_torch_compute(reader, tensor, FSH_OP_SET, old.dtype, &(const FshTorchTensor *){&old});
        fsh_torch_lay_out(&shape, FSH_TORCH_CONTIGUOUS);
    }
    tensor->shape = shape;
    return true;
}

/* `view(dtype)`. Its storage is a new one, since it holds other values. */
static bool reinterpret(FshPasteCall *call, FshTorchTensor *tensor)
{
    FshTorchOptions options = {0};
    if (!fsh_torch_options(call, 0, "", &options) || !options.has_dtype ||
        fsh_dtype_bytes(options.dtype) != fsh_dtype_bytes(tensor->dtype))
        return false;
    if (options.dtype == tensor->dtype)
        return true;
    FshTorchStorage bits = {.kind = FSH_STORAGE_RANDOM,
                            .size = tensor->storage->size,
                            .is_assumed = true,
                            .unknown = tensor->storage->unknown};
    tensor->dtype = options.dtype;
    tensor->storage = fsh_arena_copy(call->reader->arena, &bits, sizeof bits);
    return true;
}

static bool reshape(FshPasteCall *call, FshTorchTensor *tensor)
{
    FshTorchShape shape = {0};
    if (*call->name == 'v' && fsh_term_is(fsh_call_argument(call, 0, "dtype"), FSH_TERM_WORD))
        return reinterpret(call, tensor);
    return read_sizes(call, 0, &shape) &&
           view_or_copy(call->reader, tensor, shape, *call->name == 'r');
}

static bool flatten(FshPasteCall *call, FshTorchTensor *tensor)
{
    FshTorchShape shape = tensor->shape;
    int64_t first = 0;
    int64_t last = -1;
    if (shape.rank == 0)
        insert_unit_axis(&shape, 0);
    if (!fsh_torch_integer(call, 0, "start_dim", &first) ||
        !fsh_torch_integer(call, 1, "end_dim", &last) || !fsh_wrap_position(&first, shape.rank) ||
        !fsh_wrap_position(&last, shape.rank) || last < first)
        return false;
    if (first == last && tensor->shape.rank > 0)
        return true;
    for (; last > first; last--) {
        shape.sizes[first] *= shape.sizes[last];
        remove_axis(&shape, (int)last);
    }
    return view_or_copy(call->reader, tensor, shape, true);
}

static bool unflatten(FshPasteCall *call, FshTorchTensor *tensor)
{
    FshTorchShape shape = tensor->shape;
    FshTorchShape parts = {0};
    int64_t dim;
    if (!read_dim(call, 0, "dim", shape.rank, &dim) || !read_sizes(call, 1, &parts) ||
        !infer_size(&parts, shape.sizes[dim]))
        return false;
    remove_axis(&shape, (int)dim);
    for (int i = 0; i < parts.rank; i++)
        if (!insert_axis(&shape, (int)dim + i, parts.sizes[i], 0))
            return false;
    return view_or_copy(call->reader, tensor, shape, false);
}

static bool as_strided(FshPasteCall *call, FshTorchTensor *tensor)
{
    FshTorchShape *shape = &tensor->shape;
    shape->rank = fsh_term_as_integers(fsh_call_argument(call, 0, "size"), shape->sizes);
    return shape->rank >= 0 &&
           fsh_term_as_integers(fsh_call_argument(call, 1, "stride"), shape->strides) ==
               shape->rank &&
           fsh_torch_integer(call, 2, "storage_offset", &shape->offset);
}

/* A copy of the tensor expanded along a new axis before each of its own. */
static bool repeat(FshPasteCall *call, FshTorchTensor *tensor)
{
    FshTorchShape times = {0};
    if (!read_sizes(call, 0, &times) || times.rank < tensor->shape.rank)
        return false;
    FshTorchShape *shape = &tensor->shape;
    while (shape->rank < times.rank)
        insert_unit_axis(shape, 0);
    FshTorchShape whole = *shape;
    for (int dim = times.rank - 1; dim >= 0; dim--) {
        whole.sizes[dim] = fsh_saturating_mul(whole.sizes[dim], times.sizes[dim]);
        if (times.sizes[dim] < 0 || !insert_axis(shape, dim, times.sizes[dim], 0))
            return false;
    }
    const FshTorchTensor tiles = *tensor;
    if (!fsh_torch_term(call->reader, &tiles))
        return false;
    fsh_torch_lay_out(shape, FSH_TORCH_CONTIGUOUS);
    fsh_torch_compute(call->reader, tensor, FSH_OP_SET, tiles.dtype,
                      &(const FshTorchTensor *){&tiles});
    *shape = whole;
    return fsh_torch_lay_out(shape, FSH_TORCH_CONTIGUOUS);
}

static FshTerm *chunk(FshPasteCall *call)
{
    const FshTorchTensor *whole = call->self->array;
    int64_t count;
    int64_t dim = 0;
    if (!fsh_arguments_fit(&call->arguments, 2, "chunks dim") ||
        !fsh_term_as_integer(fsh_call_argument(call, 0, "chunks"), &count) || count < 1 ||
        !fsh_torch_integer(call, 1, "dim", &dim) || !fsh_wrap_position(&dim, whole->shape.rank) ||
        whole->shape.sizes[dim] == 0 || !fsh_reader_spends(call->reader, MIN(count, INT_MAX)))
        return NULL;
    int64_t size = whole->shape.sizes[dim];
    FshTermList parts = {0};
    for (int64_t start = 0, length = 0; start < size; start += length) {
        length = MIN((size - 1) / count + 1, size - start);
        FshTorchTensor part = *whole;
        skip(&part.shape, (int)dim, start);
        part.shape.sizes[dim] = length;
        FSH_PUSH(call->reader->arena, parts, fsh_torch_term(call->reader, &part));
    }
    return fsh_term_container(call->reader, FSH_TUPLE, parts);
}

FshTerm *fsh_call_torch_view(FshPasteCall *call)
{
    static const struct {
        const char *names;
        View *view;
        int most_arguments;
        const char *keywords;
    } rows[] = {
        {"__getitem__ index", subscript, G_MAXINT, ""},
        {"select", select_index, 2, "dim index"},
        {"slice", slice, 4, ""},
        {"narrow", narrow, 3, "dim start length"},
        {"unfold", unfold, 3, "dimension size step"},
        {"unsqueeze unsqueeze_", unsqueeze, 1, "dim"},
        {"squeeze squeeze_", squeeze, G_MAXINT, "dim"},
        {"permute", permute, G_MAXINT, "dims"},
        {"transpose transpose_ swapaxes swapdims", transpose, 2, "dim0 dim1"},
        {"t t_ T mT", transpose, 0, ""},
        {"expand broadcast_to", expand, G_MAXINT, "size"},
        {"expand_as", expand, 1, "other"},
        {"view reshape", reshape, G_MAXINT, "size shape dtype"},
        {"view_as reshape_as", reshape, 1, "other"},
        {"flatten", flatten, 2, "start_dim end_dim"},
        {"unflatten", unflatten, 2, "dim sizes"},
        {"as_strided as_strided_", as_strided, 3, "size stride storage_offset"},
        {"repeat", repeat, G_MAXINT, ""},
    };
    if (!strcmp(call->name, "chunk"))
        return chunk(call);
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        if (!fsh_is_among(call->name, rows[i].names))
            continue;
        FshTorchTensor tensor = *call->self->array;
        bool is_followed =
            fsh_arguments_fit(&call->arguments, rows[i].most_arguments, rows[i].keywords) &&
            rows[i].view(call, &tensor);
        FshTerm *result = is_followed ? fsh_torch_term(call->reader, &tensor) : NULL;
        if (!result || *call->name == '_' || !g_str_has_suffix(call->name, "_"))
            return result;
        call->self->array = result->array;
        return call->self;
    }
    return NULL;
}

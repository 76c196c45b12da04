#include "nvfuser/calls/tensor.h"

#include "nvfuser/calls/declaration.h"
#include "nvfuser/calls/definition.h"
#include "nvfuser/calls/domain.h"
#include "nvfuser/calls/input_layout.h"
#include "nvfuser/draft/assume.h"
#include "nvfuser/torch/storage.h"

typedef struct {
    FshTerm *shape;      /* sizes, with -1 or a symbol where they are symbolic; or a rank */
    FshTerm *contiguity; /* a flag, or one for each axis in memory order; NULL is false */
    FshTerm *order;      /* for each axis, 0 if it is the innermost */
    FshTerm *expanded;
    FshTerm *dtype;
    FshTerm *is_cpu;
    FshTerm *is_static;
    const FshTorchTensor *like; /* in place of the first four */
} TensorDeclaration;

static bool read_order(FshReader *reader, FshTerm *term, FshDeclaredInput *input)
{
    int64_t ranks[FSH_MAX_RANK];
    int count = fsh_term_is_given(term) ? fsh_term_as_integers(term, ranks) : 0;
    for (int dim = 0; dim < input->rank; dim++)
        input->order[dim] = count ? -1 : dim;
    bool is_read = count == 0 || count == input->rank;
    for (int dim = 0; is_read && dim < count; dim++) {
        is_read = fsh_wrap_position(&ranks[dim], count) && input->order[count - 1 - ranks[dim]] < 0;
        if (is_read)
            input->order[count - 1 - ranks[dim]] = dim;
    }
    return is_read || (fsh_reader_needs(reader, term) &&
                       fsh_draft_stop(reader->draft, "this input's stride order cannot be read"));
}

static bool read_axis(FshReader *reader, FshTerm *size, const int64_t *run_size,
                      FshDeclaredAxis *axis)
{
    axis->size = -1;
    if (fsh_term_is(size, FSH_TERM_SYMBOL) ||
        (fsh_term_is(size, FSH_TERM_SCALAR) && !strchr(size->text, '(')))
        axis->symbol = size->text;
    else if (size && !fsh_term_as_integer(size, &axis->size))
        return fsh_term_text(reader, size) &&
               fsh_draft_stop(reader->draft, "a size must be an integer");
    if (axis->size != -1)
        return true;
    if (!axis->symbol)
        axis->symbol = fsh_draft_name(
            reader->draft, fsh_arena_printf(reader->arena, "i%d", reader->symbol_count++));
    axis->size = run_size ? *run_size : -1;
    axis->is_guessed = !run_size;
    return true;
}

static bool read_axes(FshReader *reader, const TensorDeclaration *declared, FshDeclaredInput *input)
{
    bool is_static;
    if (!fsh_term_flag(reader, declared->is_static, &is_static) ||
        !fsh_reader_needs(reader, declared->expanded))
        return false;
    for (int dim = 0; dim < input->rank; dim++) {
        FshTerm *size = fsh_term_item(declared->shape, dim);
        if (declared->like && (is_static || declared->like->shape.sizes[dim] == 1))
            size = fsh_term_integer(reader, declared->like->shape.sizes[dim]);
        if (reader->symbols && dim + 1 < reader->symbols->words.count &&
            strcmp(reader->symbols->words.items[dim + 1].text, "_") != 0)
            size = fsh_term(reader, FSH_TERM_SYMBOL, reader->symbols->words.items[dim + 1].text);
        bool is_expanded;
        if (!read_axis(reader, size, input->run ? &input->run->sizes[dim] : NULL,
                       &input->axes[dim]) ||
            !fsh_term_flag(reader, fsh_term_item(declared->expanded, dim), &is_expanded))
            return false;
        input->axes[dim].contiguity = is_expanded ? FSH_CONTIGUITY_NONE : FSH_CONTIGUITY_OPEN;
    }
    reader->symbols = NULL;
    return true;
}

static bool read_rank(FshReader *reader, const TensorDeclaration *declared, int *rank)
{
    int64_t count = declared->like ? declared->like->shape.rank : -1;
    if (fsh_term_is(declared->shape, FSH_TERM_LIST))
        count = declared->shape->items.count;
    else if (declared->shape && !fsh_term_as_integer(declared->shape, &count) &&
             !fsh_term_text(reader, declared->shape))
        return false;
    *rank = (int)CLAMP(count, 0, FSH_MAX_RANK);
    return count == *rank || fsh_draft_stop(reader->draft, "this input's shape cannot be read");
}

static bool is_listed(FshTermList lists, const FshTerm *array)
{
    return FSH_ANY(list, lists, FSH_HAS(list->items, array));
}

/* The tensor that an input is run with, or NULL. False after a stop. */
static bool choose_argument(FshReader *reader, const TensorDeclaration *declared, FshTerm *given,
                            const FshDeclaredInput *input, const FshTorchTensor **argument)
{
    *argument = declared->like && declared->like->storage ? declared->like : NULL;
    if (fsh_term_is(given, FSH_TERM_UNKNOWN) && given->reason)
        return fsh_reader_needs(reader, given);
    if (!fsh_term_is(given, FSH_TERM_ARRAY))
        return true;
    const FshTorchTensor *tensor = given->array;
    bool fits = tensor->shape.rank == input->rank &&
                (tensor->dtype == input->dtype || tensor->has_open_dtype);
    bool is_run = is_listed(reader->survey->runs, given);
    if (fits && (is_run || !declared->like))
        *argument = tensor;
    if (*argument == tensor && !declared->like && !is_run &&
        !is_listed(reader->survey->lists, given))
        fsh_draft_assume(reader->draft,
                         "the paste's first tensors for the inputs, as it shows no run");
    return fits || !is_run ||
           fsh_draft_stop(
               reader->draft,
               "this input is declared as %s of rank %d, and the paste runs it with %s of "
               "rank %d, from line %d",
               fsh_dtype_name(input->dtype), input->rank, fsh_dtype_name(tensor->dtype),
               tensor->shape.rank, given->position.line);
}

static bool read_values(FshReader *reader, const FshTorchTensor *argument, FshDeclaredInput *input,
                        bool *is_assumed)
{
    if (!fsh_reader_needs(reader, argument->storage->unknown))
        return false;
    FshTorchTensor tensor = *argument;
    if (tensor.dtype != input->dtype && tensor.storage->kind > FSH_STORAGE_RANDOM) {
        tensor.dtype = input->dtype;
        fsh_torch_lay_out(&tensor.shape, FSH_TORCH_PRESERVE);
        fsh_torch_compute(reader, &tensor, FSH_OP_SET, argument->dtype, &argument);
    }
    input->values = fsh_torch_values_text(reader, &tensor, is_assumed);
    return true;
}

/* In C++ it is one only once it is passed to addInput. */
static bool becomes_input(const FshSurvey *survey, int declaration)
{
    /* Mostly they are added as they are declared. */
    if (declaration <= survey->inputs.count && survey->inputs.items[declaration - 1] == declaration)
        return true;
    return FSH_ANY(input, survey->inputs, input == declaration);
}

static FshTerm *declare_tensor(FshReader *reader, const TensorDeclaration *declared)
{
    FshTerm *given;
    FshTerm *term = fsh_reader_declare(reader, &given);
    const FshTorchTensor *like = declared->like;
    FshDeclaredInput input = {.dtype = like ? like->dtype : FSH_F32};
    const FshTorchTensor *argument;
    if (fsh_reader_is_idle(reader) || !fsh_term_as_dtype(reader, declared->dtype, &input.dtype) ||
        !fsh_term_flag(reader, declared->is_cpu, &input.is_cpu) ||
        !read_rank(reader, declared, &input.rank) ||
        !choose_argument(reader, declared, given, &input, &argument))
        return term;
    input.run = argument ? &argument->shape : like ? &like->shape : NULL;
    input.is_cpu |= like && like->is_cpu && input.rank == 0;
    bool has_assumed_values = false;
    if (!read_axes(reader, declared, &input) ||
        (argument && !read_values(reader, argument, &input, &has_assumed_values)))
        return term;
    if (like)
        fsh_declare_like(&input, &like->shape);
    else if (!read_order(reader, declared->order, &input) ||
             !fsh_read_contiguity(reader, declared->contiguity, &input))
        return term;

    const char *name = fsh_reader_result_name(reader, 0);
    fsh_apply_later_layout(reader->draft, name, &input);
    if (!fsh_declare_input(reader->draft, name, &input))
        return term;
    if (!becomes_input(reader->survey, term->declaration))
        fsh_draft_assume(reader->draft, "that %s is an input, which the paste never adds", name);
    if (has_assumed_values)
        fsh_draft_assume_values(reader->draft, name);
    if (like && like->has_open_dtype)
        fsh_draft_assume(reader->draft, "%s for the dtype of %s", fsh_dtype_name(input.dtype),
                         name);
    *term = (FshTerm){FSH_TERM_TENSOR, name, "", .declaration = term->declaration};
    return term;
}

/* Counts the input, so that both readings number the others alike. */
static FshTerm *refuse_declaration(FshPasteCall *call, FshTerm *culprit)
{
    FshReader *reader = call->reader;
    if (!fsh_reader_is_idle(reader) && (!culprit || fsh_reader_needs(reader, culprit)))
        fsh_draft_stop(reader->draft, "the arguments of `%s` cannot be read", call->name);
    return fsh_reader_declare(reader, &culprit);
}

static FshTerm *define_by_strides(FshPasteCall *call, FshTerm *strides)
{
    FshTorchTensor like = {.dtype = FSH_F32};
    FshTerm *sizes = fsh_call_argument(call, 0, "sizes");
    like.shape.rank = fsh_term_as_integers(sizes, like.shape.sizes);
    if (like.shape.rank < 0 || fsh_term_as_integers(strides, like.shape.strides) != like.shape.rank)
        return refuse_declaration(call, like.shape.rank < 0 ? sizes : strides);
    for (int dim = 0; dim < like.shape.rank; dim++)
        if (like.shape.sizes[dim] < 0 || like.shape.strides[dim] < 0)
            return refuse_declaration(call, NULL);
    TensorDeclaration declared = {.dtype = fsh_call_argument(call, 2, "dtype"),
                                  .is_static = fsh_call_argument(call, 3, "static_sizes"),
                                  .is_cpu = fsh_call_argument(call, 4, "is_cpu"),
                                  .like = &like};
    return declare_tensor(call->reader, &declared);
}

static FshTerm *define_tensor(FshPasteCall *call)
{
    if (!fsh_arguments_fit(&call->arguments, 5,
                           "shape symbolic_sizes sizes ndims contiguity contiguous strides dtype "
                           "is_cpu stride_order static_sizes"))
        return refuse_declaration(call, NULL);
    const FshTerm *second = fsh_term_item(fsh_call_argument(call, 1, ""), 0);
    if (fsh_call_argument(call, -1, "strides") ||
        (fsh_term_is(second, FSH_TERM_NUMBER) && second->number.dtype != FSH_BOOL))
        return define_by_strides(call, fsh_call_argument(call, 1, "strides"));
    TensorDeclaration declared = {
        .shape = fsh_call_argument(call, 0, "shape symbolic_sizes sizes ndims"),
        .contiguity = fsh_call_argument(call, 1, "contiguity contiguous"),
        .dtype = fsh_call_argument(call, 2, "dtype"),
        .is_cpu = fsh_call_argument(call, 3, "is_cpu"),
        .order = fsh_call_argument(call, 4, "stride_order"),
    };
    /* The oldest form is define_tensor(rank, dtype). */
    if (fsh_term_is(declared.contiguity, FSH_TERM_WORD) && !declared.dtype &&
        fsh_term_is(declared.shape, FSH_TERM_NUMBER)) {
        declared.dtype = declared.contiguity;
        declared.contiguity = NULL;
    }
    return declare_tensor(call->reader, &declared);
}

static FshTerm *from_pytorch(FshPasteCall *call)
{
    FshReader *reader = call->reader;
    FshTerm *array = fsh_call_argument(call, 0, "tensor");
    if (!fsh_arguments_fit(&call->arguments, 2, "tensor static_sizes"))
        return refuse_declaration(call, NULL);
    if (!fsh_term_is(array, FSH_TERM_ARRAY)) {
        if (!fsh_reader_is_idle(reader) &&
            (!array || !array->reason || fsh_reader_needs(reader, array)))
            fsh_draft_stop(reader->draft,
                           "the sizes of this tensor are not in the paste, or not constants");
        return fsh_reader_declare(reader, &array);
    }
    TensorDeclaration declared = {.like = array->array,
                                  .is_static = fsh_call_argument(call, 1, "static_sizes")};
    return declare_tensor(reader, &declared);
}

static FshTerm *make_tensor(FshPasteCall *call)
{
    TensorDeclaration declared = {
        .shape = fsh_call_argument(call, 0, ""),
        .contiguity = fsh_term_boolean(call->reader, strstr(call->name, "Contig") != NULL),
        .dtype = fsh_call_argument(call, 1, "")};
    if (!fsh_arguments_fit(&call->arguments, 2, ""))
        return refuse_declaration(call, NULL);
    /* makeSymbolicTensor takes a shape only to say which axes are broadcasts. */
    if (strstr(call->name, "Symbolic") && fsh_term_is(declared.shape, FSH_TERM_LIST)) {
        declared.shape = fsh_term_list(call->reader, declared.shape->items);
        for (int dim = 0; dim < declared.shape->items.count; dim++)
            if (declared.shape->items.items[dim]->kind == FSH_TERM_NUMBER &&
                declared.shape->items.items[dim]->number.integer != 1)
                declared.shape->items.items[dim] = fsh_term_integer(call->reader, -1);
    }
    return declare_tensor(call->reader, &declared);
}

static int item_count(const FshTerm *list)
{
    return list ? list->items.count : 0;
}

static FshTerm *build_tensor(FshPasteCall *call)
{
    FshTerm *builder = call->self;
    if (strcmp(call->name, "build") != 0) {
        if (fsh_call_argument(call, 0, ""))
            fsh_add_argument(call->reader, &builder->arguments, call->name,
                             fsh_call_argument(call, 0, ""));
        return builder;
    }
    const FshArguments *given = &builder->arguments;
    if (!fsh_arguments_fit(given, 0, "shape ndims contiguity strideOrder expanded dtype"))
        return refuse_declaration(call, NULL);
    FshTerm *shape = fsh_argument(given, -1, "shape");
    if (!shape && !fsh_argument(given, -1, "ndims"))
        shape = fsh_term_integer(call->reader,
                                 MAX(item_count(fsh_argument(given, -1, "contiguity")),
                                     MAX(item_count(fsh_argument(given, -1, "expanded")),
                                         item_count(fsh_argument(given, -1, "strideOrder")))));
    TensorDeclaration declared = {
        shape ? shape : fsh_argument(given, -1, "ndims"), fsh_argument(given, -1, "contiguity"),
        fsh_argument(given, -1, "strideOrder"), fsh_argument(given, -1, "expanded"),
        .dtype = fsh_argument(given, -1, "dtype")};
    return declare_tensor(call->reader, &declared);
}

static FshTerm *new_builder(FshPasteCall *call)
{
    return fsh_term(call->reader, FSH_TERM_OBJECT, call->name);
}

FshTerm *fsh_call_tensor(FshPasteCall *call)
{
    static const FshCallRow calls[] = {
        {"define_tensor", define_tensor},
        {"from_pytorch", from_pytorch},
        {"makeSymbolicTensor makeContigTensor makeConcreteTensor makeContigConcreteTensor "
         "makeDummyTensor",
         make_tensor},
        {"TensorViewBuilder", new_builder},
    };
    if (fsh_term_is(call->self, FSH_TERM_OBJECT) && !strcmp(call->self->text, "TensorViewBuilder"))
        return build_tensor(call);
    FshTerm *result = fsh_call_input_layout(call);
    return result ? result : fsh_call_by_name(call, calls, G_N_ELEMENTS(calls));
}

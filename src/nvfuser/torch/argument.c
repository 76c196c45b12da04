#include "nvfuser/torch/argument.h"

#include "nvfuser/spelling.h"

enum { TENSOR_FUEL = 8 };
static const int64_t most_elements = INT64_MAX / 16;

static const char options_class[] = "TensorOptions";
/* With a space, so that no attribute of the paste's has the name. */
static const char default_dtype[] = "default dtype";
static const char default_device[] = "default device";

static bool is_options(const FshTerm *term)
{
    return fsh_term_is(term, FSH_TERM_OBJECT) && strcmp(term->text, options_class) == 0;
}

static bool is_undefined(const FshTerm *term)
{
    return term->kind == FSH_TERM_WORD && !*term->qualifier &&
           !(term->text[0] == 'k' && g_ascii_isupper(term->text[1]));
}

static bool read_dtype(const FshTerm *term, FshTorchOptions *options)
{
    if (term->kind != FSH_TERM_WORD)
        return false;
    const char *word = term->text;
    if (!*term->qualifier && fsh_is_among(word, "float int")) /* Python's own */
        word = *word == 'f' ? "float64" : "int64";
    if (strcmp(term->qualifier, "ScalarType") == 0 && fsh_is_among(word, "Int Long"))
        word = *word == 'I' ? "int32" : "int64";
    FshDType dtype;
    bool is_known = fsh_read_dtype(word, &dtype);
    /* Attention's seed and offset, which their declarations turn into i64. */
    bool is_unsigned = fsh_is_among(word, "uint64 kUInt64 UInt64");
    if (!is_known && !is_unsigned && !is_undefined(term))
        return false;
    options->has_open_dtype = !is_known;
    options->has_dtype = is_known || is_unsigned;
    options->dtype = is_unsigned ? FSH_I64 : dtype;
    return true;
}

static bool names_device(const FshTerm *term)
{
    return term->kind == FSH_TERM_STRING || fsh_is_among(term->text, "kCUDA kCPU CUDA CPU");
}

/* One that the paste does not tell is a GPU, as nvFuser's inputs must be. */
static bool read_device(const FshTerm *term, FshTorchOptions *options)
{
    options->has_device = true;
    options->is_cpu = fsh_is_among(term->text, "cpu kCPU CPU");
    return strcmp(term->text, "meta") != 0 && strcmp(term->text, "kMeta") != 0;
}

static bool read_format(const FshTerm *term, FshTorchOptions *options)
{
    static const char *const words[] = {[FSH_TORCH_PRESERVE] = "preserve_format Preserve",
                                        [FSH_TORCH_CONTIGUOUS] = "contiguous_format Contiguous",
                                        [FSH_TORCH_CHANNELS_LAST] = "channels_last ChannelsLast",
                                        [FSH_TORCH_CHANNELS_LAST_3D] =
                                            "channels_last_3d ChannelsLast3d"};
    for (size_t i = 0; term->kind == FSH_TERM_WORD && i < G_N_ELEMENTS(words); i++)
        if (fsh_is_among(term->text, words[i])) {
            options->format = (FshTorchFormat)i;
            return true;
        }
    return false;
}

static bool read_option(const char *keyword, const FshTerm *term, FshTorchOptions *options)
{
    if (term->kind == FSH_TERM_NONE ||
        fsh_is_among(keyword, "requires_grad pin_memory pinned_memory generator non_blocking"))
        return true;
    if (is_options(term)) {
        for (int i = 0; i < term->arguments.values.count; i++)
            if (!read_option(term->arguments.keywords.items[i], term->arguments.values.items[i],
                             options))
                return false;
        return true;
    }
    if (!*keyword && is_undefined(term) && !fsh_read_dtype(term->text, &(FshDType){0}))
        return read_device(term, options) &&
               (strstr(term->text, "device") || read_dtype(term, options));
    if (!*keyword)
        return names_device(term) ? read_device(term, options)
                                  : read_format(term, options) || read_dtype(term, options);
    if (strcmp(keyword, "copy") == 0) {
        options->copies = fsh_term_is_true(term);
        return term->kind == FSH_TERM_NUMBER;
    }
    return strcmp(keyword, "dtype") == 0    ? read_dtype(term, options)
           : strcmp(keyword, "device") == 0 ? read_device(term, options)
           : strcmp(keyword, "memory_format") == 0
               ? read_format(term, options)
               : strcmp(keyword, "layout") == 0 && fsh_is_among(term->text, "strided kStrided");
}

bool fsh_torch_options(const FshPasteCall *call, int first, const char *own,
                       FshTorchOptions *options)
{
    const FshArguments *arguments = &call->arguments;
    for (int i = 0; i < arguments->values.count; i++) {
        const char *keyword = arguments->keywords.items[i];
        if (!(*keyword ? fsh_is_among(keyword, own) : i < first) &&
            !read_option(keyword, arguments->values.items[i], options))
            return false;
    }
    return true;
}

void fsh_torch_take_options(FshTorchTensor *tensor, const FshTorchOptions *options)
{
    if (options->has_dtype)
        tensor->dtype = options->dtype;
    if (options->has_dtype || options->has_open_dtype)
        tensor->has_open_dtype = options->has_open_dtype;
    if (options->has_device)
        tensor->is_cpu = options->is_cpu;
}

FshTorchTensor fsh_torch_default(FshReader *reader)
{
    FshTorchTensor tensor = {.dtype = FSH_F32, .is_cpu = true};
    const FshTerm *dtype = fsh_scope_find(reader, reader->words, default_dtype).value;
    const FshTerm *device = fsh_scope_find(reader, reader->words, default_device).value;
    FshTorchOptions options = {0};
    if (dtype && !read_option("dtype", dtype, &options))
        options.has_open_dtype = true;
    if (device)
        read_option("device", device, &options);
    fsh_torch_take_options(&tensor, &options);
    return tensor;
}

static FshTerm *with_option(FshReader *reader, const FshTerm *old, const char *keyword,
                            FshTerm *value)
{
    FshTerm *options = fsh_term(reader, FSH_TERM_OBJECT, options_class);
    if (old)
        fsh_add_argument(reader, &options->arguments, "",
                         fsh_arena_copy(reader->arena, old, sizeof *old));
    if (is_options(old)) {
        options->arguments = (FshArguments){0};
        for (int i = 0; i < old->arguments.values.count; i++)
            if (strcmp(old->arguments.keywords.items[i], keyword) != 0)
                fsh_add_argument(reader, &options->arguments, old->arguments.keywords.items[i],
                                 old->arguments.values.items[i]);
    }
    if (value)
        fsh_add_argument(reader, &options->arguments, keyword, value);
    return options;
}

FshTerm *fsh_torch_options_of(FshReader *reader, const FshTorchTensor *tensor)
{
    FshTerm *dtype = tensor->has_open_dtype ? fsh_term(reader, FSH_TERM_WORD, "dtype")
                                            : fsh_term_dtype(reader, tensor->dtype);
    return with_option(reader, with_option(reader, NULL, "dtype", dtype), "device",
                       fsh_term(reader, FSH_TERM_STRING, tensor->is_cpu ? "cpu" : "cuda"));
}

FshTerm *fsh_call_torch_options(FshPasteCall *call)
{
    FshReader *reader = call->reader;
    FshTerm *first = fsh_call_argument(call, 0, "");
    bool is_library = fsh_is_among(call->qualifier, "torch at c10");
    if (strcmp(call->name, options_class) == 0)
        return with_option(reader, NULL, "", first);
    if (first && fsh_is_among(call->name, "torch_dtype_to_nvfuser_dtype data_type_to_aten "
                                          "aten_to_data_type")) {
        FshTorchOptions options = {0};
        bool is_known = read_dtype(first, &options) && !options.has_open_dtype;
        return is_known ? fsh_term_dtype(reader, options.dtype) : first;
    }
    if (first && is_library && fsh_is_among(call->name, "set_default_dtype set_default_device")) {
        fsh_scope_assign(reader, reader->words,
                         g_str_has_suffix(call->name, "dtype") ? default_dtype : default_device,
                         first);
        return fsh_term_none(reader);
    }
    if (first && is_library &&
        strcmp(call->name, reader->dialect == FSH_PASTE_PYTHON ? "device" : "Device") == 0)
        return names_device(first) ? first : fsh_term(reader, FSH_TERM_STRING, "cuda");
    if (!first || reader->dialect != FSH_PASTE_CPP ||
        !fsh_is_among(call->name, "dtype device layout requires_grad pinned_memory memory_format"))
        return NULL;
    if (is_library)
        return with_option(reader, NULL, call->name, first);
    return call->self && (is_options(call->self) || is_undefined(call->self))
               ? with_option(reader, call->self, call->name, first)
               : NULL;
}

static const char *missing_dtype(const FshArguments *arguments)
{
    for (int i = 0; i < arguments->values.count; i++) {
        const FshTerm *term = arguments->values.items[i];
        const char *keyword = arguments->keywords.items[i];
        FshTorchOptions options = {0};
        const char *name = is_options(term) ? missing_dtype(&term->arguments) : NULL;
        if (term->kind == FSH_TERM_WORD && (!*keyword || strcmp(keyword, "dtype") == 0) &&
            !read_option(keyword, term, &options))
            name = term->text;
        if (name)
            return name;
    }
    return NULL;
}

const char *fsh_torch_missing_dtype(const FshPasteCall *call)
{
    return missing_dtype(&call->arguments);
}

int fsh_torch_integers(const FshPasteCall *call, int *position, const char *keywords,
                       int64_t *values)
{
    const FshTerm *named = fsh_call_argument(call, -1, keywords);
    const FshTerm *first = named ? named : fsh_call_argument(call, *position, "");
    if (named && fsh_term_as_integer(named, values))
        return 1;
    if (named || fsh_term_is(first, FSH_TERM_LIST)) {
        *position += !named;
        return fsh_term_as_integers(first, values);
    }
    int count = 0;
    while (count < FSH_MAX_RANK &&
           fsh_term_as_integer(fsh_call_argument(call, *position, ""), &values[count])) {
        count++;
        ++*position;
    }
    return count ? count : -1;
}

bool fsh_torch_integer(const FshPasteCall *call, int position, const char *keywords, int64_t *value)
{
    const FshTerm *term = fsh_call_argument(call, position, keywords);
    return !term || term->kind == FSH_TERM_NONE || fsh_term_as_integer(term, value);
}

bool fsh_torch_number(const FshTerm *term, FshValue *value)
{
    FshTorchElement element = {term ? term->number : (FshValue){0},
                               fsh_term_is(term, FSH_TERM_NUMBER)};
    if (fsh_term_is(term, FSH_TERM_ARRAY) && fsh_torch_count(&term->array->shape) == 1 &&
        !term->array->storage->unknown && !term->array->storage->is_assumed)
        element = fsh_torch_element(term->array, 0);
    if (element.is_given)
        *value = fsh_dtype_is_real(element.value.dtype) ? fsh_value_cast(element.value, FSH_F64)
                 : element.value.dtype == FSH_BOOL      ? element.value
                                                        : fsh_value_cast(element.value, FSH_I64);
    return element.is_given;
}

bool fsh_torch_operand(FshReader *reader, const FshTerm *term, FshTorchTensor *operand)
{
    FshValue value;
    if (fsh_term_is(term, FSH_TERM_ARRAY)) {
        *operand = *term->array;
        return true;
    }
    if (!fsh_torch_number(term, &value))
        return false;
    *operand = (FshTorchTensor){.dtype = value.dtype, .is_cpu = true};
    fsh_torch_allocate(reader, operand, (FshTorchStorage){.kind = FSH_STORAGE_CONSTANT, value});
    return true;
}

FshTerm *fsh_torch_term(FshReader *reader, const FshTorchTensor *tensor)
{
    const FshTorchShape *shape = &tensor->shape;
    FshTorchShape filled = *shape;
    for (int dim = 0; dim < shape->rank; dim++) {
        if (shape->sizes[dim] < 0 || shape->strides[dim] < 0)
            return NULL;
        filled.sizes[dim] = MAX(shape->sizes[dim], 1);
    }
    if (shape->offset < 0 || fsh_torch_count(&filled) > most_elements ||
        fsh_torch_reach(&filled) > most_elements ||
        fsh_torch_reach(shape) > tensor->storage->size || !fsh_reader_spends(reader, TENSOR_FUEL))
        return NULL;
    FshTerm *term = fsh_term(reader, FSH_TERM_ARRAY, "");
    term->array = fsh_arena_copy(reader->arena, tensor, sizeof *tensor);
    return term;
}

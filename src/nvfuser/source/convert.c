/* Knows the numbers and the containers of C++ by name. Any other class is the paste's own, or is
 * constructed by a call like any other. */
#include "nvfuser/source/convert.h"

#include "nvfuser/source/container.h"
#include "nvfuser/source/function.h"
#include "nvfuser/source/pasted_fusion.h"
#include "nvfuser/source/reader.h"
#include "nvfuser/source/record.h"

enum { LONGEST_VECTOR = 1 << 14 };

typedef struct {
    const char *names;
    FshDType dtype;
    int64_t least, most;
} NumberType;

static const NumberType number_types[] = {
    {"bool", FSH_BOOL, 0, 1},
    {"char int8_t", FSH_I64, INT8_MIN, INT8_MAX},
    {"uint8_t", FSH_I64, 0, UINT8_MAX},
    {"short int16_t", FSH_I64, INT16_MIN, INT16_MAX},
    {"uint16_t", FSH_I64, 0, UINT16_MAX},
    {"int int32_t signed", FSH_I64, INT32_MIN, INT32_MAX},
    {"uint32_t", FSH_I64, 0, UINT32_MAX},
    {"long int64_t nvfuser_index_t ptrdiff_t ssize_t", FSH_I64, INT64_MIN, INT64_MAX},
    {"unsigned size_t uint64_t", FSH_I64, 0, INT64_MAX},
    {"float", FSH_F32, 0, 0},
    {"double", FSH_F64, 0, 0},
};

static const struct {
    const char *names;
    FshContainer container;
} container_types[] = {
    {"vector array deque list initializer_list IntArrayRef ArrayRef SmallVector "
     "KernelArgumentHolder AbstractTensor",
     FSH_SEQUENCE},
    {"pair tuple", FSH_TUPLE},
    {"set unordered_set VectorOfUniqueEntries", FSH_SET},
    {"map unordered_map", FSH_MAP},
};

/* They stand for the value that they wrap. */
static const char wrappers[] = "auto optional unique_ptr shared_ptr function string string_view "
                               "PolymorphicValue IValue Scalar variant";
/* They are constructed from one of their own kind. */
static const char handles[] = "Tensor TensorOptions DataType PrimDataType ScalarType ParallelType "
                              "MemoryType LoadStoreOpType";

static FshTerm *named_by(FshReader *reader, const FshTree *type)
{
    if (type->kind == FSH_TREE_NAME)
        return fsh_scope_find(reader, reader->scope, type->name).value;
    bool is_scoped = type->kind == FSH_TREE_MEMBER && fsh_lexeme_is(type->lexeme - 1, "::");
    FshTerm *owner = is_scoped ? named_by(reader, fsh_child(type, 0)) : NULL;
    return fsh_term_is(owner, FSH_TERM_CLASS) ? fsh_record_member(reader, owner, type->name).value
                                              : NULL;
}

static const FshTree *resolved(FshReader *reader, const FshTree *type)
{
    const FshTerm *alias = type && !type->is_pointer ? named_by(reader, type) : NULL;
    return alias && alias->kind == FSH_TERM_TYPE ? alias->tree : type;
}

static FshTerm *class_of(FshReader *reader, const FshTree *type)
{
    FshTerm *class = type->is_pointer ? NULL : named_by(reader, type);
    return fsh_term_is(class, FSH_TERM_CLASS) && class->tree ? class : NULL;
}

static const NumberType *number_type(const FshTree *type)
{
    for (size_t i = 0; i < G_N_ELEMENTS(number_types) && !type->is_pointer; i++)
        if (fsh_is_among(type->name, number_types[i].names))
            return &number_types[i];
    return NULL;
}

/* nvFuser has a `set` too, so the short names count only in `std` or with their types. */
static const FshContainer *container_type(const FshTree *type)
{
    bool is_library =
        type->kind == FSH_TREE_MEMBER || type->types.count || g_ascii_isupper(*type->name);
    for (size_t i = 0; i < G_N_ELEMENTS(container_types) && is_library && !type->is_pointer; i++)
        if (fsh_is_among(type->name, container_types[i].names))
            return &container_types[i].container;
    return NULL;
}

static const FshTree *type_argument(const FshTree *type, int index)
{
    return type && index < type->types.count ? type->types.items[index] : NULL;
}

bool fsh_is_known_type(FshReader *reader, const FshTree *type)
{
    bool is_name = type->kind == FSH_TREE_NAME ||
                   (type->kind == FSH_TREE_MEMBER && fsh_lexeme_is(type->lexeme - 1, "::"));
    if (!is_name)
        return false;
    const FshTerm *own = named_by(reader, type);
    if (own)
        return own->kind == FSH_TERM_TYPE || own->kind == FSH_TERM_CLASS;
    return number_type(type) || container_type(type) ||
           fsh_is_among(type->name, "optional string PolymorphicValue IValue");
}

FshTerm *fsh_term_copy(FshReader *reader, FshTerm *value)
{
    if (!fsh_reader_is_cpp(reader))
        return value;
    if (value->is_by_value)
        return fsh_fusion_copy(reader, value);
    bool is_whole = value->kind == FSH_TERM_LIST || value->kind == FSH_TERM_RECORD ||
                    value->kind == FSH_TERM_OBJECT || value->kind == FSH_TERM_UNKNOWN;
    if (!is_whole || value->declaration || !fsh_reader_descends(reader))
        return value;
    FshTerm *copy = fsh_arena_copy(reader->arena, value, sizeof *value);
    copy->birth = reader->clock;
    copy->text = value->kind == FSH_TERM_LIST ? "" : value->text;
    copy->fields = FSH_COPY_LIST(reader->arena, value->fields);
    copy->sources = FSH_COPY_LIST(reader->arena, value->sources);
    copy->arguments.values = FSH_COPY_LIST(reader->arena, value->arguments.values);
    copy->arguments.keywords = FSH_COPY_LIST(reader->arena, value->arguments.keywords);
    copy->items = fsh_term_list(reader, value->items)->items;
    for (int i = 0; i < copy->items.count; i++)
        copy->items.items[i] = fsh_term_copy(reader, copy->items.items[i]);
    reader->depth--;
    return copy;
}

static FshTerm *to_number(FshReader *reader, const NumberType *type, FshTerm *value)
{
    if (value->kind == FSH_TERM_LIST && value->items.count <= 1)
        value = value->items.count ? value->items.items[0] : fsh_term_integer(reader, 0);
    if (type->dtype == FSH_BOOL && fsh_term_truth(reader, value) != FSH_MAYBE)
        return fsh_term_boolean(reader, fsh_term_truth(reader, value));
    bool is_size = reader->prefix && value->kind == FSH_TERM_SCALAR;
    if (value->kind != FSH_TERM_NUMBER && !is_size) {
        FshTerm *unknown = fsh_term_unknown_from(reader, FSH_TERMS(value), "this is not a number");
        unknown->sources.count = 0;
        unknown->fusion = NULL;
        return unknown;
    }
    FshValue number = fsh_value_cast(value->number, type->dtype);
    if (fsh_dtype_is_real(type->dtype))
        return fsh_term_number(reader, fsh_value_cast(number, FSH_F64));
    if (number.integer < type->least || number.integer > type->most)
        return fsh_term_unknown(reader, "a number does not fit its type");
    value = fsh_term_number(reader, number);
    value->is_unsigned = type->least == 0 && type->most >= UINT32_MAX;
    return value;
}

static FshTerm *to_entry(FshReader *reader, const FshTree *type, FshTerm *item)
{
    if (item->kind != FSH_TERM_LIST || item->items.count != 2)
        return item;
    return fsh_term_pair(reader, fsh_convert(reader, type_argument(type, 0), item->items.items[0]),
                         fsh_convert(reader, type_argument(type, 1), item->items.items[1]));
}

static FshTerm *container_of(FshReader *reader, const FshTree *type, FshTermList items)
{
    FshContainer container = *container_type(type);
    FshTerm *list = fsh_term_container(reader, container, (FshTermList){0});
    list->tree = type;
    int64_t count = container == FSH_TUPLE ? type->types.count : 0;
    if (!strcmp(type->name, "array") && type_argument(type, 1)) {
        FshTerm *size = fsh_reader_evaluate(reader, type_argument(type, 1));
        if (!fsh_term_as_integer(size, &count) || count > LONGEST_VECTOR)
            return fsh_term_unknown_from(reader, FSH_TERMS(size),
                                         "this array is too long to follow");
    }
    for (int i = 0; i < MAX(items.count, count) && reader->fuel >= 0; i++) {
        const FshTree *part = type_argument(type, container == FSH_TUPLE ? i : 0);
        fsh_container_add(reader, list,
                          i >= items.count       ? fsh_default_value(reader, part)
                          : container == FSH_MAP ? to_entry(reader, type, items.items[i])
                                                 : fsh_convert(reader, part, items.items[i]),
                          false);
    }
    reader->effect_count -= list->items.count;
    return list;
}

static bool takes_lists(FshReader *reader, const FshTree *type)
{
    const FshTree *item = resolved(reader, type_argument(type, 0));
    return *container_type(type) == FSH_MAP || *container_type(type) == FSH_TUPLE ||
           (item && !item->is_pointer && !number_type(item) &&
            !fsh_is_among(item->name, "optional Tensor IValue string"));
}

/* From another container or two iterators, from its items in braces, or from a count and a value.
 */
static FshTerm *construct_container(FshReader *reader, const FshTree *type, FshTermList values,
                                    bool is_braced)
{
    FshTerm *first = values.count ? values.items[0] : NULL;
    FshTerm *second = values.count == 2 ? values.items[1] : NULL;
    int64_t count;
    if (values.count == 1 && first->kind == FSH_TERM_LIST &&
        (!is_braced || !takes_lists(reader, type)))
        return construct_container(reader, type, first->items, true);
    if (fsh_term_is(second, FSH_TERM_POINTER) && first->owner == second->owner &&
        first->owner->kind == FSH_TERM_LIST && first->number.integer >= 0 &&
        first->number.integer <= second->number.integer &&
        second->number.integer <= first->owner->items.count) {
        int length = (int)(second->number.integer - first->number.integer);
        return container_of(
            reader, type,
            (FshTermList){first->owner->items.items + first->number.integer, length, length});
    }
    bool may_be_iterators = second && first->kind == FSH_TERM_UNKNOWN && first->sources.count &&
                            *container_type(type) != FSH_TUPLE;
    bool is_listed = is_braced || !first || *container_type(type) == FSH_TUPLE ||
                     (first->kind == FSH_TERM_ARRAY && !strcmp(type->name, "KernelArgumentHolder"));
    if (is_listed && !may_be_iterators && !fsh_term_is(second, FSH_TERM_POINTER))
        return container_of(reader, type, values);
    if (values.count > 2 || !fsh_term_as_integer(first, &count) || count < 0 ||
        count > LONGEST_VECTOR)
        return fsh_term_unknown_from(reader, values, "this `%s` is not followed", type->name);
    FshTermList items =
        FSH_TABULATE(FshTermList, reader->arena, i, count,
                     second ? second : fsh_default_value(reader, type_argument(type, 0)));
    return container_of(reader, type, items);
}

static FshTerm *to_optional(FshReader *reader, const FshTree *type, FshTerm *value)
{
    bool is_number = value->kind == FSH_TERM_NUMBER && !value->is_typed;
    value = fsh_convert(reader, type_argument(type, 0),
                        is_number ? fsh_term_number(reader, value->number) : value);
    value->is_optional = value->kind == FSH_TERM_NUMBER && is_number;
    return value;
}

static FshTerm *convert(FshReader *reader, const FshTree *type, FshTerm *value)
{
    if (type->is_pointer)
        return value;
    if (number_type(type))
        return to_number(reader, number_type(type), value);
    bool is_braced =
        (value->kind == FSH_TERM_LIST && !value->tree && !value->container && !*value->text) ||
        (value->kind == FSH_TERM_RECORD && !value->owner);
    if (container_type(type) && value->kind == FSH_TERM_LIST)
        return is_braced ? construct_container(reader, type, value->items, true)
                         : container_of(reader, type, value->items);
    FshTerm *class = class_of(reader, type);
    if (class && value->kind != FSH_TERM_UNKNOWN && value->owner != class) {
        FshArguments arguments =
            fsh_positional(reader, is_braced ? value->items : FSH_TERMS(value));
        for (int i = 0; is_braced && i < value->fields.count; i++)
            arguments.keywords.items[i] = value->fields.items[i];
        return fsh_record_new(reader, class, arguments);
    }
    if (!strcmp(type->name, "optional") && value->kind != FSH_TERM_NONE)
        return is_braced && !value->items.count ? fsh_term_none(reader)
                                                : to_optional(reader, type, value);
    if (!strcmp(type->name, "auto") && value->kind == FSH_TERM_LIST && value->tree &&
        value->tree->is_plain_array)
        return fsh_term_pointer(reader, value, 0);
    if (value->kind == FSH_TERM_NUMBER && !value->is_typed && !fsh_is_among(type->name, wrappers))
        return fsh_term_unknown(reader, "the type `%s` is not followed", type->name);
    return fsh_term_copy(reader, value);
}

FshTerm *fsh_convert(FshReader *reader, const FshTree *type, FshTerm *value)
{
    if (!type || !fsh_reader_descends(reader))
        return fsh_term_copy(reader, value);
    value = convert(reader, resolved(reader, type), value);
    reader->depth--;
    return value;
}

static FshTerm *construct(FshReader *reader, const FshTree *type, FshArguments arguments,
                          bool is_braced)
{
    FshTermList values = arguments.values;
    FshTerm *class = class_of(reader, type);
    if (class)
        return values.count == 1 && values.items[0]->owner == class ? fsh_term_copy(reader,
                                                                                    values.items[0])
                                                                    : fsh_record_new(reader, class,
                                                                                     arguments);
    if (container_type(type))
        return construct_container(reader, type, values, is_braced);
    bool is_plain = type->is_pointer || number_type(type);
    if (values.count == 1 &&
        (is_plain || fsh_is_among(type->name, wrappers) || fsh_is_among(type->name, handles)) &&
        strcmp(type->name, "TensorOptions") != 0)
        return fsh_convert(reader, type, values.items[0]);
    if (is_plain && (values.count || !arguments.site))
        return fsh_term_unknown(reader, "a variable is declared without a value");
    if (is_plain || (!values.count && fsh_is_among(type->name, "optional unique_ptr shared_ptr")))
        return number_type(type) ? to_number(reader, number_type(type), fsh_term_integer(reader, 0))
                                 : fsh_term_none(reader);
    const char *qualifier = type->kind == FSH_TREE_MEMBER ? fsh_child(type, 0)->name : "";
    FshTerm *word = fsh_term_word(reader, qualifier, type->name);
    word->tree = type;
    return fsh_reader_invoke(reader, word, arguments);
}

FshTerm *fsh_construct(FshReader *reader, const FshTree *type, FshArguments arguments,
                       bool is_braced)
{
    if (!fsh_reader_descends(reader))
        return fsh_term_failure(reader);
    FshTerm *value = construct(reader, resolved(reader, type), arguments, is_braced);
    reader->depth--;
    return value;
}

FshTerm *fsh_default_value(FshReader *reader, const FshTree *type)
{
    return type ? fsh_construct(reader, type,
                                (FshArguments){.site = FSH_NEW(reader->arena, FshCallSite)}, true)
                : fsh_term_integer(reader, 0);
}

FshTerm *fsh_construct_item(FshReader *reader, const FshTerm *list, FshArguments arguments)
{
    const FshTree *type = type_argument(list->tree, 0);
    FshTermList values = arguments.values;
    if (list->container == FSH_MAP)
        return to_entry(reader, list->tree,
                        values.count == 1 ? values.items[0] : fsh_term_list(reader, values));
    if (values.count == 1 && (!type || values.items[0]->kind != FSH_TERM_NUMBER))
        return fsh_convert(reader, type, values.items[0]);
    return type ? fsh_construct(reader, type, arguments, false)
                : fsh_term_unknown_from(reader, values, "the type of these items is not known");
}

const FshTree *fsh_deduced_type(FshReader *reader, const FshTree *type, const FshTerm *value)
{
    static const FshTree numbers[] = {{FSH_TREE_NAME, .name = "bool"},
                                      {FSH_TREE_NAME, .name = "int64_t"},
                                      {FSH_TREE_NAME, .name = "double"}};
    if (!type || type->is_pointer || strcmp(type->name, "auto") != 0)
        return type;
    if (value->kind != FSH_TERM_NUMBER || value->is_typed || value->is_optional || reader->prefix)
        return value->kind == FSH_TERM_LIST ? value->tree : NULL;
    return &numbers[value->number.dtype == FSH_BOOL ? 0
                                                    : 1 + fsh_dtype_is_real(value->number.dtype)];
}

bool fsh_binds_as_it_is(const FshTerm *value)
{
    if (value->kind == FSH_TERM_LIST)
        return value->tree || *value->text;
    return value->kind == FSH_TERM_RECORD ? value->owner != NULL : value->kind != FSH_TERM_NUMBER;
}

bool fsh_changes_number(FshReader *reader, const FshTree *type, const FshTerm *value)
{
    return value->kind == FSH_TERM_NUMBER && fsh_type_suits(reader, type, value) == 1 &&
           number_type(resolved(reader, type));
}

int fsh_type_suits(FshReader *reader, const FshTree *type, const FshTerm *value)
{
    type = resolved(reader, type);
    if (!type || fsh_term_is_open(value))
        return 1;
    const NumberType *number = number_type(type);
    if (number && value->kind == FSH_TERM_NUMBER && !value->is_typed)
        return 1 + (fsh_dtype_is_real(number->dtype) == fsh_dtype_is_real(value->number.dtype) &&
                    (number->dtype == FSH_BOOL) == (value->number.dtype == FSH_BOOL));
    if (number)
        return number->dtype == FSH_BOOL ||
               (value->kind == FSH_TERM_LIST && !value->tree && value->items.count <= 1);
    if (container_type(type))
        return value->kind == FSH_TERM_LIST ? 2 : 0;
    if (type->is_pointer && fsh_is_among(type->name, "TensorView IterDomain"))
        return value->kind == (*type->name == 'T' ? FSH_TERM_TENSOR : FSH_TERM_AXIS)
                   ? 2
                   : value->kind == FSH_TERM_NONE;
    if (!strcmp(type->name, "Tensor"))
        return value->kind == FSH_TERM_ARRAY ? 2 : value->kind == FSH_TERM_LIST;
    if (fsh_term_is_fusion(value))
        return !type->is_pointer || strstr(type->name, "Fusion") ||
               strstr(type->name, "Container") || !strcmp(type->name, "auto");
    if (type->is_pointer && value->kind == FSH_TERM_NUMBER && !value->is_typed)
        return value->number.dtype != FSH_BOOL;
    if (type->is_pointer)
        return value->kind != FSH_TERM_LIST || value->tree || !value->items.count;
    return 1;
}

FshTerm *fsh_integer_limit(FshReader *reader, const FshTree *type, bool is_largest)
{
    const NumberType *number = number_type(resolved(reader, type));
    /* The largest unsigned 64-bit integer is past what the reader holds. */
    if (!number || number->dtype != FSH_I64 || (number->least == 0 && number->most == INT64_MAX))
        return NULL;
    return fsh_term_integer(reader, is_largest ? number->most : number->least);
}

/* A dump's extents and scalars. A scalar is defined when something first needs it. */
#include "nvfuser/dump/scalar.h"

#include <math.h>

#include "base/limits.h"
#include "nvfuser/draft/assume.h"
#include "nvfuser/dump/input.h"
#include "nvfuser/dump/read.h"
#include "nvfuser/spelling.h"

enum { LONGEST_EXPRESSION = 1 << 16 };

typedef struct {
    FshDump *dump;
    bool defines;
    int depth;
} Writing;

static const char *write_tree(Writing *writing, const FshTree *tree);

static bool is_defined_in(const FshDump *dump, const char *name)
{
    return g_hash_table_contains(dump->scalars, name) || g_hash_table_contains(dump->sizes, name);
}

/* The dump that says what a name means. Segments number their own scalars alike. */
static FshDump *home_of(FshDump *dump, const char *name)
{
    bool is_own = g_hash_table_contains(dump->scalar_names, name) || is_defined_in(dump, name);
    return is_own || !dump->whole ? dump : dump->whole;
}

/* NULL if the session has no scalar for it yet. */
static const char *known_name(FshDump *dump, const char *name)
{
    dump = home_of(dump, name);
    const char *known = g_hash_table_lookup(dump->scalar_names, name);
    if (known || is_defined_in(dump, name))
        return known;
    return fsh_fusion_find(fsh_draft_fusion(dump->draft), name).scalar ? name : NULL;
}

static const FshScalar *known_scalar(FshDump *dump, const char *name)
{
    const char *known = known_name(dump, name);
    return known ? fsh_fusion_find(fsh_draft_fusion(dump->draft), known).scalar : NULL;
}

static const FshTree *resolved(const FshDump *dump, const FshTree *tree)
{
    const FshTree *definition =
        tree->kind == FSH_TREE_NAME ? g_hash_table_lookup(dump->scalars, tree->name) : NULL;
    return definition ? definition : tree;
}

/* T0.size[1] and getMetaData(T0).logical_size[1] are the symbol T0_size1. */
static const char *size_symbol(FshDump *dump, const FshTree *tree)
{
    if (tree->kind != FSH_TREE_INDEX || tree->children.count != 2)
        return NULL;
    const FshTree *sizes = resolved(dump, fsh_child(tree, 0));
    if (sizes->kind != FSH_TREE_MEMBER || fsh_child(tree, 1)->kind != FSH_TREE_NUMBER)
        return NULL;
    const FshTree *owner = resolved(dump, fsh_child(sizes, 0));
    if (owner->kind == FSH_TREE_CALL)
        owner = FSH_LAST(owner->children);
    return fsh_arena_printf(dump->arena, "%s_size%s", owner->name, fsh_child(tree, 1)->name);
}

static const char *write_name(Writing *writing, const char *name)
{
    if (!writing->defines || fsh_is_among(name, "true false inf nan"))
        return name;
    const FshDumpTensor *tensor = fsh_dump_tensor(writing->dump, name);
    const char *known = tensor ? tensor->model.name : known_name(writing->dump, name);
    if (known)
        return known;
    FshDump *dump = home_of(writing->dump, name);
    if (!is_defined_in(dump, name)) {
        fsh_dump_declare(dump, &(FshDumpInput){.name = name});
        return known_name(dump, name);
    }
    const char *text = g_hash_table_lookup(dump->sizes, name);
    if (!text)
        text = write_tree(&(Writing){dump, .defines = true, .depth = writing->depth},
                          g_hash_table_lookup(dump->scalars, name));
    const char *free_name = fsh_draft_name(dump->draft, name);
    if (!text || !fsh_draft_define(dump->draft, "%s = %s", free_name, text))
        return NULL;
    g_hash_table_insert(dump->scalar_names, (char *)name, (char *)free_name);
    return free_name;
}

const char *fsh_dump_scalar(FshDump *dump, const char *name)
{
    return write_name(&(Writing){dump, .defines = true}, name);
}

/* The dtype that `double(x)`, `__half2float(x)` or `__to_half(x)` converts to. */
static bool is_cast(const char *name, FshDType *dtype)
{
    const char *target = strncmp(name, "__to_", 5) == 0 ? name + 4 : strchr(name, '2');
    if (strncmp(name, "__", 2) != 0 || !target)
        return fsh_read_dtype(strcmp(name, "int") ? name : "int32", dtype);
    target += 1 + strspn(target + 1, "_");
    return fsh_read_dtype(!strcmp(target, "bfloat") ? "BFloat16"
                          : !strcmp(target, "int")  ? "int64"
                                                    : target,
                          dtype);
}

/* NULL if forms that repeat an operand have made it too long. */
static const char *filled(FshArena *arena, const char *form, FshTextList operands)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (; *form; form++)
        if (*form == '$' && operands.count > 0)
            g_string_append(text, operands.items[*++form - '0']);
        else
            g_string_append_c(text, *form);
    return text->len <= LONGEST_EXPRESSION ? fsh_arena_strdup(arena, text->str) : NULL;
}

bool fsh_dump_constant(const FshTree *tree, double *value)
{
    FshDType dtype;
    if (tree->kind == FSH_TREE_CALL && tree->children.count == 2 &&
        fsh_read_dtype(tree->name, &dtype))
        tree = fsh_child(tree, 1);
    bool is_negative =
        tree->kind == FSH_TREE_OPERATOR && tree->children.count == 1 && *tree->name == '-';
    if (is_negative)
        tree = fsh_child(tree, 0);
    if (tree->kind == FSH_TREE_NUMBER)
        *value = fsh_real_of(tree->lexeme->value);
    else if (tree->kind == FSH_TREE_NAME && fsh_is_among(tree->name, "inf nan true false"))
        *value = *tree->name == 'i'   ? INFINITY
                 : *tree->name == 'n' ? NAN
                                      : (double)(*tree->name == 't');
    else
        return false;
    *value = is_negative ? -*value : *value;
    return true;
}

/* fsh's clamp has nvFuser's NaNs only between bounds that are in order. */
static bool has_bounds_in_order(FshDump *dump, const FshTree *call)
{
    double bounds[] = {-INFINITY, INFINITY};
    for (int i = 0; i < 2; i++) {
        const FshTree *bound = fsh_child(call, call->children.count - 2 + i);
        const FshScalar *named =
            bound->kind == FSH_TREE_NAME ? known_scalar(dump, bound->name) : NULL;
        if (named)
            bounds[i] = fsh_real_of(named->value);
        else
            fsh_dump_constant(bound, &bounds[i]);
    }
    return bounds[0] <= bounds[1];
}

bool fsh_dump_lets_nan_lose(FshDump *dump, const FshTree *call)
{
    bool is_recent = false;
    FSH_EACH (argument, call->children) {
        const FshMention *mention =
            argument->kind == FSH_TREE_NAME ? argument->lexeme->mention : NULL;
        is_recent |= mention && mention->dtype;
    }
    if (is_recent)
        fsh_draft_assume(dump->draft,
                         "that a NaN loses in `fmax` and `fmin`, as in nvFuser 0.2.36");
    return is_recent;
}

static const char *write_call(Writing *writing, const char *name, const FshTree *tree, int first)
{
    FshArena *arena = writing->dump->arena;
    FshTextList arguments = {0};
    for (int i = first; i < tree->children.count; i++) {
        if (fsh_child(tree, i)->kind == FSH_TREE_KEYWORD)
            continue;
        FSH_PUSH(arena, arguments, write_tree(writing, fsh_child(tree, i)));
        if (!FSH_LAST(arguments))
            return NULL;
    }
    FshDType dtype;
    if (arguments.count == 1 && is_cast(name, &dtype)) {
        const FshTree *operand = FSH_LAST(tree->children);
        if (operand->kind == FSH_TREE_OPERATOR && operand->children.count == 1)
            operand = fsh_child(operand, 0);
        bool changes_kind = operand->kind == FSH_TREE_NUMBER && !fsh_dtype_is_real(dtype) &&
                            (fsh_dtype_is_real(operand->lexeme->value.dtype) || dtype == FSH_BOOL);
        if (operand->kind != FSH_TREE_NUMBER || changes_kind)
            return fsh_arena_printf(arena, "cast(%s, %s)", arguments.items[0],
                                    fsh_dtype_name(dtype));
        bool needs_point = fsh_dtype_is_real(dtype) && operand->lexeme->value.dtype == FSH_I64;
        return fsh_arena_printf(arena, "%s%s", arguments.items[0], needs_point ? ".0" : "");
    }
    if (!strcmp(name, "-") && arguments.count == 1 &&
        FSH_LAST(tree->children)->kind == FSH_TREE_NUMBER)
        return fsh_arena_printf(arena, "-%s", arguments.items[0]);
    if (fsh_is_among(name, "fmax fmaxf fmin fminf") && !fsh_dump_lets_nan_lose(writing->dump, tree))
        name = strchr(name, 'x') ? "max" : "min";
    const char *form = fsh_read_elementwise(arena, name, arguments.count);
    if (!form && g_str_has_suffix(name, "f"))
        form = fsh_read_elementwise(
            arena, fsh_arena_printf(arena, "%.*s", (int)strlen(name) - 1, name), arguments.count);
    if (!strcmp(name, "clamp") && arguments.count == 3 && !has_bounds_in_order(writing->dump, tree))
        form = "minimum(maximum($0, $1), $2)";
    const char *text = form ? filled(arena, form, arguments) : NULL;
    if (text)
        return text;
    if (!form && !writing->defines)
        return fsh_arena_printf(arena, "%s(%s)", name, fsh_join(arena, arguments, ", "));
    fsh_draft_stop(writing->dump->draft, form ? "this `%s` is too long" : "`%s` is not supported",
                   name);
    return NULL;
}

static const char *write_node(Writing *writing, const FshTree *tree)
{
    FshDump *dump = writing->dump;
    const char *symbol = size_symbol(dump, tree);
    if (symbol || tree->kind == FSH_TREE_NAME)
        return write_name(writing, symbol ? symbol : tree->name);
    if (tree->kind == FSH_TREE_NUMBER)
        return fsh_spell_number(dump->arena, tree->lexeme->value);
    if (tree->kind == FSH_TREE_MEMBER) /* blockDim.x */
        return write_name(
            writing, fsh_arena_printf(dump->arena, "%s_%s", fsh_child(tree, 0)->name, tree->name));
    if (writing->defines && g_hash_table_size(dump->set->extents) &&
        (symbol = g_hash_table_lookup(dump->set->extents, fsh_dump_key(dump, tree))))
        return symbol;
    if (tree->kind == FSH_TREE_OPERATOR || tree->kind == FSH_TREE_CALL)
        return write_call(writing, tree->name, tree, tree->kind == FSH_TREE_CALL);
    if (writing->defines)
        fsh_draft_stop(dump->draft, "this expression cannot be read");
    return NULL;
}

static const char *write_tree(Writing *writing, const FshTree *tree)
{
    if (writing->depth >= FSH_MAX_NESTING || --writing->dump->fuel < 0) {
        fsh_draft_stop(writing->dump->draft, "this expression is too deep");
        return NULL;
    }
    writing->depth++;
    const char *text = write_node(writing, tree);
    writing->depth--;
    return text;
}

const char *fsh_dump_text(FshDump *dump, const FshTree *tree)
{
    return write_tree(&(Writing){dump, .defines = true}, tree);
}

const char *fsh_dump_key(FshDump *dump, const FshTree *tree)
{
    const char *key = write_tree(&(Writing){dump, .defines = false}, tree);
    return key ? key : "";
}

/* blockDim.x and its kin, if the log has the launch. */
static bool launch_value(const FshDump *dump, const FshTree *member, int64_t *value)
{
    const char *owner = fsh_child(member, 0)->name;
    const int64_t *dims = !strcmp(owner, "blockDim")  ? dump->block
                          : !strcmp(owner, "gridDim") ? dump->grid
                                                      : NULL;
    if (!dims || !fsh_is_among(member->name, "x y z"))
        return false;
    *value = dims[*member->name - 'x'];
    return true;
}

static bool named_value(FshDump *dump, const char *name, int64_t *value)
{
    if (is_defined_in(home_of(dump, name), name))
        fsh_dump_scalar(dump, name);
    const FshScalar *scalar = known_scalar(dump, name);
    if (scalar)
        *value = fsh_value_cast(scalar->value, FSH_I64).integer;
    return scalar;
}

bool fsh_dump_value(FshDump *dump, const FshTree *tree, int64_t *value)
{
    const char *symbol = size_symbol(dump, tree);
    if (symbol || tree->kind == FSH_TREE_NAME)
        return named_value(dump, symbol ? symbol : tree->name, value);
    if (tree->kind == FSH_TREE_MEMBER)
        return launch_value(dump, tree, value);
    if (tree->kind == FSH_TREE_NUMBER) {
        *value = fsh_value_cast(tree->lexeme->value, FSH_I64).integer;
        return true;
    }
    static const struct {
        const char *words;
        FshOperator op;
    } operators[] = {{"+", FSH_OP_ADD},
                     {"-", FSH_OP_SUB},
                     {"-", FSH_OP_NEG},
                     {"*", FSH_OP_MUL},
                     {"/", FSH_OP_DIV},
                     {"ceilDiv", FSH_OP_CEIL_DIV},
                     {"min fmin", FSH_OP_MINIMUM},
                     {"max fmax", FSH_OP_MAXIMUM}};
    int first = tree->kind == FSH_TREE_CALL;
    int count = tree->children.count - first;
    for (size_t i = 0; i < G_N_ELEMENTS(operators); i++) {
        if (!fsh_is_among(tree->name, operators[i].words) ||
            count != fsh_operator_info(operators[i].op)->arity)
            continue;
        FshValue operands[3] = {{.dtype = FSH_I64}, {.dtype = FSH_I64}};
        for (int j = 0; j < count; j++)
            if (!fsh_dump_value(dump, fsh_child(tree, first + j), &operands[j].integer))
                return false;
        *value = fsh_operator_apply(operators[i].op, operands, FSH_I64).integer;
        return true;
    }
    return false;
}

static const FshScalar *split_factor(FshDump *dump, const FshTree *factor)
{
    FshScalar *value = FSH_NEW(dump->arena, FshScalar);
    if (fsh_dump_value(dump, factor, &value->value.integer))
        return value;
    const char *key = fsh_dump_key(dump, factor);
    value->value.integer = !strcmp(key, "blockDim_x") ? FSH_ASSUMED_THREADS : FSH_ASSUMED_FACTOR;
    fsh_draft_assume(dump->draft, "%" PRId64 " for the split factor %s", fsh_size(value), key);
    return value;
}

/* NULL if it has no value. */
static const FshScalar *amount_of(FshDump *dump, const FshTree *amount)
{
    const char *key = fsh_dump_key(dump, amount);
    FshScalar *value = g_hash_table_lookup(dump->amounts, key);
    if (value)
        return value;
    value = FSH_NEW(dump->arena, FshScalar);
    if (!fsh_dump_value(dump, amount, &value->value.integer))
        return NULL;
    g_hash_table_insert(dump->amounts, (char *)key, value);
    return value;
}

/* No definition gives an extent to an axis that the tensor loops over and does not have. */
static void fix_added_extent(FshDump *dump, const FshTensor *model, FshAxis *axis)
{
    if (!axis->definition && !axis->extent && !FSH_HAS(model->root, axis) &&
        !FSH_HAS(model->logical, axis))
        axis->extent = amount_of(dump, fsh_dump_axis(axis)->extent);
}

void fsh_dump_fix_factors(FshDump *dump, const FshTensor *model)
{
    FshAxisList ends = FSH_COPY_LIST(dump->arena, model->loop);
    FSH_PUSH_ALL(dump->arena, ends, model->allocation);
    FSH_PUSH_ALL(dump->arena, ends, model->logical);
    FshTransformList transforms = fsh_transforms_between(dump->arena, model->root, ends);
    FSH_EACH (transform, transforms) {
        const FshTree *const *amounts = ((FshDumpTransform *)transform)->amounts;
        if (transform->kind == FSH_SPLIT && !transform->factor)
            transform->factor = split_factor(dump, amounts[0]);
        if (transform->kind == FSH_RESIZE && !transform->left) {
            transform->left = amount_of(dump, amounts[0]);
            transform->right = amount_of(dump, amounts[1]);
        }
        for (int i = 0; i < transform->input_count; i++)
            fix_added_extent(dump, model, transform->inputs[i]);
    }
    FSH_EACH (axis, model->loop)
        fix_added_extent(dump, model, axis);
}

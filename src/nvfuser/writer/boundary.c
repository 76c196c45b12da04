#include "nvfuser/writer/boundary.h"

#include "ir/input_options.h"
#include "ir/layout.h"
#include "nvfuser/writer/argument.h"
#include "nvfuser/writer/code.h"

static int64_t final_size(const FshWriter *writer, const FshTensor *tensor, int dim)
{
    return fsh_size(
        fsh_axis_full_extent(writer->final->tensors.items[tensor->id]->logical.items[dim]));
}

/* nvFuser would take a literal 1 for a broadcast. */
static bool is_literal(const FshWriter *writer, const FshTensor *tensor, int dim)
{
    return fsh_axis_full_extent(tensor->logical.items[dim])->is_constant ||
           (writer->has_literal_sizes && final_size(writer, tensor, dim) != 1);
}

/* C++ can name an extent and use it again. Python gives every symbolic axis one of its own. */
static const char *size_text(FshWriter *writer, const FshTensor *tensor, int dim)
{
    const FshScalar *extent = fsh_axis_full_extent(tensor->logical.items[dim]);
    bool is_python = writer->format == FSH_PASTE_PYTHON;
    const char *literal =
        fsh_write_text(writer, "%s", "IrBuilder::create<Val>(%sL, DataType::Index)",
                       fsh_write_integer(writer, final_size(writer, tensor, dim)));
    if (extent->is_constant)
        return literal;
    if (extent->name && !g_hash_table_contains(writer->symbols, extent->name)) {
        const char *code = is_python || writer->has_literal_sizes
                               ? fsh_write_text(writer, "%s.size(%d)", "size(%s, %d)",
                                                fsh_write_tensor(writer, tensor), dim)
                               : fsh_write_identifier(writer, extent->name);
        g_hash_table_insert(writer->symbols, fsh_arena_strdup(writer->arena, extent->name),
                            fsh_arena_strdup(writer->arena, code));
        if (!is_python && !writer->has_literal_sizes)
            fsh_write_line(writer, "", "Val* %s = IrBuilder::create<Val>(DataType::Index);", code);
    } else if (is_python && !writer->has_literal_sizes) {
        fsh_draft_note(writer->draft, "Python cannot give two axes one symbolic size; each has its "
                                      "own, and only operations make them equal");
    }
    if (is_literal(writer, tensor, dim))
        return literal;
    if (is_python)
        return "-1";
    return writer->has_literal_sizes ? "IrBuilder::create<Val>(DataType::Index)"
                                     : fsh_write_scalar(writer, extent, false);
}

static void write_tensor_input(FshWriter *writer, const FshTensor *tensor)
{
    FshArena *arena = writer->arena;
    FshTextList sizes = {0};
    FshTextList literals = {0};
    FshTextList contiguity = {0};
    FshTextList order = {0};
    FshTextList expanded = {0};
    g_autoptr(GString) symbols = g_string_new(NULL);
    bool is_expanded = false;
    int rank = tensor->logical.count;
    /* As it is declared, at the last sizes. Later steps write their own allocation domains. */
    FshTensor declared = *writer->final->tensors.items[tensor->id];
    declared.allocation = declared.options->axes;
    const FshLayout *layout = fsh_layout_new(arena, &declared);
    for (int i = 0; i < rank; i++) {
        const FshAxis *axis = tensor->logical.items[i];
        const FshScalar *extent = fsh_axis_full_extent(axis);
        FSH_PUSH(arena, sizes, size_text(writer, tensor, i));
        g_string_append_printf(symbols, " %s", extent->name ? extent->name : "_");
        if (is_literal(writer, tensor, i))
            FSH_PUSH(arena, literals, fsh_write_integer(writer, final_size(writer, tensor, i)));
        FSH_PUSH(arena, contiguity,
                 tensor->allocation.items[i]->kind == FSH_AXIS_BROADCAST
                     ? fsh_by_format(writer, "None", "std::nullopt")
                     : fsh_write_flag(writer, fsh_counts_as_contiguous(layout, i)));
        FSH_PUSH(arena, order,
                 fsh_write_integer(writer, rank - 1 - fsh_axis_position(tensor->allocation, axis)));
        FSH_PUSH(arena, expanded, fsh_write_flag(writer, axis->expanded));
        is_expanded |= axis->expanded != NULL;
    }
    const char *name = fsh_write_tensor(writer, tensor);
    const char *shape = fsh_write_text(
        writer, "%s", literals.count == rank ? "std::vector<int64_t>%s" : "std::vector<Val*>%s",
        fsh_write_list(writer, literals.count == rank ? literals : sizes));
    const char *rest = tensor->has_allocation
                           ? fsh_write_text(writer, ", stride_order=%s", "\n      .strideOrder(%s)",
                                            fsh_write_list(writer, order))
                           : "";
    if (tensor->options->is_cpu)
        rest = fsh_write_text(writer, "%s, is_cpu=True", "%s", rest);
    if (is_expanded)
        rest = fsh_write_text(writer, "%s", "%s\n      .expanded(%s)", rest,
                              fsh_write_list(writer, expanded));
    /* So that `import` finds the symbols again, where the code does not name them. */
    if (symbols->str[strspn(symbols->str, " _")] &&
        (writer->has_literal_sizes || writer->format == FSH_PASTE_PYTHON))
        fsh_write_line(writer, "# fsh: symbols%s", "// fsh: symbols%s", symbols->str);
    fsh_write_line(writer, "%s = fd.define_tensor(shape=%s, contiguity=%s, dtype=%s%s)",
                   "TensorView* %s = TensorViewBuilder()\n      .shape(%s)\n"
                   "      .contiguity(std::vector<std::optional<bool>>%s)\n"
                   "      .dtype(%s)%s\n      .build();",
                   name, shape, fsh_write_list(writer, contiguity),
                   fsh_write_dtype(writer, tensor->dtype), rest);
    if (tensor->options->is_cpu && writer->format == FSH_PASTE_CPP)
        fsh_write_line(writer, "", "%s->setCpuScalar(true);", name);
}

void fsh_write_intermediate(FshWriter *writer, const FshTensor *tensor)
{
    FshArena *arena = writer->arena;
    const FshTensor *final = writer->final->tensors.items[tensor->id];
    FshAxisList visible = fsh_visible_axes(arena, final);
    FshAxisList laid_out =
        FSH_SELECT(arena, axis, final->allocation, axis->kind != FSH_AXIS_REDUCTION);
    FshTextList sizes = {0};
    FshTextList order = {0};
    FSH_EACH (axis, visible) {
        int position = fsh_axis_position(laid_out, axis);
        if (position < 0)
            writer->obstacle = fsh_arena_printf(arena, "how %s lies in memory", final->name);
        FSH_PUSH(arena, sizes, size_text(writer, final, fsh_axis_position(final->logical, axis)));
        FSH_PUSH(arena, order, fsh_write_integer(writer, visible.count - 1 - position));
    }
    FshTextList contiguity = FSH_COLLECT(FshTextList, arena, axis, laid_out,
                                         axis->kind == FSH_AXIS_BROADCAST ? "None" : "True");
    fsh_write_line(writer,
                   "%s = fd.define_tensor(shape=%s, contiguity=%s, dtype=%s, stride_order=%s)", "",
                   fsh_write_tensor(writer, tensor), fsh_write_list(writer, sizes),
                   fsh_write_list(writer, contiguity), fsh_write_dtype(writer, tensor->dtype),
                   fsh_write_list(writer, order));
}

void fsh_write_input(FshWriter *writer, FshOperand input)
{
    const char *name = input.tensor ? fsh_write_tensor(writer, input.tensor)
                                    : fsh_write_identifier(writer, input.scalar->name);
    if (input.tensor) {
        write_tensor_input(writer, input.tensor);
    } else {
        g_hash_table_insert(writer->symbols, fsh_arena_strdup(writer->arena, input.scalar->name),
                            fsh_arena_strdup(writer->arena, name));
        fsh_write_line(writer, "%s = fd.define_scalar(dtype=%s)",
                       "Val* %s = IrBuilder::create<Val>(%s);", name,
                       fsh_write_dtype(writer, input.scalar->value.dtype));
    }
    if (writer->format == FSH_PASTE_CPP)
        fsh_write_line(writer, "", "fusion->addInput(%s);", name);
}

void fsh_write_output(FshWriter *writer, const FshTensor *output)
{
    const char *name = fsh_write_tensor(writer, output);
    if (output->aliased_input)
        fsh_write_line(writer, "fd.add_output(%s, %s)",
                       "fusion->aliasOutputToInput(%s, %s, AllocationType::ReuseBuffer);", name,
                       fsh_write_tensor(writer, output->aliased_input));
    if (!output->aliased_input || writer->format == FSH_PASTE_CPP)
        fsh_write_line(writer, "fd.add_output(%s)", "fusion->addOutput(%s);", name);
}

static const char python_file[] = "import torch\n"
                                  "from nvfuser_direct import CacheOp, DataType, FusionDefinition, "
                                  "LoadStoreOpType, MemoryType, ParallelType\n\n\n"
                                  "def nvfuser_fusion(fd: FusionDefinition) -> None:\n%s\n\n"
                                  "with FusionDefinition() as fd:\n    nvfuser_fusion(fd)\n\n"
                                  "inputs = [\n%s]\n%s\n";

static const char cpp_file[] = "#include <gtest/gtest.h>\n\n"
                               "#include <fusion.h>\n"
                               "#include <ir/builder.h>\n"
                               "#include <ops/all_ops.h>\n"
                               "#include <runtime/executor.h>\n"
                               "#include <runtime/fusion_executor_cache.h>\n"
                               "#include <scheduler/tools/abstract_tensor.h>\n"
                               "#include <scheduler/tools/inlining.h>\n"
                               "#include <scheduler/tools/loop_domain_scheduler.h>\n"
                               "#include <scheduler/tools/resize_utils.h>\n"
                               "#include <scheduler/utils.h>\n"
                               "#include <tests/cpp/utils.h>\n"
                               "#include <transform_replay.h>\n"
                               "#include <validator_utils.h>\n\n"
                               "namespace nvfuser {\n\n"
                               "TEST_F(NVFuserTest, Exported) {\n"
                               "  auto fusion = std::make_unique<Fusion>();\n"
                               "  FusionGuard fg(fusion.get());\n\n%s\n"
                               "  auto options = at::TensorOptions().device(at::kCUDA, 0);\n"
                               "  KernelArgumentHolder inputs;\n%s\n%s}\n\n"
                               "} // namespace nvfuser\n";

const char *fsh_write_file_text(FshWriter *writer)
{
    g_autoptr(GString) arguments = g_string_new(NULL);
    FSH_EACH (input, writer->final->inputs)
        g_string_append(arguments, fsh_write_text(writer, "    %s,\n", "  inputs.push(%s);\n",
                                                  fsh_write_argument(writer, input)));
    const char *run =
        writer->is_scheduled
            ? fsh_by_format(writer, "fd.manual_execute(inputs)",
                            "  KernelExecutor executor;\n"
                            "  executor.compile(fusion.get(), inputs);\n"
                            "  auto outputs = executor.run(inputs);\n"
                            "  testValidate(fusion.get(), outputs, inputs, __LINE__, __FILE__);\n")
            : fsh_by_format(
                  writer, "fd.execute(inputs)",
                  "  FusionExecutorCache executor(std::move(fusion));\n"
                  "  auto outputs = executor.runFusionWithInputs(inputs);\n"
                  "  testValidate(executor.fusion(), outputs, inputs, __LINE__, __FILE__);\n");
    return fsh_write_text(writer, python_file, cpp_file, writer->body->str, arguments->str, run);
}

#include <gtest/gtest.h>

#include <fusion.h>
#include <ir/builder.h>
#include <ops/all_ops.h>
#include <runtime/executor.h>
#include <runtime/fusion_executor_cache.h>
#include <scheduler/tools/abstract_tensor.h>
#include <scheduler/tools/inlining.h>
#include <scheduler/utils.h>
#include <tests/cpp/utils.h>
#include <transform_replay.h>
#include <validator_utils.h>

namespace nvfuser {

TEST_F(NVFuserTest, Exported) {
  auto fusion = std::make_unique<Fusion>();
  FusionGuard fg(fusion.get());

  TensorView* X = TensorViewBuilder()
      .shape(std::vector<int64_t>{8, 8})
      .contiguity(std::vector<std::optional<bool>>{true, true})
      .dtype(DataType::Float)
      .build();
  fusion->addInput(X);
  TensorView* S = set(X);
  TensorView* A = neg(S);
  TensorView* T = permute(A, std::vector<int64_t>{1, 0});
  TensorView* Y = add(T, IrBuilder::create<Val>(1.0));
  fusion->addOutput(Y);
  // fsh: segment T
  // fsh: memory S shared
  // fsh: swizzle S 0 1
  // fsh: parallelize A 1 TIDx
  // fsh: parallelize Y 1 unroll

  auto options = at::TensorOptions().device(at::kCUDA, 0);
  KernelArgumentHolder inputs;
  inputs.push(at::randn({8, 8}, options.dtype(at::kFloat)));

  FusionExecutorCache executor(std::move(fusion));
  auto outputs = executor.runFusionWithInputs(inputs);
  testValidate(executor.fusion(), outputs, inputs, __LINE__, __FILE__);
}

} // namespace nvfuser

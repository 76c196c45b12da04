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

  Val* M = IrBuilder::create<Val>(DataType::Index);
  Val* N = IrBuilder::create<Val>(DataType::Index);
  TensorView* X = TensorViewBuilder()
      .shape(std::vector<Val*>{M, N})
      .contiguity(std::vector<std::optional<bool>>{true, true})
      .dtype(DataType::Float)
      .build();
  fusion->addInput(X);
  TensorView* S = set(X);
  TensorView* Y = exp(S);
  TensorView* Z = sum(Y, {1});
  fusion->addOutput(Z);
  Z->split(1, 8);
  {
    TransformPropagator propagator(Z);
    MaxLogicalDomainInfoSpanningTree(Z).traverse(&propagator);
  }
  S->setMemoryType(MemoryType::Shared);
  S->inlineAt(2);
  S->circularBuffer(2);
  Z->axis(0)->parallelize(ParallelType::BIDx);
  Z->axis(2)->parallelize(ParallelType::TIDx);
  scheduler_utils::parallelizeAllLike(Z);

  auto options = at::TensorOptions().device(at::kCUDA, 0);
  KernelArgumentHolder inputs;
  inputs.push(at::randn({6, 32}, options.dtype(at::kFloat)));

  KernelExecutor executor;
  executor.compile(fusion.get(), inputs);
  auto outputs = executor.run(inputs);
  testValidate(fusion.get(), outputs, inputs, __LINE__, __FILE__);
}

} // namespace nvfuser

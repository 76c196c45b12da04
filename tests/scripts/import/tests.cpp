#include <tests/cpp/utils.h>
namespace nvfuser {

TEST_F(ShapesTest, Tiles) {
  Fusion fusion;
  FusionGuard fg(&fusion);
  constexpr int64_t rows = 1 << 3, tile = 4;
  auto tv0 = makeSymbolicTensor(1);
  TensorView* tv1 = TensorViewBuilder().ndims(2).dtype(DataType::Half).contiguity(true).build();
  auto tv2 = broadcast(tv0, {false, true});
  auto tv3 = add(tv2, castOp(DataType::Float, tv1));
  auto stats = Welford(tv3, {{1}});
  auto tv4 = stats.avg;
  auto tv5 = mul(tv4, IrBuilder::create<Val>(2.0));
  fusion.addInput(tv1);
  fusion.addInput(tv0);
  fusion.addOutput(tv5);

  for (auto tv : {tv3, tv4}) {
    tv->split(0, tile, /*inner_split=*/true)->reorder({{0, 1}});
  }
  std::cout << tv3->toString() << std::endl;
  TransformPropagatorWithCheck propagator(tv3);
  MaxLogicalDomainInfoSpanningTree(tv3).traverse(&propagator);
  for (Val* val : fusion.vals())
    if (!val->isFusionInput() && val->getValType().value() == ValType::TensorView)
      val->as<TensorView>()->axis(0)->parallelize(ParallelType::TIDx);
  EXPECT_EQ(tv2->nDims(), 3);
  ASSERT_ANY_THROW(tv2->split(7, 2));
  inlineMost();

  auto options = at::TensorOptions().dtype(at::kFloat).device(at::kCUDA, 0);
  at::Tensor t0 = at::randn({rows}, options);
  at::Tensor t1 = at::randn({rows, 5}, options.dtype(at::kHalf));
  auto outputs = executor.run({t1, t0});
  auto expected = sum(add(t0.unsqueeze(1), t1), {1});
}

TEST_F(ShapesTest, Layout) {
  auto fusion = std::make_unique<Fusion>();
  auto tv0 = makeSymbolicTensor(2);
  auto tv1 = makeConcreteTensor({6, 12});
  fusion->addInput(tv0);
  fusion->addInput(tv1);
  auto tv2 = add(tv0, tv1);
  auto tv3 = slice(tv2, {Slice(), {fusion->oneVal(), tv2->axis(1)->extent()}});
  fusion->addOutput(tv3);
  tv2->setMemoryType(MemoryType::Shared);
  auto [outer, inner] = IterDomain::split(tv2->axis(1), IrBuilder::create<Val>(4L), true);
  tv2->setAllocationDomain({outer, tv2->axis(0), inner}, true);
  tv3->split(0, NamedScalar::getParallelDim(ParallelType::TIDx));
}

TEST_F(ShapesTest, Unsupported) {
  auto tv0 = makeSymbolicTensor(2);
  fusion.addInput(tv0);
  auto tv1 = argsort(tv0, 1);
  auto tv2 = neg(tv1);
  fusion.addOutput(topk(tv2, 0));
}

} // namespace nvfuser

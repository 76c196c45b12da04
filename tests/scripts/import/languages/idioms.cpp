/* From a repro:
   fd.add_output(y)
*/
void tile(TensorView* t, int64_t width) { t->split(1, width); }
void tile(TensorView* t) { tile(t, 4); }

struct Tiling {
  int64_t rows;
  int64_t columns;
  int64_t width = 5;
};

TEST_F(Lab, Overloaded) {
  auto x = makeConcreteTensor({6, 20});
  fusion.addInput(x);
  auto y = neg(x);
  fusion.addOutput(y);
  tile(y);
}

TEST_F(Lab, Planned) {
  Tiling plan{6, 20};
  auto other = plan;
  other.width = 2;
  auto x = makeConcreteTensor({plan.rows, plan.columns});
  fusion.addInput(x);
  auto y = neg(x);
  fusion.addOutput(y);
  y->split(1, plan.width);
}

TEST_F(Other, Planned) {
  auto x = makeConcreteTensor({3});
  fusion.addInput(x);
  fusion.addOutput(neg(x));
}

TEST_P(Generated, 2D) {
  auto [rows, columns] = GetParam();
  auto x = makeConcreteTensor({rows, columns * at::cuda::getCurrentDeviceProperties()->multiProcessorCount});
  fusion.addInput(x);
  fusion.addOutput(neg(x));
}

INSTANTIATE_TEST_SUITE_P(, Generated, testing::ValuesIn([] {
  std::vector<std::tuple<int64_t, int64_t>> all;
  for (int64_t rows : {10, 30}) all.emplace_back(rows, 2);
  return all;
}()));

TEST_F(Lab, LiveDomain) {
  auto x = makeConcreteTensor({24});
  fusion.addInput(x);
  auto y = neg(x);
  fusion.addOutput(y);
  const auto& loops = y->getLoopDomain();
  y->split(0, 2);
  y->split(0, loops.size() + 1);
}

TEST_F(Lab, ChangedAfterRun) {
  auto x = makeConcreteTensor({24});
  fusion.addInput(x);
  auto y = neg(x);
  fusion.addOutput(y);
  GpuLower(&fusion).run();
  y->split(0, 4);
}

TEST_F(Lab, Harmless) {
  auto x = makeConcreteTensor({24});
  fusion.addInput(x);
  auto y = neg(x);
  fusion.addOutput(y);
  const int factor = 4;
  int count = 0;
  if (mystery(factor)) { count++; }
  if (mystery(count)) { GTEST_SKIP() << "not here"; return; }
  IdModel model(&fusion);
  EXPECT_TRUE(isMapped(model, x->axis(0), y->axis(0)));
  ASSERT_ANY_THROW(y->split(3, 2));
  y->split(0, factor);
  ke.compile(&fusion);
  inspect(&fusion, y);
}

TEST_F(Lab, 7) {
  auto x = makeConcreteTensor({7});
  fusion.addInput(x);
  fusion.addOutput(neg(x));
}

TEST_F(Lab, Seeded) {
  std::srand(1);
  std::deque<int64_t> sizes = {9, std::rand() % 100, std::gcd(12, 18)};
  sizes.pop_front();
  sizes.push_front(scheduler_utils::safeDiv(3, 8) + TransposeParams::getDefaultTileSize());
  sizes.push_back(std::numeric_limits<int8_t>::max() + std::signbit(-1.0));
  sizes.push_back(Pow2Vals1to1Million[3] + scheduler_utils::bits_per_register);
  static_assert(std::is_class_v<decltype(sizes)>);
  auto x = makeConcreteTensor({sizes[0], sizes[1], sizes[2], sizes[3], sizes[4]});
  fusion.addInput(x);
  fusion.addOutput(neg(x));
}

TEST_F(Lab, Unseeded) {
  std::srand(1);
  if (mystery()) { std::rand(); }
  auto x = makeConcreteTensor({std::rand() % 100});
  fusion.addInput(x);
  fusion.addOutput(neg(x));
}

TEST_F(Lab, RunThatWorks) {
  auto x = makeSymbolicTensor(2);
  fusion.addInput(x);
  fusion.addOutput(neg(x));
  GpuLower lowering(&fusion, {DataType::Int32});
  auto wide = at::randn({5, 6}, at::device(at::kCUDA));
  EXPECT_THROW(cache.runFusionWithInputs({wide}), std::exception);
  cache.runFusionWithInputs({at::sum(at::randn({5, 4, 3}, at::device(at::kCUDA)), 1)});
}

void add_two(Fusion& fusion) {
  auto x = makeSymbolicTensor(2);
  auto y = makeSymbolicTensor(2);
  fusion.addInput(x);
  fusion.addInput(y);
  fusion.addOutput(add(x, y));
}

TEST_F(Lab, Chunks) {
  add_two(fusion);
  KernelArgumentHolder inputs;
  inputs.push(at::randn({3, 10}, at::device(at::kCUDA)).chunk(2, 1));
  cache.runFusionWithInputs(inputs);
}

TEST_F(Lab, UnknownParts) {
  add_two(fusion);
  KernelArgumentHolder inputs;
  inputs.push(at::randn({3, 10}, at::device(at::kCUDA)).tensor_split(2, 1));
  cache.runFusionWithInputs(inputs);
}

TEST_F(ListTest, Built) {
  std::vector<int64_t> shape{3};
  shape.insert(shape.begin(), 2);
  std::vector<int64_t> tail;
  for (int64_t size = 1; size < 20; size <<= 2) {
    tail.push_back(size + 3);
  }
  shape.insert(shape.end(), tail.begin(), tail.end());
  std::vector<int64_t> order(shape.size());
  std::iota(order.begin(), order.end(), 0);
  std::reverse(order.begin(), order.end());

  auto tv0 = makeConcreteTensor(shape);
  fusion.addInput(tv0);
  auto tv1 = permute(tv0, order);
  auto tv2 = sum(div(tv1, tv1->domain()->domain()[1]->extent()), {0});
  fusion.addOutput(tv2);
#if 0
#if 1
  tv2->split(0, 5);
#endif
  tv2->split(0, 6);
#else
  scheduler_utils::getReductionTvs(&fusion)[0]->split(0, 8);
#endif
#if 1
  tv1->split(0, 2);
#else
  tv1->split(0, 3);
#endif
}

TEST_F(ListTest, Changed) {
  std::vector<int64_t> shape{2, 3, 4};
  std::next_permutation(shape.begin(), shape.end());
  fusion.addOutput(neg(makeConcreteTensor(shape)));
}

TEST_F(ListTest, Computed) {
  auto tv0 = makeConcreteTensor({4}, DataType::Half);
  auto tv1 = relu(tv0);
  fusion.addInput(tv1);
  fusion.addOutput(tv1);
}

TEST_P(TileTest, Chosen) {
  auto [rows, dtype] = GetParam();
  auto tv0 = makeConcreteTensor({rows, 4}, dtype);
  fusion.addInput(tv0);
  fusion.addOutput(sin(tv0));
}

INSTANTIATE_TEST_SUITE_P(, TileTest,
    testing::Combine(testing::Values(5, 6), testing::Values(DataType::Double, DataType::Float)));

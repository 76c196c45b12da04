TEST_F(LabTest, Case) {
  Fusion graph;
  FusionGuard guard(&graph);
  auto x = makeContigConcreteTensor({3, 7});
  graph.addInput(x);
  std::vector<int64_t> sizes = {7};
  std::vector<Val*> target;
  std::transform(sizes.begin(), sizes.end(), std::back_inserter(target),
                 [](int64_t n) { return IrBuilder::create<Val>(n); });
  auto y = sum_to(x, target);
  graph.addOutput(y);
}

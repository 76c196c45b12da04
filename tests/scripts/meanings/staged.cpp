TEST_F(LabTest, Case) {
  Fusion graph;
  FusionGuard guard(&graph);
  auto x = makeContigConcreteTensor({6, 20});
  graph.addInput(x);
  auto e = exp(x);
  auto y = neg(e);
  graph.addOutput(y);
  auto staged = x->cacheAfter(LoadStoreOpType::CpAsync);
  staged->setMemoryType(MemoryType::Shared);
}

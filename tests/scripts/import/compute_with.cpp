TEST_F(LabTest, Case) {
  Fusion graph;
  FusionGuard guard(&graph);
  auto x = makeContigConcreteTensor({6, 20});
  graph.addInput(x);
  auto e = exp(x);
  auto y = neg(e);
  graph.addOutput(y);
  e->computeWith(1);
}

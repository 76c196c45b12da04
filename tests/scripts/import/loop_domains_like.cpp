TEST_F(LabTest, Case) {
  Fusion graph;
  FusionGuard guard(&graph);
  auto x = makeContigConcreteTensor({6, 20});
  graph.addInput(x);
  auto e = exp(x);
  auto flat = reshape(e, {6, 20}, {120});
  auto y = neg(flat);
  graph.addOutput(y);
  scheduler_tools::scheduleLoopDomainsLike({e, flat}, y->getLoopDomain());
}

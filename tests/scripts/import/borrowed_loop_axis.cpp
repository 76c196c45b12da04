TEST_F(LabTest, Case) {
  Fusion graph;
  FusionGuard guard(&graph);
  auto plane = makeContigConcreteTensor({7, 9});
  auto row = makeContigConcreteTensor({7});
  graph.addInput(plane);
  graph.addInput(row);
  auto row_copy = sin(row);
  auto wide = broadcast(row_copy, {false, true});
  auto total = mul(plane, wide);
  graph.addOutput(total);
  row_copy->setLoopDomain({row_copy->axis(0), total->axis(1)->cloneWithoutRFactor(true)});
}

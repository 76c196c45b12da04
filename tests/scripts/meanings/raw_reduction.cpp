TEST_F(LabTest, Case) {
  Fusion graph;
  FusionGuard guard(&graph);
  auto x = makeContigConcreteTensor({5, 24, 1});
  graph.addInput(x);
  auto s = reductionOpRaw(BinaryOpType::Add, {1, 2}, IrBuilder::create<Val>(0.0), x);
  graph.addOutput(s);
  s->axis(-2)->parallelize(ParallelType::TIDx);
}

TEST_F(LabTest, Case) {
  Fusion graph;
  FusionGuard guard(&graph);
  auto x = makeContigConcreteTensor({18});
  graph.addInput(x);
  auto e = exp(x);
  auto part = slice(e, {{IrBuilder::create<Val>(3L), IrBuilder::create<Val>(14L)}});
  graph.addOutput(part);
  scheduler_tools::propagateResizeToInputs(part->definition());
  inlineMost();
}

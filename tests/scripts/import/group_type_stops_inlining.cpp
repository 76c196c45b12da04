TEST_F(LabTest, Case) {
  Fusion graph;
  FusionGuard guard(&graph);
  auto x = makeContigConcreteTensor({12, 10});
  graph.addInput(x);
  auto e = exp(x);
  auto s = sum(e, {1});
  graph.addOutput(s);
  e->split(0, 2);
  s->split(0, 2);
  s->axis(1)->parallelize(ParallelType::Group);
  inlineMost();
}

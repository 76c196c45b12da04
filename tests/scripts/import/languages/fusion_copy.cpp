TEST_F(LabTest, Case) {
  Fusion graph;
  FusionGuard guard(&graph);
  auto x = makeContigConcreteTensor({6, 20});
  graph.addInput(x);
  auto e = exp(x);
  auto y = neg(e);
  graph.addOutput(y);
  {
    Fusion trial = graph;
    FusionGuard inner(&trial);
    trial.outputs().at(0)->as<TensorView>()->split(1, 4);
  }
  {
    Fusion trial = graph;
    FusionGuard inner(&trial);
    trial.outputs().at(0)->as<TensorView>()->split(1, 10);
  }
}

TEST_F(LabTest, Case) {
  Fusion graph;
  FusionGuard guard(&graph);
  auto x = makeContigConcreteTensor({6, 20});
  graph.addInput(x);
  auto s = sum(exp(x), {1});
  graph.addOutput(s);
  std::vector<TensorView*> found;
  for (Expr* op : graph.exprs()) {
    if (op->isA<ReductionOp>()) {
      found.push_back(op->output(0)->as<TensorView>());
    }
  }
  for (auto t : found) {
    t->split(1, 5);
  }
}

class LabTest : public NVFuserTest {
 protected:
  int64_t width = 2;
  void SetUp() override {
    NVFuserTest::SetUp();
    width = 10;
  }
};

TEST_F(LabTest, Case) {
  Fusion graph;
  FusionGuard guard(&graph);
  auto x = makeContigConcreteTensor({6, 20});
  graph.addInput(x);
  auto e = exp(x);
  auto y = neg(e);
  graph.addOutput(y);
  y->split(1, width);
}

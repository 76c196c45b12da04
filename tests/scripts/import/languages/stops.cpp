#define BUMP n++
#define PLAIN 2

TensorView* begin(Fusion& fusion) {
  auto x = makeConcreteTensor({24, 6});
  fusion.addInput(x);
  auto y = neg(x);
  fusion.addOutput(y);
  return y;
}

TEST_F(Stops, Helper) {
  auto y = begin(fusion);
  int n = PLAIN;
  applyTiling(y);
}

TEST_F(Stops, CurrentFusion) {
  auto y = begin(fusion);
  int n = PLAIN;
  scheduleEverything();
}

TEST_F(Stops, OutParameter) {
  auto y = begin(fusion);
  int n = PLAIN;
  bool ok = pick(n); y->split(0, n);
}

TEST_F(Stops, Pointer) {
  auto y = begin(fusion);
  int n = PLAIN;
  int* p = &n; bool ok = pick(p); y->split(0, n);
}

TEST_F(Stops, Callback) {
  auto y = begin(fusion);
  int n = PLAIN;
  auto f = [&] { n = 3; }; auto job = later(f); y->split(0, n);
}

TEST_F(Stops, Branch) {
  auto y = begin(fusion);
  int n = PLAIN;
  if (mystery()) y->split(0, 2);
}

TEST_F(Stops, BranchValue) {
  auto y = begin(fusion);
  int n = PLAIN;
  if (FLAG) n = 3; y->split(0, n);
}

TEST_F(Stops, EarlyReturn) {
  auto y = begin(fusion);
  int n = PLAIN;
  if (mystery()) return; y->split(0, 2);
}

TEST_F(Stops, SecondTrip) {
  auto y = begin(fusion);
  int n = PLAIN;
  int m = 2; while (mystery()) { if (n > 2) m = 4; n++; } y->split(0, m);
}

TEST_F(Stops, Switch) {
  auto y = begin(fusion);
  int n = PLAIN;
  switch (mystery()) { case 1: n = 3; break; default: break; } y->split(0, n);
}

TEST_F(Stops, SomeItem) {
  auto y = begin(fusion);
  int n = PLAIN;
  std::vector<int> v{2, 2}; v[mystery()] = 3; y->split(0, v[0]);
}

TEST_F(Stops, SomeReference) {
  auto y = begin(fusion);
  int n = PLAIN;
  std::vector<int> v{2, 2}; auto& r = v[mystery()]; r = 3; y->split(0, v[0]);
}

TEST_F(Stops, Algorithm) {
  auto y = begin(fusion);
  int n = PLAIN;
  std::vector<int> v{2, 3}; std::shuffle(v.begin(), v.end(), g); y->split(0, v[0]);
}

TEST_F(Stops, UnknownTensor) {
  auto y = begin(fusion);
  int n = PLAIN;
  ir_utils::getTvOutput(y->definition())->split(0, 2);
}

TEST_F(Stops, Macro) {
  auto y = begin(fusion);
  int n = PLAIN;
  BUMP; y->split(0, n);
}

TEST_F(Stops, Preprocessor) {
  auto y = begin(fusion);
  int n = PLAIN;
#ifdef WIDE
  n = 3;
#endif
  y->split(0, n);
}

TEST_F(Stops, Unread) {
  auto y = begin(fusion);
  int n = PLAIN;
  goto out; y->split(0, 2);
}

TEST_F(Stops, ExtraArgument) {
  auto y = begin(fusion);
  int n = PLAIN;
  y->merge(0, 1, 2);
}

TEST_F(Stops, Prefetch) {
  auto y = begin(fusion);
  int n = PLAIN;
  y->circularBuffer(4, 1);
}

TEST_F(Stops, Stream) {
  auto y = begin(fusion);
  int n = PLAIN;
  y->axis(0)->parallelize(ParallelType::Stream);
}

TEST_F(Stops, AfterAuto) {
  auto y = begin(fusion);
  int n = PLAIN;
  scheduler->schedule(&fusion, params); y->split(0, 2);
}

TEST_F(Stops, AfterRun) {
  auto y = begin(fusion);
  int n = PLAIN;
  ke.compile(&fusion); retile(y); y->split(0, 2);
}

TEST_F(Stops, Throws) {
  auto y = begin(fusion);
  int n = PLAIN;
  EXPECT_ANY_THROW({ y->split(0, 2); y->split(9, 2); });
}

TEST_F(Stops, Unsigned) {
  auto y = begin(fusion);
  int n = PLAIN;
  std::vector<int> v; if (v.size() - 1 > 5) n = 3; y->split(0, n);
}

TEST_F(Stops, Moved) {
  auto y = begin(fusion);
  int n = PLAIN;
  std::vector<int> v{2}; auto w = std::move(v); y->split(0, 3 + v.size());
}

TEST_F(Stops, Holder) {
  auto y = begin(fusion);
  int n = PLAIN;
  Helper h; h.tv = y; h.go();
}

TEST_F(Stops, InAssertion) {
  auto y = begin(fusion);
  int n = PLAIN;
  EXPECT_TRUE(pick(&n)); y->split(0, n);
}

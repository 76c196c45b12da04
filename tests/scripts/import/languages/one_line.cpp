TEST_F(Lab, OneLine) {
  auto x = makeConcreteTensor({24}); fusion.addInput(x);
  auto y = neg(x); fusion.addOutput(y);
  std::optional<int> zero = 0;
  int factors[2] = {2, 2};
  auto first = factors;
  if (zero) first[0] = 3 + *zero;
  y->split(0, factors[0]);
}

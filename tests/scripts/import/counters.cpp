TEST_F(CounterTest, Stepped) {
  auto tv0 = makeConcreteTensor({60, 60});
  fusion.addInput(tv0);
  auto tv1 = neg(tv0);
  fusion.addOutput(tv1);
  int axis = 0;
  int first = axis++;
  tv1->split(axis--, 2);
  tv1->split(first, 3);
  tv1->split(++axis, 4);
  tv1->split(--axis, 5);
  int factor = 23;
  factor %= 17;
  tv1->split(0, factor);
  factor |= 1;
  tv1->split(0, factor);
}

TEST_F(CounterTest, Lost) {
  int rows = 4;
  rows = 2 +* ;
  fusion.addOutput(neg(makeConcreteTensor({rows})));
}

TEST_F(CounterTest, Subscripted) {
  std::vector<std::vector<int64_t>> shapes{{2, 3, 4}, {5, 6, 7}};
  int row = 0, i = 0;
  shapes[row++][i++] += 5;
  shapes[--row][i++]++;
  shapes[row][i] *= 3;
  fusion.addOutput(neg(makeConcreteTensor(shapes[0])));
}

TEST_F(NVFuserTest, Start) {
  Fusion fusion;
  FusionGuard fg(&fusion);
  auto x = iota(IrBuilder::create<Val>(4L), nullptr, nullptr, DataType::Int32);
  auto floor = reductionOp(BinaryOpType::Max, {0}, IrBuilder::create<Val>(7L), x);
  auto total = reductionOp(BinaryOpType::Add, {0}, IrBuilder::create<Val>(10L), x);
  auto running = scan(x, 0, BinaryOpType::Add, IrBuilder::create<Val>(100L));
  auto down = arange(IrBuilder::create<Val>(5L), IrBuilder::create<Val>(2L));
  auto raw = binaryOp(BinaryOpType::Add, x, IrBuilder::create<Val>(1L));
  auto cooked = add(x, IrBuilder::create<Val>(1L));
  auto average = mean(x, {0}, false);
  for (auto output : {floor, total, running, down, raw, cooked, average})
    fusion.addOutput(output);
  floor->split(0, 2);
}

TEST_F(NVFuserTest, Seeded) {
  Fusion fusion;
  FusionGuard fg(&fusion);
  auto seed = IrBuilder::create<Val>(3L);
  auto first = rand({IrBuilder::create<Val>(2L)}, DataType::Float, seed, fusion.zeroVal());
  auto again = rand_like(first, seed, fusion.zeroVal());
  auto later = rand_like(first, seed, fusion.oneVal());
  auto same = eq(first, again);
  auto other = eq(first, later);
  fusion.addOutput(same);
  fusion.addOutput(other);
}

TEST_F(NVFuserTest, Statistics) {
  Fusion fusion;
  FusionGuard fg(&fusion);
  auto x = makeContigConcreteTensor({4, 3});
  auto centre = makeContigConcreteTensor({3}, DataType::Half);
  auto spread = makeContigConcreteTensor({3}, DataType::Half);
  for (auto input : {x, centre, spread})
    fusion.addInput(input);
  auto rate = IrBuilder::create<Val>(0.1);
  auto norm = batch_norm(x, nullptr, nullptr, castOp(DataType::Float, centre),
                         castOp(DataType::Float, spread), true, rate, rate);
  fusion.addOutput(norm.output);
}

TEST_F(NVFuserTest, Xor) {
  Fusion fusion;
  FusionGuard fg(&fusion);
  auto x = iota(IrBuilder::create<Val>(4L));
  fusion.addOutput(reductionOp(BinaryOpType::BitwiseXor, {0}, fusion.zeroVal(), x));
}

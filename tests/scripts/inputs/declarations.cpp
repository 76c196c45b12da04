TEST_F(InputTest, Contiguity) {
  Fusion fusion;
  FusionGuard guard(&fusion);
  auto x = makeSymbolicTensor(3);
  fusion.addInput(x);
  x->setContiguity({false, true, true});
  fusion.addOutput(neg(x));
  auto options = at::TensorOptions().dtype(at::kFloat).device(at::kCUDA, 0);
  auto t = at::randn({3, 6, 5}, options).index({"...", at::indexing::Slice(1, 5), at::indexing::Slice()});
  runner.runFusionWithInputs({t.cuda()});
}

TEST_F(InputTest, Options) {
  Fusion fusion;
  FusionGuard guard(&fusion);
  auto x = makeContigTensor(4, DataType::Half);
  auto s = makeSymbolicTensor(0);
  auto n = TensorViewBuilder().shape({4, 6}).expanded({true, false}).contiguity(true).build();
  s->setCpuScalar(true);
  fusion.addInput(x);
  fusion.addInput(s);
  fusion.addInput(n);
  x->setAllocationDomain({x->axis(0), x->axis(2), x->axis(3), x->axis(1)}, true);
  fusion.addOutput(mul(x, s));
  fusion.addOutput(neg(n));
  auto options = at::TensorOptions().device(at::kCUDA, 0);
  auto t = at::randn({2, 3, 4, 5}, options.dtype(at::kHalf)).contiguous(at::MemoryFormat::ChannelsLast);
  runner.runFusionWithInputs({t, at::scalar_tensor(2.5), at::randint(-2, 3, {6}, options).expand({4, 6})});
}

TEST_F(InputTest, OtherDtype) {
  Fusion fusion;
  FusionGuard guard(&fusion);
  auto x = makeContigTensor(1);
  fusion.addInput(x);
  fusion.addOutput(neg(x));
  runner.runFusionWithInputs({at::randn({4}, at::dtype(at::kHalf))});
}

TEST_F(InputTest, OtherSize) {
  Fusion fusion;
  FusionGuard guard(&fusion);
  auto x = makeConcreteTensor({4});
  fusion.addInput(x);
  fusion.addOutput(neg(x));
  runner.runFusionWithInputs({at::randn({5})});
}

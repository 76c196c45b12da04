TEST_F(LabTest, Case) {
  Fusion graph;
  FusionGuard guard(&graph);
  auto x = makeContigConcreteTensor({8, 32, 2});
  graph.addInput(x);
  auto tile = set(x);
  auto y = set(tile);
  graph.addOutput(y);
  tile->setMemoryType(MemoryType::Shared);

  AbstractTensor layout(tile->getLogicalDomain());
  layout.swizzle(SwizzleType::XOR, 0, 1);
  tile->setAllocationDomain(layout.as<IterDomain*>(), true);

  AbstractTensor loops(y->getLogicalDomain());
  loops.flatten(1);
  y->setLoopDomain(loops.as<IterDomain*>());
}

TEST_F(LabTest, Case) {
  Fusion graph;
  FusionGuard guard(&graph);
  auto x = makeContigConcreteTensor({6, 20});
  graph.addInput(x);
  auto tile = set(x);
  auto y = neg(tile);
  graph.addOutput(y);
  tile->setMemoryType(MemoryType::Shared);
  tile->setAllocationDomain({tile->axis(1), tile->axis(0)}, true);
  tile->split(1, 4);
  scheduler_utils::buildAllocationDomainForSharedMemoryTvs(&graph);
}

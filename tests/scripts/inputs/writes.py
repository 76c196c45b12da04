def build(fd):
    fd.add_output(fd.ops.neg(fd.define_tensor([-1, -1], True)))


def test_written():
    with FusionDefinition() as fd:
        build(fd)
    x = torch.zeros(2, 2, device="cuda")
    row = x[1]
    row += 3
    x[0, 1] = float("nan")
    fd.execute([x])
    x.fill_(9)


def test_poisoned():
    with FusionDefinition() as fd:
        build(fd)
    x = torch.randn(2, 2, device="cuda")
    x[0, 0] = float("inf")
    fd.execute([x])


def test_moved():
    with FusionDefinition() as fd:
        build(fd)
    fd.execute([torch.rand(4, 9)[1:, ::2].cuda() * 2 + 1])


def test_large():
    with FusionDefinition() as fd:
        build(fd)
    fd.execute([torch.arange(1024 * 1024.0, device="cuda").view(1024, 1024).t()[1:]])


def test_shuffled():
    with FusionDefinition() as fd:
        build(fd)
    fd.execute([torch.randperm(6, device="cuda").float().view(2, 3)])


def test_unknown_call():
    with FusionDefinition() as fd:
        build(fd)
    fd.execute([torch.randn(2, 2).flip(0)])


def test_unknown_keyword():
    with FusionDefinition() as fd:
        build(fd)
    fd.execute([torch.ones(2, 2).add(1, alpha=3)])


def test_unknown_write():
    with FusionDefinition() as fd:
        build(fd)
    x = torch.ones(2, 2)
    x.t().cumsum_(0)
    fd.execute([x])

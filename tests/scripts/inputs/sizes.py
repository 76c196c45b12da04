def test_product():
    with FusionDefinition() as fd:
        a = fd.define_tensor([-1, -1], True)
        b = fd.define_tensor([-1, -1], True)
        c = fd.define_tensor([-1], True)
        fd.add_output(fd.ops.add(fd.ops.matmul(a, b), c))


def test_many_axes():
    with FusionDefinition() as fd:
        fd.add_output(fd.ops.neg(fd.define_tensor([-1, -1, 11, -1, -1, -1], True)))

def build(fd):
    a = fd.define_tensor(shape=[12, 40], contiguity=[True, True], dtype=DataType.Float)
    b = fd.ops.exp(a)
    c = fd.ops.segment_set(b)
    d = fd.ops.neg(c)
    fd.add_output(d)

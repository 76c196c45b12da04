def dropout(fd):
    q = fd.define_tensor([1, 1, 4, 8], contiguity=True, dtype=DataType.Half)
    fd.add_output(fd.ops.sdpfa_fwd(q, q, q, dropout_p=0.25)[0])


def old_attention(fd):
    q = fd.define_tensor([1, 1, 4, 8], contiguity=True, dtype=DataType.Half)
    causal = fd.define_scalar(True, dtype=DataType.Bool)
    out, lse, seed, offset = fd.ops.sdpfa_fwd(q, q, q, fd.define_scalar(0.0), causal, 0.5)
    fd.add_output(out)


def unclamped(fd):
    x = fd.define_tensor([4], contiguity=True)
    fd.add_output(fd.ops.slice(x, [2], [9], manual_normalization=True))


def overlapping(fd):
    x = fd.define_tensor([4], contiguity=True)
    fd.add_output(fd.ops.cat([fd.ops.pad(x, [0, 2]), fd.ops.pad(x, [2, 0])], 0, True))


def complex_sum(fd):
    x = fd.define_tensor([4], contiguity=True)
    fd.add_output(fd.ops.sum(x, [0], dtype=DataType.ComplexFloat))

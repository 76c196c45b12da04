def fusion(fd):
    T0 = fd.define_tensor([8])
    T1 = fd.ops.neg(T0)
    fd.add_output(T1)
    # fsh: split T1 0 4
    # fsh: save stolen.fsh

[rank0]: ERROR nvfuser: An error occurred; `fd.ops.sum` didn't like it (see below
[rank0]: Traceback (most recent call last):
[rank0]:   File "/srv/job.py", line 12, in <module>
[rank0]:     T9 = fd.ops.no_such_call(T0)
[rank0]: ```python
[rank0]: ROWS, WIDTH = 2 * 3, 40 // 2
[rank0]: def build(fd: FusionDefinition, dims=(1,)) -> None:
[rank0]:     x = fd.define_tensor(sizes=[ROWS, WIDTH], strides=[1, ROWS], dtype=DataType.Half)
[rank0]:     rows = fd.define_tensor([-1], True, DataType.Int)
[rank0]:     for _ in range(2):
[rank0]:         x = fd.ops.mul(x, float("-0.5"))
[rank0]:     picked = fd.ops.index_select(x, rows, dim=0)
[rank0]:     fd.add_output(fd.ops.sum(picked, axes=list(dims)))
[rank0]:     fd.add_output(fd.ops.div(rows, 2))
[rank0]: with FusionDefinition() as fd:
[rank0]:     build(fd)
[rank0]: fd.execute([torch.randn(WIDTH, ROWS).half().t(), torch.randint(0, 6, (3,))])
[rank0]: ```

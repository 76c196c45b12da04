import torch
from nvfuser_direct import DataType, FusionDefinition, MemoryType, ParallelType


def nvfuser_fusion(fd: FusionDefinition) -> None:
    # fsh: symbols M N
    X = fd.define_tensor(shape=[-1, -1], contiguity=[True, True], dtype=DataType.Float)
    S = fd.ops.set(X)
    Y = fd.ops.exp(S)
    Z = fd.ops.sum(Y, dims=[1])
    fd.add_output(Z)
    Z.split(1, 8)
    fd.sched.transform_like(Z)
    S.set_memory_type(MemoryType.shared)
    fd.sched.inline_at(S, 2, selected_tensors=[S])
    # fsh: circular_buffer S 2
    Z.axis(0).parallelize(ParallelType.grid_x)
    Z.axis(2).parallelize(ParallelType.block_x)
    fd.sched.parallelize_like(Z)


with FusionDefinition() as fd:
    nvfuser_fusion(fd)

inputs = [
    torch.randn([6, 32], dtype=torch.float32, device="cuda:0"),
]
fd.manual_execute(inputs)

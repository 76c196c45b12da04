import torch
from nvfuser_direct import DataType, FusionDefinition, MemoryType, ParallelType


def nvfuser_fusion(fd: FusionDefinition) -> None:
    X = fd.define_tensor(shape=[8, 8], contiguity=[True, True], dtype=DataType.Float)
    S = fd.ops.set(X)
    A = fd.ops.neg(S)
    T = fd.ops.permute(A, dims=[1, 0])
    Y = fd.ops.add(T, 1.0)
    fd.add_output(Y)
    # fsh: segment T
    # fsh: memory S shared
    # fsh: swizzle S 0 1
    # fsh: parallelize A 1 TIDx
    # fsh: parallelize Y 1 unroll


with FusionDefinition() as fd:
    nvfuser_fusion(fd)

inputs = [
    torch.randn([8, 8], dtype=torch.float32, device="cuda:0"),
]
fd.execute(inputs)

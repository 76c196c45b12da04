# Any name can be exported, and comes back.
input lambda f32[class=4]
input torch f32=2
fd = lambda * torch
fd_fsh = -fd
None = exp(fd_fsh)
TensorView = abs(None)
EOF = TensorView // 3
step1 = sum(EOF, [0])
output step1
export /dev/stdout
# expect: lambda_fsh = fd.define_tensor
# expect: fd_fsh = fd.ops.mul(lambda_fsh, torch_fsh)
# expect: fd_fsh_fsh = fd.ops.neg(fd_fsh)
# expect: step2 = fd.ops.fmod(TensorView, 3.0)
# expect: step1 = fd.ops.sum(EOF
segment None
export names.py
import names.py
export names.cpp
import names.cpp
history
# expect: input lambda f32[class=4]
# expect: fd = mul(lambda, torch)
# expect: fd_fsh = neg(fd)
# expect: TensorView = abs(None)
# expect: segment None

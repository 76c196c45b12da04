# Conversions and copies are dense, and dtypes are promoted as in PyTorch.
import supported_forms.py
history
# expect: input B i64[i0=4] values=3
# expect: input C f16[i1=4, i2=8]
# never: none
# expect: input D f32[i3=4, i4=8]
# expect: input G f32[i5=4, i6=8]
# expect: input H f32[i7=4, i8=4]
# never: strides=
# expect: input I f32[i9=4] values=uniform(0.0, 2.0)
# expect: input E i32[i10=4, i11=8]
# expect: input F f32[i12=8] values=iota(0, 1)
expect_error "the dtype float8_e4m3fn is not supported" import torch_forms.py
expect_error "the dtype uint8 is not supported" import uint8.py

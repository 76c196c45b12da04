# What `auto; save` wrote in version 0.1.0. Users keep such files, so these must run unchanged.

# A transpose through a swizzled tile.
input X f32[64, 64]
Y = X + transpose(X, 0, 1)
output Y
Y_reg = cache_before(Y)
X_reg = cache_after(X, [Y_1])
X_reg2 = cache_after(X, [Y_reg])
X_reg_tile = cache_after(X_reg)
split Y_reg 1 32
split Y_reg 0 32
merge Y_reg 0 2
propagate Y_reg only=[Y, X_reg, X_reg2, X_reg_tile, Y_1, Y_reg]
split Y_reg 2 4
split Y_reg 1 8
parallelize Y_reg 0 BIDx
parallelize Y_reg 2 TIDy
parallelize Y_reg 3 TIDx
propagate Y_reg only=[Y, X_reg2, Y_1, Y_reg]
parallelize_like Y_reg only=[Y, X_reg2, Y_1, Y_reg]
split X_reg 1 4
split X_reg 3 4
reorder X_reg 3:1 4:2 1:3 2:4
parallelize X_reg 0 BIDx
parallelize X_reg 1 TIDy
parallelize X_reg 3 TIDx
propagate X_reg only=[X_reg_tile]
parallelize_like X_reg only=[X_reg_tile]
parallelize X_reg 2 unroll
parallelize X_reg 4 vectorize
parallelize X_reg_tile 4 vectorize
memory X_reg_tile shared
set_allocation X_reg_tile loop
swizzle X_reg_tile 1 3
parallelize X_reg2 4 vectorize
parallelize Y 4 vectorize
inline_most
run sim
dims

# Several kernels.
reset
input X f32[M=48, 40]
A = X - mean(X, [0], keepdim=true)
Y = softmax(A, 1)
Z = sum(Y * X, [0])
output Y Z
split Z 0 6 outer
Z_part = rfactor(Z, [1])
split A_1 0 6 outer
A_1_part = rfactor(A_1, [1])
A_1_part_global = cache_after(A_1_part, [A_1])
segment A_1_part_global
A_1_global = cache_after(A_1, [A_2])
segment A_1_global
Z_part_global = cache_after(Z_part, [Z])
segment Y Z_part_global
Y_reg = cache_before(Y, [Z_1])
Z_reg = cache_before(Z)
X_reg = cache_after(X, [A_1_part])
A_1_part_global_reg = cache_after(A_1_part_global)
X_reg2 = cache_after(X, [A, Z_1])
A_1_global_reg = cache_after(A_1_global)
Z_part_global_reg = cache_after(Z_part_global)
split A_1_part 2 4
merge A_1_part 0 2
split A_1_part 0 64
split A_1_part 2 4
parallelize A_1_part 0 BIDx
parallelize A_1_part 1 TIDx
propagate A_1_part
parallelize_like A_1_part
parallelize X_reg 3 unroll
parallelize X_reg 4 vectorize
parallelize A_1_part_global 2 vectorize
split A_1 1 4
split A_1 1 16
split A_1 0 4
reorder A_1 2:0 3:1 0:2 1:3
parallelize A_1 0 BIDx
parallelize A_1 1 TIDx
propagate A_1
parallelize_like A_1
parallelize A_1_part_global_reg 3 unroll
parallelize A_1_part_global_reg 4 vectorize
parallelize A_1_global 2 vectorize
split Z_part 2 4
split Z_part 2 16
split Z_part 1 8
reorder Z_part 2:1 1:2 4:3 3:4
parallelize Z_part 0 BIDx
parallelize Z_part 1 TIDy
parallelize Z_part 3 TIDx
propagate Z_part
parallelize_like Z_part
parallelize X_reg2 5 vectorize
parallelize A_1_global_reg 2 vectorize
parallelize Y 5 vectorize
parallelize Z_part_global 3 vectorize
Y_1_part = rfactor(Y_1, [4, 5])
Y_5_part = rfactor(Y_5, [4, 5])
Z_part_part = rfactor(Z_part, [2])
split Z_reg 1 4
split Z_reg 1 16
split Z_reg 0 4
reorder Z_reg 2:0 3:1 0:2 1:3
parallelize Z_reg 0 BIDx
parallelize Z_reg 1 TIDx
propagate Z_reg
parallelize_like Z_reg
parallelize Z_part_global_reg 3 unroll
parallelize Z_part_global_reg 4 vectorize
parallelize Z 2 vectorize
inline_most
run sim
dims

# Several kernels, and an input that is read two ways.
reset
input X f32[40, 40]
A = X * transpose(X, 0, 1)
S = sum(A, [1], keepdim=true)
Y = sum(transpose(A - S, 0, 1), [1])
output Y
A_global = cache_after(A, [Y_1])
S_1_global = cache_after(S_1, [S])
segment A_global S_1_global
Y_reg = cache_before(Y)
X_reg = cache_after(X, [A_1])
X_reg2 = cache_after(X, [A])
A_global_reg = cache_after(A_global)
S_1_global_reg = cache_after(S_1_global)
split S_1 0 4
split S_1 0 16
split S_1 3 8
split S_1 3 4
reorder S_1 5:2 2:5
parallelize S_1 0 BIDx
parallelize S_1 1 TIDx
parallelize S_1 2 TIDy
propagate S_1 only=[A_global, S_1_global, X_reg, X_reg2, A_1, A, S_1]
parallelize_like S_1 only=[A_global, S_1_global, X_reg, X_reg2, A_1, A, S_1]
parallelize X_reg 4 unroll
parallelize X_reg 5 vectorize
parallelize X_reg2 4 unroll
parallelize S_1_global 2 vectorize
S_1_part = rfactor(S_1, [3, 4])
split Y_reg 0 4
split Y_reg 0 16
split Y_reg 3 8
split Y_reg 3 4
reorder Y_reg 5:2 2:5
parallelize Y_reg 0 BIDx
parallelize Y_reg 1 TIDx
parallelize Y_reg 2 TIDy
propagate Y_reg
parallelize_like Y_reg
parallelize A_global_reg 4 unroll
parallelize A_global_reg 5 vectorize
parallelize Y 2 vectorize
Y_reg_part = rfactor(Y_reg, [3, 4])
inline_most
run sim
dims

# Tensor cores and circular buffers.
reset
input A f16[64, 96]
input B f16[96, 64]
C = A @ B
output C
C_reg = cache_before(C)
A_tile = cache_after(A)
B_tile = cache_after(B)
C_tile = cache_before(C)
split C_6 0 16
split C_6 3 16
split C_6 2 128
reorder C_6 4:1 1:3 5:4 3:5
parallelize C_6 0 BIDy
parallelize C_6 1 BIDx
propagate C_6
parallelize_like C_6
memory A_tile shared
set_allocation A_tile loop
split A_tile 3 8
split A_tile 2 2
merge A_tile 3
reorder A_tile 3:2 2:3
parallelize A_tile 2 TIDx
parallelize A_tile 3 unroll
parallelize A_tile 4 vectorize
memory B_tile shared
reorder B_tile 3:2 2:3
set_allocation B_tile loop
split B_tile 3 8
split B_tile 2 2
split B_tile 2 4
merge B_tile 2 4
merge B_tile 2
split B_tile 2 16
merge B_tile 3
reorder B_tile 3:2 2:3
parallelize B_tile 2 TIDx
parallelize B_tile 3 unroll
parallelize B_tile 4 vectorize
memory C_tile shared
set_allocation C_tile loop
pad_shared C_tile 8
split C 3 8
split C 2 2
split C 2 4
merge C 2 4
merge C 2
split C 2 16
merge C 3
reorder C 3:2 2:3
parallelize C 2 TIDx
parallelize C 3 unroll
parallelize C 4 vectorize
split C_6 5 16
split C_6 3 16
split C_6 5 8
split C_6 4 8
split C_6 7 2
merge C_6 5 7
reorder C_6 5:3 8:4 3:5 4:7 7:8
parallelize C_6 3 TIDx
propagate C_6 only=[C_tile, C_1, C_3, C_2, C_4, C_5, C_6, C_reg]
parallelize_like C_6 only=[C_tile, C_1, C_3, C_2, C_4, C_5, C_6, C_reg]
parallelize C_tile 6 vectorize
parallelize C_tile 3 unswitch
tensor_cores C_6
inline_most
run sim
dims

# An output that cannot be written over its input at once.
reset
input X f32[32, 32]
Y = X + transpose(X, 0, 1)
output Y alias=X
Y_reg = cache_before(Y)
X_reg = cache_after(X, [Y_1])
X_reg2 = cache_after(X, [Y_reg])
X_reg_tile = cache_after(X_reg)
split Y_reg 1 32
split Y_reg 0 32
merge Y_reg 0 2
propagate Y_reg only=[Y, X_reg, X_reg2, X_reg_tile, Y_1, Y_reg]
split Y_reg 2 4
split Y_reg 1 8
parallelize Y_reg 0 BIDx
parallelize Y_reg 2 TIDy
parallelize Y_reg 3 TIDx
propagate Y_reg only=[Y, X_reg2, Y_1, Y_reg]
parallelize_like Y_reg only=[Y, X_reg2, Y_1, Y_reg]
split X_reg 1 4
split X_reg 3 4
reorder X_reg 3:1 4:2 1:3 2:4
parallelize X_reg 0 BIDx
parallelize X_reg 1 TIDy
parallelize X_reg 3 TIDx
propagate X_reg only=[X_reg_tile]
parallelize_like X_reg only=[X_reg_tile]
parallelize X_reg 2 unroll
parallelize X_reg 4 vectorize
parallelize X_reg_tile 4 vectorize
memory X_reg_tile shared
set_allocation X_reg_tile loop
swizzle X_reg_tile 1 3
parallelize X_reg2 4 vectorize
parallelize Y 4 vectorize
inline_most
run sim
dims

# Slices and pads that no vector fits.
reset
input X f32[16, 65]
Y = pad(slice(X, [0, 1], [16, 65]), [0, 0, 1, 3])
output Y
Y_1_shared = cache_after(Y_1, [Y])
memory Y_1_shared shared
Y_reg = cache_before(Y)
merge Y_1 0
split Y_1 0 4
split Y_1 0 128
reorder Y_1 1:0 0:1
parallelize Y_1 0 TIDx
propagate Y_1 only=[Y_1_shared, Y_1]
parallelize_like Y_1 only=[Y_1_shared, Y_1]
parallelize Y_1 1 unroll
parallelize Y_1_shared 2 vectorize
split Y_reg 1 4
merge Y_reg 0
split Y_reg 0 128
reorder Y_reg 1:0 0:1
parallelize Y_reg 0 TIDx
propagate Y_reg only=[Y, Y_reg]
parallelize_like Y_reg only=[Y, Y_reg]
parallelize Y_reg 2 vectorize
parallelize Y 2 vectorize
inline_most
run sim
dims

# 32 GiB in and as much out.
input X f32[M=1000000, N=8192]
input W f32[N]
Y = softmax(X, 1) * W
output Y
auto
run sim blocks=-1,0,2..3,3
# expect: but only blocks 0, 2 to 3 and
# expect: of its 8192000000 elements agree with the reference
# expect: not checked: the other blocks
# never: matches
expect_error "has no block 99999999" run blocks=99999999
expect_error "has no blocks 3..2" run blocks=3..2
expect_error "expected blocks such as" run blocks=1,,2
expect_error "expected blocks such as" run blocks=first
expect_error "at most 65536 blocks" run blocks=0..-1
expect_error "say which blocks" run kernel=1
expect_error "numbered from 1 to 1" run blocks=0 kernel=2
expect_error "only the simulator" run cuda blocks=0

# Only the last block overruns, and it is named by its number in the full launch.
reset
input X f32[N=5000000001]
Y = X + 1
output Y
split Y 0 1024
parallelize Y 0 BIDx
parallelize Y 1 TIDx
set pass.predicates off
run blocks=0..1
# expect: the 2048 written
expect_error "thread 513 of block 4882812 reads X[5000000001]" run blocks=0,-1

# A race, and a wrong value.
reset
input X f32[4000000, 32, 32] values=uniform(1, 2)
Tile = set(X)
Y = permute(Tile, [0, 2, 1])
output Y
parallelize Y 0 BIDx; parallelize Y 2 TIDx; parallelize Tile 0 BIDx; parallelize Tile 2 TIDx
memory Tile shared
inline_at Tile 1
run blocks=7
set pass.syncs off
expect_error "of block 3999999 reads Tile[3999999, " run blocks=-1
reset
input X f32[4000000000, 4] strides=[1, 4000000000]
A = X + 1
B = X * 3
Y = A - B
output Y
split Y 0 4; propagate Y; parallelize Y 0 BIDx; parallelize_like Y; inline_all_at Y 1
run blocks=5
set checks off
set alias B=A
expect_error "mismatch: Y[20, 0] is 0.0, but the reference gives" run blocks=5
set validate off
run blocks=5
# expect: not checked: any value

# A later kernel finds the reference's values, and a product is judged a tile at a time.
reset
input X f32[20000, 3000]
input W f32[3000, 40]
A = exp(X)
Y = matmul(reshape(A, [100, 200, 3000]), W)
output Y
segment A
parallelize A 0 BIDx
parallelize Y 0 BIDx; parallelize Y 1 BIDy; parallelize_like Y; inline_most
run blocks=(99,7) kernel=2
# expect: block (99, 7) of 20000 in kernel 2
# expect: Y: the 40 written

# An input that is overwritten is supplied only until then.
reset
input X i32[N=3000000000] values=iota(0, 0)
Y = X + 1
output Y alias=X
split Y 0 64; parallelize Y 0 BIDx; parallelize Y 1 TIDx
run blocks=-1
# expect: Y: the 64 written

reset
input X f32[64, 64]
Y = sum(X, [0])
output Y
parallelize Y 0 BIDx
expect_error "pass values to each other" run blocks=0

reset
input X f32[64, 64]
Y = sqrt(-1 - abs(X))
output Y
parallelize Y 0 BIDx
expect_error "inconclusive: most of the elements that the blocks wrote are NaN" run blocks=0

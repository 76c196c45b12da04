# Lesson 6: a transpose through shared memory, and bank conflicts.

input X f32[64, 64]
Tile = set(X)
Y = permute(Tile, [1, 0])
output Y

# Each block reads a 32 by 32 tile along X's rows, and writes it along Y's.
split Tile 1 32; split Tile 0 32; reorder Tile 1:2
split Y 1 32; split Y 0 32; reorder Y 2:0 0:1
parallelize Tile 0 BIDy; parallelize Tile 1 BIDx; parallelize Tile 2 TIDy; parallelize Tile 3 TIDx
parallelize Y 0 BIDy; parallelize Y 1 BIDx; parallelize Y 2 TIDy; parallelize Y 3 TIDx
inline_at Tile 2

# One thread writes an element of Tile and another reads it, which registers cannot do. fsh refuses,
# as nvFuser does, and names the statement that `mend` would add.
expect_error "memory Tile shared" lower
memory Tile shared
assert smem_bytes() == 32 * 32 * 4
why sync

# A warp reads a column of the tile, and all 32 of its floats lie in one bank.
profile
# expect: (32-way)
checkpoint conflicts

# One more float in each row moves every row to the next bank.
pad_shared Tile auto
assert smem_bytes() == 32 * 33 * 4
profile
# expect: ; 0 bank conflicts
diff conflicts
run sim
# expect: matches the reference

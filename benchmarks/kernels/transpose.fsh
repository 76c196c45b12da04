# Transpose through 32x32 shared tiles.
input X f32[ROWS=1024, 1024]
Tile = set(X)
Y = permute(Tile, [1, 0])
output Y

split Tile 1 32; split Tile 0 32; reorder Tile 1:2
split Y 1 32; split Y 0 32; reorder Y 2:0 0:1
parallelize Tile 0 BIDy; parallelize Tile 1 BIDx; parallelize Tile 2 TIDy; parallelize Tile 3 TIDx
parallelize Y 0 BIDy; parallelize Y 1 BIDx; parallelize Y 2 TIDy; parallelize Y 3 TIDx
memory Tile shared
inline_at Tile 2

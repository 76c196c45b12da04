# The calls of nvFuser's resize scheduler, and the other ways in which its tests set loops.
import loop_domains_like.cpp
assert extent(e[0]) == 120 and mapped(exact, e[0], y[0]) and mapped(exact, flat[0], y[0])
run sim

reset
import resize_to_inputs.cpp
assert extent(e[0]) == 11 and inlined(e) == 1 and allocated(e) == 1
run sim

reset
import compute_with.cpp
assert mapped(loop, e[0], y[0]) and not mapped(loop, e[1], y[1]) and allocated(e) == 120
run sim

reset
import group_type_stops_inlining.cpp
assert inlined(e) == 1
why inline e
# expect: is grouped
run sim

reset
import borrowed_loop_axis.cpp
assert mapped(exact, row_copy[1], total[1])
run sim

reset
import abstract_tensor.cpp
assert extent(y[1]) == 64
history
# expect: swizzle tile 0 1
run sim

reset
import allocation_from_loops.cpp
assert allocated(staged) == 60
run sim

reset
import allocation_keeps_its_order.cpp
assert extent(tile.alloc[0]) == 5 and extent(tile.alloc[1]) == 4 and extent(tile.alloc[2]) == 6
run sim

# What `export` writes for each step reads back as the same loops.
reset
input X f32[4, 6]
input V f32[6]
A = exp(X)
F = reshape(A, [24])
G = -F
S = slice(G, [2], [20])
W = sin(V)
Y = X * W
Z = cos(X)
output S Y Z
cancel_reshapes X
repeat_transform G S[0]
set_loop A G.logical[0]
repeat_transform A S[0] 0
loops_like G only=[F]
set_loop W Y[0] W[0]
set_loop Y_1 Y[0] Y_1[1]
resize Z 1 1 1
add_loop Z 0 2 broadcast
compute_with W 1
export loops.cpp
reset
import loops.cpp
assert mapped(exact, A[0], S[0]) and mapped(exact, F[0], S[0]) and mapped(loop, W[0], Y_1[0])
assert extent(Z[0]) == 2 and extent(Z[2]) == 8
run sim

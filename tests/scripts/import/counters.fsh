# A number is followed through `++` inside an expression, and through compound assignments.
import counters.cpp
history
# expect: split tv1 1 2
# expect: split tv1 0 3
# expect: split tv1 1 4
# expect: split tv1 0 5
# expect: split tv1 0 6
# expect: split tv1 0 7

# After an assignment that cannot be read, the number before it is not used.
expect_error "unknown since line 21: that line cannot be read" import counters.cpp Lost

# A subscript that steps does so once, though its element is both read and written.
import counters.cpp Subscripted
history
# expect: f32[7, 4, 12]

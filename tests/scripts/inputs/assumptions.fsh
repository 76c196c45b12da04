# Sizes that are not given differ from each other, unless they must be equal.
import sizes.py test_product
assert extent(a[0]) == 7 and extent(a[1]) == 11 and extent(b[0]) == 11
assert extent(b[1]) == 13 and extent(c[0]) == 13
import sizes.py test_many_axes
# expect: i0=7, i1=13, i2=17, i3=19, i4=5

# The verdict lists them, after a save too, until they are given.
import eps.py
save kept.fsh
reset
source kept.fsh
run sim
# expect: matches the reference
# expect: assumed i0=7, i1=11 and S1=0.37
bind i0=4 S1=0.5
auto
run sim
# expect: matches the reference
# expect: assumed i1=11
# never: and S1=0.5

import writes.py test_shuffled
run sim
# expect: matches the reference
# expect: random values for
expect_error "put any other assumption in quotes" assume nothing

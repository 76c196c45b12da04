# The last run is still there after a statement that failed half-way.
input X f32[4]
Y = X * 2
output Y
run sim
expect_error "Nope" Z = exp(X) + Nope
expect_error "" split Y 7 2
set
store Y "y's values"

# What was loaded does not depend on its file.
load X "y's values"
save "y's values"
split Y 0 2
undo
run sim

# Each function refuses what it cannot do, with the cause.
input X f32[4, 6]
input V f32[4]
input I i32[4, 6]
input E f32[4, 5] strides=[1, 0]
input S f32[ONE=1, N=6]
input D f32[]

expect_error "did you mean sqrt?" Y = sqr(X)
expect_error "unknown name 'Xx'; did you mean X?" Y = Xx + 1
expect_error "X is already defined" X = X + 1
expect_error "DIMS is missing; usage: sum(T, DIMS, keepdim=false, raw=false)" Y = sum(X)
expect_error "there is no keyword 'axis'" Y = sum(X, axis=1)
expect_error "too many arguments for exp" Y = exp(X, X)
expect_error "keywords come last" Y = sum(X, keepdim=true, [1])
expect_error "dims is given twice" Y = sum(X, [1], dims=[0])
expect_error "DIMS must be a list of axis numbers" Y = sum(X, [N])
expect_error "T must be a tensor" Y = sum(N, [0])
expect_error "keepdim must be true or false" Y = sum(X, [0], keepdim=2)
expect_error "DTYPE must be a dtype" Y = cast(X, f8)
expect_error "needs 2 names, not 1" Y = var_mean(X, [1])
expect_error "needs 1 name, not 2" Y, Z = exp(X)
expect_error "name them on a line of their own" Y = exp(welford(X, [1]))
expect_error "Y is already defined" Y, Y = var_mean(X, [1])
expect_error "no subscripts" Y = X[0]
expect_error "a list goes where a function takes one" Y = [X, X]
expect_error "there is no <<" Y = I << 1

expect_error "X (f32[4, 6]) and V (f32[4]) do not match: 6 against 4" Y = X + V
expect_error "write that size as a literal 1" Y = X + S
expect_error "do not match: 6 against 5" Y = X * E
expect_error "takes integers or bools" Y = X & I
expect_error "divided by zero" Y = I % 0
expect_error "does not fit in i32" Y = I + 3000000000

expect_error "one false for each axis" Y = broadcast(X, [false, true])
expect_error "DIMS must rise" Y = broadcast_in_dim(X, [6, 4], [1, 0])
expect_error "it needs 2 entries, not 1" Y = broadcast_in_dim(X, [4, 6], [0])
expect_error "out of range for a shape of 2 sizes" Y = broadcast_in_dim(V, [4, 6], [2])
expect_error "use -3 to 2" Y = unsqueeze(X, 3)
expect_error "is not a broadcast; to drop it, use reshape()" Y = squeeze(S, [0])
expect_error "add expanded=true" Y = squeeze(E, [1])
expect_error "cannot expand axis 0" Y = expand(X, [8, 6])
expect_error "a size for each axis" Y = expand(X, [6])
expect_error "cannot be negative" Y = expand(V, [-2, 4])

expect_error "at least one axis" Y = sum(X, [])
expect_error "axis 1 is named twice" Y = max(X, [1, -1])
expect_error "axis 2 is out of range for X (f32[4, 6]); use -2 to 1" Y = mean(X, [2])
expect_error "has no axes" Y = size(D, 0)

expect_error "one entry for each axis" Y = permute(X, [0])
expect_error "named twice" Y = stride_order(X, [0, 0])
expect_error "has 24 elements" Y = reshape(X, [5, 5])
expect_error "holds a multiple of 5" Y = reshape(X, [5, -1])
expect_error "only one size can be -1" Y = reshape(X, [-1, -1])
expect_error "-1 could be anything" Y = reshape(full([0], 1), [0, -1])
expect_error "N // 2" Y = reshape(X, [N / 2, 8])
expect_error "comes after the last" Y = flatten(X, 1, 0)

expect_error "a start and a stop for each axis" Y = slice(X, [0], [2])
expect_error "come in pairs" Y = pad(X, [1, 2, 3])
expect_error "cannot be negative" Y = pad(X, [-4, -4])
expect_error "may differ only along axis 0" Y = cat([X, E], 0)
expect_error "may differ only along axis 1" Y = cat([X, V], 1)
expect_error "at least one tensor" Y = cat([], 0)

expect_error "indices are i32 or i64" Y = gather(X, X, 0)
expect_error "longer than the table" Y = gather(E, I, 0)
expect_error "may differ only along axis 0" Y = take_along_axis(V, I, 0)
expect_error "one row of indices" Y = index_select(X, I, 0)
expect_error "so two axes" Y = embedding(I, V)

expect_error "cannot count in bool" Y = iota(4, 0, 1, bool)
expect_error "have a real dtype" Y = uniform([4], dtype=i32)
expect_error "summed axes have sizes 6 and 4" Y = X @ X
expect_error "use * to scale" Y = matmul(X, D)
expect_error "use * to scale" Y = X @ 2
expect_error "the weight is [OUT, IN] or [IN]" Y = linear(X, unsqueeze(X, 0))
expect_error "the shape of the last axes" Y = rms_norm(V, X)
expect_error "do not match" Y = layer_norm(X, V, V)
expect_error "must be the name of a tensor" Y = cache_after(X + 1)

# None of that left anything behind.
Y = X + 1
show
# expect: Y_l_float[iS9{4}, iS10{6}] = X + 1.0
# never: Y_1

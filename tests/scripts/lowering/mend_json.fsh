# options: --json
input X f32[129]
S = slice(X, [1], [129])
Y = neg(S)
output Y
split S 0 4; split Y 0 4
parallelize S 1 vectorize
inline_at S 1
expect_error "offset of 1 breaks the alignment" lower
# expect: "diagnoses":[{"kind":"vector_misaligned","cause":"S[1] cannot move as one vector
# expect: "text":"parallelize S 1 vectorize"
# expect: "mends":[{"statement":"parallelize S 1 serial","kind":"parallelize","tensor":"S","axis":1,"value":"serial"}]}]
# expect: "mends":["parallelize S 1 serial"]
mend
# expect: "command":"mend"
# expect: "mends":["parallelize S 1 serial"]
loops
# never: "parallel":"vectorize","promoted"
run sim

# A cited line names its file wherever it could be a line of another.
source parts/definition.inc
why exact A[0] B[0]
# expect: (line 3 of parts/definition.inc)
split A 0 4
why exact A[0] B[0]
# expect: (line 5 of cited_files.fsh: split A 0 4)
reset

input P f32[8]
Q = exp(P)
output Q
why exact P[0] Q[0]
# expect: paired by Q = exp(P) (line 11)
source parts/definition.inc
why exact P[0] Q[0]
# expect: paired by Q = exp(P) (line 11 of cited_files.fsh)
origin B[0]
# expect: line 3 of parts/definition.inc: B = neg(A)
undo
why exact P[0] Q[0]
# expect: paired by Q = exp(P) (line 11)

# A file that failed has left no statement behind.
expect_error "unknown name" source parts/broken.inc
why exact P[0] Q[0]
# expect: paired by Q = exp(P) (line 11)

# Errors cite lines as answers do.
source parts/definition.inc
inline_at A 1
expect_error "line 31 of cited_files.fsh: inline_at A 1" C = sin(A)

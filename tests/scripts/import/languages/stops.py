def begin(fd):
    y = fd.ops.neg(fd.define_tensor([4, 6]))
    fd.add_output(y)
    return y, [0]


def test_helper(fd):
    y, dims = begin(fd)
    tile(fd, y)


def test_argument(fd):
    y, dims = begin(fd)
    shuffle(dims); fd.add_output(fd.ops.sum(y, dims))


def test_alias(fd):
    y, dims = begin(fd)
    rows = [dims]; rows[pick()].append(1); fd.add_output(fd.ops.sum(y, dims))


def test_branch(fd):
    y, dims = begin(fd)
    y = fd.ops.exp(y) if os.environ.get('X') else y


def test_loop(fd):
    y, dims = begin(fd)
    for _ in mystery(): dims.append(1)
    fd.add_output(fd.ops.sum(y, dims))


def test_maybe_break(fd):
    y, dims = begin(fd)
    for i in range(2):
        if mystery(): break
        y = fd.ops.exp(y)


def test_pattern(fd):
    y, dims = begin(fd)
    match config:
        case Point(x=0): y = fd.ops.exp(y)


def test_keyword(fd):
    y, dims = begin(fd)
    fd.sched.split(y, 0, 2, colour=1)


def test_builtin_keyword(fd):
    y, dims = begin(fd)
    fd.add_output(fd.ops.sum(y, [max([0, 1], key=order)]))


def test_spread(fd):
    y, dims = begin(fd)
    fd.add_output(fd.ops.sum(y, **options))


def test_exception(fd):
    y, dims = begin(fd)
    try:
        dims = [{}['a']]
    except KeyError:
        pass


def test_generator(fd):
    y, dims = begin(fd)
    g = (d for d in dims); dims[0] = 1; fd.add_output(fd.ops.sum(y, list(g)))


def test_unread(fd):
    y, dims = begin(fd)
    async with lock:
        y = fd.ops.exp(y)


def test_iterator(fd):
    y, dims = begin(fd)
    for i, v in enumerate(rows := [0, 0]):
        rows[1] = 1
    fd.add_output(fd.ops.sum(y, [v]))


def test_map(fd):
    y, dims = begin(fd)
    map(fd.add_output, [y])


def test_special_method(fd):
    y, dims = begin(fd)
    class Never:
        def __bool__(self): return False
    if Never(): fd.add_output(y)

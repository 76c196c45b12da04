"""Has nvFuser compile what fsh exports. fsh starts this program, and keeps it warm.

Its arguments are the paths of old_frontend.py and of the file through which arrays pass.
Descriptor 3 carries one line of JSON each way: first a greeting with the version, then an answer
to each request. nvFuser's dumps go to standard output, which fsh reads afterwards.
"""

import fcntl
import gc
import importlib
import json
import os
import re
import runpy
import select
import signal
import socket
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any

Json = dict[str, Any]
LINE, LAST_FILE = 3, 7

# These would take two thirds of the start, and compiling a fusion needs none of them.
UNUSED = """torch._meta_registrations torch.distributions torch.nested torch.quantization
    torch.distributed.tensor torch.distributed.tensor.placement_types nvfuser.contrib"""


class Unused(ModuleType):
    def __getattr__(self, name: str) -> type:
        if name.startswith("__"):
            raise AttributeError(name)
        return object


@contextmanager
def ending_with_fsh() -> Iterator[None]:
    """fsh says nothing while it waits, so news on the line means that it has gone. SIGIO then ends
    this process, even inside a call that never returns."""
    fcntl.fcntl(LINE, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(LINE, fcntl.F_SETFL, os.O_ASYNC)
    if select.select([LINE], [], [], 0)[0]:
        os._exit(1)
    yield
    fcntl.fcntl(LINE, fcntl.F_SETFL, 0)


def pass_over_cublas(torch: Any) -> Any:
    """nvFuser leaves products to PyTorch. On the stand-in device, only their shapes are needed."""
    library = torch.library.Library("aten", "IMPL")
    for name in ("mm", "bmm", "addmm", "baddbmm", "addmv"):
        library.impl(f"{name}.out", lambda *_, out, **__: out, "CUDA")
        library.impl(name, shaped_like(torch, getattr(torch.ops.aten, name)), "CUDA")
    library.impl("addmv_", lambda out, *_, **__: out, "CUDA")
    library.impl("dot", lambda vector, _: vector.new_empty(()), "CUDA")
    return library


def shaped_like(torch: Any, operator: Any) -> Callable[..., Any]:
    def call(*tensors: Any, **options: Any) -> Any:
        shapes = [torch.empty_like(tensor, device="meta") for tensor in tensors]
        return torch.empty_like(operator(*shapes, **options), device="cuda")

    return call


def host_array(torch: Any, like: Any, at: int) -> Any:
    """A dense array in the file that is shared with fsh, from byte `at` on."""
    data = torch.from_file(sys.argv[2], shared=True, size=at + like.nbytes, dtype=torch.uint8)
    return data[at:].view(like.dtype).view(like.shape)


def make_input(torch: Any, given: Json) -> Any:
    if "real" in given:
        return float(given["real"])
    if "value" in given:
        return given["value"]
    dtype = getattr(torch, given["dtype"])
    storage = torch.empty(given["elements"], dtype=dtype, device=given["device"])
    tensor = storage.as_strided(given["sizes"], given["strides"], given["offset"])
    if "at" in given and tensor.numel():
        once = tuple(slice(None if stride else 1) for stride in given["strides"])
        tensor[once].copy_(host_array(torch, tensor, given["at"])[once])
    return tensor


def numbers_of(nvfuser: Any, variables: Json) -> Iterator[tuple[str, str]]:
    """As ("T3", "t7"): nvFuser's name for each variable of the export that is a tensor."""
    for variable, value in variables.items():
        if found := isinstance(value, nvfuser.TensorView) and re.match(r"T\d+", str(value)):
            yield found[0], variable


def compile_fusion(torch: Any, nvfuser: Any, request: Json, names: dict[str, str]) -> Any:
    words = ("CacheOp", "DataType", "LoadStoreOpType", "MemoryType", "ParallelType")
    scope = {word: getattr(nvfuser, word) for word in words if hasattr(nvfuser, word)}
    exec(request["code"], scope)  # noqa: S102  (fsh has written all of it)
    with nvfuser.FusionDefinition() as fd:
        variables = scope["define"](fd)
    inputs = [make_input(torch, given) for given in request["inputs"]]
    # Running takes an automatic fusion's tensors away, and gives the old frontend's their names.
    if request["automatic"]:
        names.update(numbers_of(nvfuser, variables))
        return inputs, fd.execute(inputs)
    try:
        return inputs, fd.manual_execute(inputs)
    finally:
        names.update(numbers_of(nvfuser, variables))


def answer(torch: Any, nvfuser: Any, request: Json) -> Json:
    names: dict[str, str] = {}
    start = time.perf_counter()
    try:
        inputs, outputs = compile_fusion(torch, nvfuser, request, names)
        fresh = iter(outputs)
        for wanted in request.get("outputs", []):
            output = inputs[wanted["input"]] if "input" in wanted else next(fresh)
            if output.numel():
                host_array(torch, output, wanted["at"]).copy_(output)
    except (AttributeError, NameError, NotImplementedError, TypeError) as error:
        return {"names": names, "lacks": str(error).partition("\n")[0]}
    except Exception as error:  # noqa: BLE001  (whatever nvFuser throws is the answer)
        text = str(error).partition("\nframe #")[0].strip()
        return {"names": names, "exception": type(error).__name__, "text": text}
    return {"names": names, "seconds": time.perf_counter() - start}


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # fsh decides what Ctrl-C ends
    signal.signal(signal.SIGIO, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    os.closerange(LAST_FILE + 1, os.sysconf("SC_OPEN_MAX"))
    os.set_inheritable(LINE, False)
    line = socket.socket(fileno=LINE).makefile("rw")
    with ending_with_fsh():
        gc.disable()
        sys.modules.update({name: Unused(name) for name in UNUSED.split()})
        torch = importlib.import_module("torch")
        direct: Any = importlib.import_module("nvfuser_direct")
        by_hand = direct
        if not hasattr(direct.schedule, "inline_at"):
            by_hand = runpy.run_path(sys.argv[1])["OldFrontend"]()
        library = "FSH_DEVICE" in os.environ and pass_over_cublas(torch)
        gc.freeze()
        gc.enable()
    print(json.dumps({"version": str(direct.__version__)}), file=line, flush=True)
    for request in map(json.loads, line):
        with ending_with_fsh():
            reply = answer(torch, direct if request["automatic"] else by_hand, request)
            sys.stdout.flush()
        print(json.dumps(reply), file=line, flush=True)
    del library
    os._exit(0)  # the libraries' exit handlers would only take time


main()

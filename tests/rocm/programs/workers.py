"""workers.py LIBRARY METHOD early|late: two workers launch kernels, and then their parent does.

`early` loads HIP before the workers start, as `import torch` does.
"""

import ctypes
import multiprocessing
import sys


def launch(library: str, times: int, groups: int) -> None:
    ctypes.CDLL(library).launch(times, groups)


if __name__ == "__main__":
    library, method, when = sys.argv[1:]
    if when == "early":
        ctypes.CDLL(library)
    context = multiprocessing.get_context(method)
    workers = [context.Process(target=launch, args=(library, 10 * n, n)) for n in (2, 3)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    launch(library, 5, 1)
    sys.exit(any(worker.exitcode for worker in workers))

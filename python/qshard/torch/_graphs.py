"""Keeps a runner alive for as long as a CUDA graph that has captured one of its calls.

A graph uses its runner's plans, and PyTorch does not say when a graph is destroyed. The driver
does: it calls the destructor of a graph's user objects once the graph, its executable copies and
their launches are all gone. It does so on a thread of its own, where taking Python's lock could
deadlock. So the destructor is the C library's `sem_post`, and later calls look at the semaphore.
"""

import ctypes
import threading
from ctypes import byref, c_int, c_void_p

from .._runner import Runner

_SEMAPHORE_BYTES = 64  # a sem_t takes 32 on 64-bit Linux
_NO_DESTRUCTOR_SYNC = _MOVE_REFERENCE = 1  # flags of the driver

_libc = ctypes.CDLL(None)
_libc.malloc.restype = c_void_p

# The runner of each captured call, by the address of its semaphore.
captured: dict[int, Runner] = {}
_lock = threading.Lock()


def keep_for_capture(runner: Runner, stream: int) -> None:
    """Ties the runner to the graph that the stream is capturing."""
    # The driver may post after Python has freed its own objects at exit, so C owns this memory.
    semaphore = c_void_p(_libc.malloc(_SEMAPHORE_BYTES))
    if semaphore.value is None:
        raise MemoryError("not enough host memory to capture a call")
    _libc.sem_init(semaphore, 0, 0)
    with _lock:
        captured[semaphore.value] = runner

    # These calls fail if the capture has been invalidated, which the library's call then reports.
    driver = ctypes.CDLL("libcuda.so.1")
    status, graph, user_object = c_int(), c_void_p(), c_void_p()
    driver.cuStreamGetCaptureInfo_v2(
        c_void_p(stream), byref(status), None, byref(graph), None, None
    )
    if graph and not driver.cuUserObjectCreate(
        byref(user_object), semaphore, _libc.sem_post, 1, _NO_DESTRUCTOR_SYNC
    ):
        driver.cuGraphRetainUserObject(graph, user_object, 1, _MOVE_REFERENCE)


def release_finished() -> None:
    """Lets go of the runners whose graphs are gone."""
    with _lock:
        finished = [address for address in captured if not _libc.sem_trywait(c_void_p(address))]
        runners = [captured.pop(address) for address in finished]
    for address in finished:
        _libc.free(c_void_p(address))
    runners.clear()  # destroying a simulator may wait for its GPU, so the lock is not held

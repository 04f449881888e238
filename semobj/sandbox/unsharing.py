"""Making private what a forked child still shares with its parent: descriptors and mapped memory."""

import contextlib
import ctypes
import mmap
import os
import re
import resource
import stat
from collections.abc import Container
from typing import Any

from semobj.sandbox.kernel import libc
from semobj.sandbox.limits import memory_allowance

_SHARED = re.compile(rb"(\w+)-(\w+) (.)w.s (\w+) \S+ (\d+) *(.*)")
_DEVICE = re.compile(rb"/dev/(?!zero|shm/)|anon_inode:|socket:")
_MAP_FIXED, _MREMAP_TO_ADDRESS = 0x10, 3
_READ_WRITE = mmap.PROT_READ | mmap.PROT_WRITE


def _function(name: str, *argument_types: Any) -> Any:
    def checked(result: int, *_: object) -> int:
        if result == -1:
            raise OSError(ctypes.get_errno(), f"{name}: {os.strerror(ctypes.get_errno())}")
        return result

    function: Any = libc[name]
    function.argtypes, function.restype, function.errcheck = argument_types, ctypes.c_ssize_t, checked
    return function


_WORD, _INT = ctypes.c_size_t, ctypes.c_int
_mmap = _function("mmap", _WORD, _WORD, _INT, _INT, _INT, ctypes.c_long)
_mremap = _function("mremap", _WORD, _WORD, _WORD, _INT, _WORD)


def replace_descriptors(keep: Container[int]) -> set[int]:
    """Reopen files read-only at the same offset, and return the other descriptors, which are dead now.

    Their numbers stay taken, or a socket object of the parent's could reach a file opened later.
    """
    inherited = [int(name) for name in os.listdir("/proc/self/fd")]
    # Reading or writing this fails, whereas /dev/null would pass for an empty pipe.
    dead = os.open("/dev/null", os.O_PATH)
    sink = os.open("/dev/null", os.O_WRONLY)
    proc = os.stat("/proc/self").st_dev
    replaced = set()
    for number in inherited:
        if number in keep or number in (dead, sink):
            continue
        if number in (1, 2):
            os.dup2(sink, number)
        elif not _reopen(number, proc):
            os.dup2(dead, number)
            replaced.add(number)
    return replaced


def _reopen(number: int, proc: int) -> bool:
    try:
        status = os.fstat(number)
        if status.st_dev == proc or stat.S_IFMT(status.st_mode) not in (stat.S_IFREG, stat.S_IFDIR):
            return False
        offset = os.lseek(number, 0, os.SEEK_CUR)
        private = os.open(f"/proc/self/fd/{number}", os.O_RDONLY)
    except OSError:
        return False
    os.lseek(private, offset, os.SEEK_SET)
    os.dup2(private, number)
    os.close(private)
    return True


def make_mappings_private() -> None:
    """Put a private copy in the place of each shared mapping that can be written to."""
    with open("/proc/self/maps", "rb", buffering=0) as file:
        maps = file.readall()
    for flags in re.finditer(rb"w[-x]s ", maps):
        if found := _SHARED.match(maps, maps.rfind(b"\n", 0, flags.start()) + 1):
            start, end, readable, offset, inode, path = found.groups()
            address, size = int(start, 16), int(end, 16) - int(start, 16)
            if _DEVICE.match(path) or readable != b"r":  # Even reading a device's memory can have an effect.
                _mmap(address, size, 0, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | _MAP_FIXED, -1, 0)
            elif not _map_file_privately(address, size, path, int(inode), int(offset, 16)):
                private = _mmap(0, size, _READ_WRITE, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS, -1, 0)
                ctypes.memmove(private, address, size)
                _mremap(private, size, size, _MREMAP_TO_ADDRESS, address)


def _map_file_privately(address: int, size: int, path: bytes, inode: int, offset: int) -> bool:
    """This copies nothing, so a mapped file may be larger than memory."""
    no_reserve = 0x4000
    with contextlib.suppress(OSError), open(path, "rb", buffering=0) as file:
        if os.fstat(file.fileno()).st_ino == inode:
            _mmap(
                address, size, _READ_WRITE, mmap.MAP_PRIVATE | _MAP_FIXED | no_reserve, file.fileno(), offset
            )
            return True
    return False


def cap_memory() -> None:
    """Limit what the child can allocate on top of what it inherited."""
    with open("/proc/self/statm", "rb", buffering=0) as file:
        _, resident, _, _, _, data, _ = (int(pages) * mmap.PAGESIZE for pages in file.readall().split())
    cap = data + memory_allowance(resident)
    in_force = [
        limit for limit in resource.getrlimit(resource.RLIMIT_DATA) if limit != resource.RLIM_INFINITY
    ]
    resource.setrlimit(resource.RLIMIT_DATA, (min([cap, *in_force]),) * 2)

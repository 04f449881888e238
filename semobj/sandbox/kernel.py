"""Linux's own guards, seccomp and Landlock. They stop C code too, which no audit hook sees."""

import contextlib
import ctypes
import errno
import fcntl
import functools
import os
import resource
import signal
import termios
from dataclasses import dataclass

import landlockpy
import seccompy
from landlockpy import AccessFS
from seccompy import CmpOp

libc = ctypes.CDLL(None, use_errno=True)
_prctl = libc.prctl
_PR_SET_PDEATHSIG, _PR_SET_NAME, _PR_GET_NAME = 1, 15, 16
_CLONE_THREAD = 0x10000
_MADV_HWPOISON = 100

# System calls that read, compute or wait. Writing is safe, as the child holds no descriptor that leads out.
_HARMLESS = """
    read mmap munmap brk futex mprotect mremap close lseek write newfstatat fstat stat lstat statx pread64
    readv preadv preadv2 writev getdents64 readlink readlinkat access faccessat faccessat2 statfs fstatfs
    getxattr lgetxattr fgetxattr listxattr llistxattr flistxattr fadvise64 msync mincore membarrier
    getcwd chdir fchdir umask dup dup2 dup3 pipe pipe2 close_range eventfd2 socketpair recvfrom getsockname
    getpeername getsockopt poll ppoll select pselect6 epoll_create1 epoll_ctl epoll_wait epoll_pwait
    rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack restart_syscall setitimer getitimer alarm
    clock_gettime clock_getres clock_nanosleep nanosleep gettimeofday time times getrusage getrandom
    getpid getppid gettid getuid geteuid getgid getegid getgroups getresuid getresgid getpgrp getpriority
    uname sysinfo getcpu getrlimit sched_yield sched_getaffinity sched_getparam sched_getscheduler
    set_robust_list set_tid_address rseq arch_prctl wait4 exit exit_group
"""
_CHANGING_FILES = """
    creat mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2 link linkat symlink symlinkat
    truncate ftruncate chmod fchmod fchmodat utimensat
"""


@dataclass(frozen=True)
class KernelGuards:
    """Guards that are built in the parent, once, so that each child only has to switch them on."""

    files: landlockpy.Ruleset | None
    calls: seccompy.Filter | None

    def enforce(self) -> None:
        """Confine this thread and those it starts, for good."""
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if self.files:
            self.files.restrict()
        if self.calls:
            self.calls.load()


def kernel_guards() -> KernelGuards:
    """Return the guards that this kernel has."""
    top = []
    for entry in os.scandir("/"):
        with contextlib.suppress(OSError):  # a broken link
            top.append((entry.path, entry.stat().st_dev))
    # A rule is tied to a folder, so it is built again when one is added or mounted over.
    return KernelGuards(_file_rules(tuple(top)), _call_filter())


def die_with_parent(parent: int) -> None:
    """Have the kernel end this process when the thread that started it ends."""
    _prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL))
    if os.getppid() != parent:
        os._exit(1)


@functools.lru_cache(maxsize=1)
def _file_rules(top: tuple[tuple[str, int], ...]) -> landlockpy.Ruleset | None:
    """Allow reading, except of terminals, other devices, and what /proc holds about processes."""
    if not landlockpy.supported():
        return None
    facts = [name for name in os.listdir("/proc") if not name.isdigit()]
    readable = [
        *(path for path, _ in top if path not in ("/proc", "/dev")),
        *(f"/proc/{name}" for name in facts if name != "kcore" and not os.path.islink(f"/proc/{name}")),
        *(f"/dev/{name}" for name in ("null", "zero", "random", "urandom", "shm")),
    ]
    rules = landlockpy.Ruleset(
        handled_fs=landlockpy.fs_for_abi(landlockpy.abi_version()) & ~AccessFS.READ_DIR
    )
    for path in readable:
        with contextlib.suppress(OSError):  # absent, or closed to this user anyway
            rules.allow_path(path, AccessFS.READ_FILE)
    return rules


@functools.cache
def _call_filter() -> seccompy.Filter | None:
    if not seccompy.supported():
        return None
    # Without this flag, older kernels switch on a mitigation that slows every loop.
    flag = seccompy.FilterFlag.SPEC_ALLOW
    calls = seccompy.Filter(
        seccompy.Action.ERRNO | errno.EPERM,
        flags=flag if seccompy.flag_supported(flag) else seccompy.FilterFlag.NONE,
    )

    def rule(names: str, *conditions: seccompy.ArgCond, fail: int = 0) -> None:
        for name in names.split():
            with contextlib.suppress(ValueError):  # ARM lacks the older calls.
                if fail:
                    calls.errno(name, fail)
                else:
                    calls.allow(name, args=conditions)

    writing = os.O_ACCMODE | os.O_CREAT | os.O_TRUNC
    rule(_HARMLESS)
    rule("open", (1, CmpOp.MASKED_EQ, 0, writing))
    rule("openat", (2, CmpOp.MASKED_EQ, 0, writing))
    rule(f"open openat {_CHANGING_FILES}", fail=errno.EROFS)
    rule("clone", (0, CmpOp.MASKED_EQ, _CLONE_THREAD, _CLONE_THREAD))
    rule("clone3 openat2", fail=errno.ENOSYS)  # Their flags cannot be checked, and libc does without them.
    rule("madvise", (2, CmpOp.LT, _MADV_HWPOISON))
    rule("prlimit64", (2, CmpOp.EQ, 0))
    rule("sendto", (4, CmpOp.EQ, 0))
    for option in (_PR_SET_NAME, _PR_GET_NAME):
        rule("prctl", (0, CmpOp.EQ, option))
    # SQLite locks a file to read it. A read-only descriptor cannot take a lock for writing.
    for command in ("DUPFD", "DUPFD_CLOEXEC", "GETFD", "SETFD", "GETFL", "SETFL", "GETLK", "SETLK"):
        rule("fcntl", (1, CmpOp.EQ, getattr(fcntl, f"F_{command}")))
    for request in (termios.FIONBIO, termios.FIONREAD, termios.FIOCLEX, termios.FIONCLEX):
        rule("ioctl", (1, CmpOp.EQ, request))
    rule("ioctl", fail=errno.ENOTTY)
    _ = calls.program  # compiled on first use
    return calls

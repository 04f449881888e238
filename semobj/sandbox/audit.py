"""The audit hook. It makes refusals readable, and is the only guard on files where the kernel has none."""

import mmap
import os
import re
import socket
import stat
import sys
import traceback
from collections.abc import Callable, Container
from itertools import islice
from typing import Any

from semobj.sandbox.refusals import refuse

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_TRUNC
_PROCESS_SECRETS = re.compile(r"/proc/\d+/(task/\d+/)?(environ|mem|cmdline)")

# By description, the events that are always refused. The first argument of the event fills the braces.
_EVENTS = {
    "deleting {!r}": "os.remove os.rmdir shutil.rmtree",
    "creating {!r}": "os.mkdir tempfile.mkstemp tempfile.mkdtemp _winapi.CreateJunction",
    "moving or linking {!r}": "os.rename os.link os.symlink shutil.move",
    "copying {!r}": "shutil.copyfile shutil.copytree _winapi.CopyFile2",
    "changing the file {!r}": "os.chmod os.chown os.chflags os.utime os.truncate os.setxattr os.removexattr",
    "locking a file": "fcntl.flock fcntl.lockf msvcrt.locking",
    "starting the process {!r}": "subprocess.Popen os.system os.exec os.posix_spawn os.startfile",
    "starting a process": "os.fork os.forkpty os.spawn _posixsubprocess.fork_exec _winapi.CreateProcess",
    "opening {!r} in a browser": "webbrowser.open",
    "signalling a process": "os.kill os.killpg _winapi.TerminateProcess",
    "changing a resource limit": "resource.setrlimit resource.prlimit",
    "changing the registry": "winreg.CreateKey winreg.DeleteKey winreg.DeleteValue winreg.SetValue",
    "writing to the system log": "syslog.syslog",
    "using the network": "socket.__new__ socket.connect socket.bind socket.sendto socket.sendmsg "
    "socket.getaddrinfo socket.gethostbyname socket.gethostbyaddr socket.getnameinfo socket.sethostname",
}


def _opening(path: Any, _mode: object, flags: int) -> str | None:
    if isinstance(path, int):
        return None
    name = os.fsdecode(path)
    if flags & _WRITING:
        return f"writing to {name!r}"
    if name.endswith(("environ", "mem", "cmdline")) and _PROCESS_SECRETS.fullmatch(os.path.realpath(name)):
        return f"reading {name!r}"
    is_pipe = os.path.exists(name) and stat.S_ISFIFO(os.stat(name).st_mode)
    return f"taking data from the pipe {name!r}" if is_pipe else None


def _mapping(descriptor: int, _length: int, access: int, _offset: int) -> str | None:
    # On Linux every descriptor is read-only by now. Elsewhere the default access may write.
    writes = access == mmap.ACCESS_WRITE or (access == mmap.ACCESS_DEFAULT and sys.platform != "linux")
    return "mapping a file for writing" if writes and descriptor != -1 else None


def _always(description: str) -> Callable[..., str]:
    return lambda *arguments: description.format(*arguments)


_JUDGES: dict[str, Callable[..., str | None]] = {
    **{event: _always(what) for what, events in _EVENTS.items() for event in events.split()},
    "open": _opening,
    "mmap.__new__": _mapping,
}


def _hook(event: str, arguments: tuple[Any, ...]) -> None:
    if event in _JUDGES and (what := _JUDGES[event](*arguments)):
        # An event loop wakes itself through a pair of sockets that lead nowhere else.
        callers = islice(traceback.walk_stack(sys._getframe()), 4) if event.startswith("socket.") else ()
        if not any(frame.f_code.co_name.endswith("socketpair") for frame, _ in callers):
            refuse(what)


def install_audit_hook(replaced: Container[int] = ()) -> None:
    """Refuse effects on the outside from now on. `replaced` are the descriptors that lead nowhere now."""

    def guarded(method: Callable[..., Any]) -> Callable[..., Any]:
        def call(self: socket.socket, *arguments: Any) -> Any:
            if self.fileno() in replaced:
                refuse("using a socket of the real process")
            return method(self, *arguments)

        return call

    for name in ("send", "sendall", "recv", "recv_into", "recvfrom", "accept"):  # These raise no event.
        setattr(socket.socket, name, guarded(getattr(socket.socket, name)))
    sys.addaudithook(_hook)

"""Which `Call` each frame of a run belongs to, who asked for it, and with what."""

import ast
import threading
from types import FrameType

from semobj.sandbox.policy import PROGRAM_FILE
from semobj.tracing.recording.events import Call, Event, receiver_of
from semobj.tracing.recording.sites import Site


class Calls:
    def __init__(self) -> None:
        self.by_frame: dict[FrameType, Call] = {}
        self._creations: dict[FrameType | None, Event] = {}

    def expect(self, frame: FrameType | None, creation: Event) -> None:
        """Note what made a generator or coroutine. Its frame starts later, perhaps under another caller."""
        self._creations.setdefault(frame, creation)

    def enter(self, frame: FrameType, site: Site) -> Call | None:
        """Begin the call of a new frame, unless it is not the example's doing."""
        caller = self.caller_of(frame)
        creation = self._creations.pop(frame, None)
        is_main = threading.current_thread() is threading.main_thread()
        if not (caller or creation) and is_main and site.file != PROGRAM_FILE:
            return None  # The sandbox uses the standard library too.
        arguments = creation.inputs if creation else _arguments_from(caller)
        asker = creation or (caller.last if caller else None)
        call = Call(site.scope, asker.call if asker else caller, asker.site if asker else None, arguments)
        self.by_frame[frame] = call
        if caller:
            caller.inbox.append(call)
        return call

    def caller_of(self, frame: FrameType | None) -> Call | None:
        """Return the nearest recorded call that gets a frame's results. `yield from` only passes them on."""
        while frame := frame and frame.f_back:
            call = self.by_frame.get(frame)
            if call and not (call.last and isinstance(call.last.site.above, ast.YieldFrom)):
                return call
        return None


def _arguments_from(caller: Call | None) -> list[Event]:
    """Return the operands of the expression that the caller is in the middle of."""
    if not (caller and caller.last and caller.last.kind == "read"):
        return []
    if not (asking := next((one for one in caller.last.site.ancestors() if one.has_value), None)):
        return [caller.last]
    operands = caller.operands_of(asking)
    if operands and isinstance(asking.node, ast.Call):
        return [*receiver_of(operands[0]), *operands[1:]]
    return operands

"""Telling the user's own code from libraries."""

import os
import re
import sys

from semobj.objects.state import instance_dict

_STANDARD = os.path.dirname(os.__file__) + os.sep


def is_user_file(path: str) -> bool:
    """Tell whether a file lies outside the standard library and the installed packages."""
    return not (path.startswith((_STANDARD, "<frozen")) or "site-packages" in path or "dist-packages" in path)


def is_user_module(name: object) -> bool:
    """Tell whether the module of this name is the user's. So is `__main__`, where notebook cells run."""
    if not isinstance(name, str) or name.partition(".")[0] == "semobj":
        return False
    if name == "__main__":
        return True
    path = module_file(sys.modules.get(name))
    return is_user_file(path) if path else name.partition(".")[0] not in sys.stdlib_module_names


def module_file(module: object) -> str:
    """Return the path of a module's file, or nothing. Unlike `getattr`, this wakes no lazy module."""
    path = (instance_dict(module) or {}).get("__file__")
    return path if isinstance(path, str) else ""


def file_of(code_file: str) -> str:
    """Return the file behind a code object's file name, which a frozen module does not give."""
    frozen = re.fullmatch(r"<frozen (.*)>", code_file)
    return module_file(sys.modules.get(frozen[1])) if frozen else code_file

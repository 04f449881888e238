"""Talk to live Python objects: ask in your own words, and get the real value with the code behind it."""

import importlib
from typing import TYPE_CHECKING, Any

from semobj.config import configure
from semobj.errors import (
    BudgetExceeded,
    CannotAnswer,
    ChangeError,
    EvaluationError,
    ModelError,
    SemobjError,
    StorageError,
    UsageError,
)
from semobj.proxy import Semantic, SemanticProxy, semantic

if TYPE_CHECKING:
    from semobj import recipes
    from semobj.agent.explanation import Explanation
    from semobj.api import ask, evaluate, tell
    from semobj.changes.change import Change
    from semobj.conversation import Answer, Conversation
    from semobj.display.export import export
    from semobj.explaining import tour, why
    from semobj.frontends.debugger import extend_pdb
    from semobj.frontends.ipython import load_ipython_extension, unload_ipython_extension
    from semobj.frontends.tour_walker import walk
    from semobj.objects.adapters import Column, Value, adapter
    from semobj.tools.plotting import Picture
    from semobj.tours.tour import Tour
    from semobj.tracing.probes import Probe
    from semobj.tracing.probing import probe
    from semobj.tracing.profiling import profile
    from semobj.tracing.questions import record
    from semobj.tracing.run import Run

__all__ = [
    "Answer",
    "BudgetExceeded",
    "CannotAnswer",
    "Change",
    "ChangeError",
    "Column",
    "Conversation",
    "EvaluationError",
    "Explanation",
    "ModelError",
    "Picture",
    "Probe",
    "Run",
    "Semantic",
    "SemanticProxy",
    "SemobjError",
    "StorageError",
    "Tour",
    "UsageError",
    "Value",
    "adapter",
    "ask",
    "configure",
    "evaluate",
    "export",
    "extend_pdb",
    "load_ipython_extension",
    "probe",
    "profile",
    "recipes",
    "record",
    "semantic",
    "tell",
    "tour",
    "unload_ipython_extension",
    "walk",
    "why",
]

# These load on first use, so that a startup file does not wait for them.
_LAZY = {
    "agent.explanation": ("Explanation",),
    "api": ("ask", "evaluate", "tell"),
    "changes.change": ("Change",),
    "conversation": ("Answer", "Conversation"),
    "display.export": ("export",),
    "explaining": ("tour", "why"),
    "frontends.debugger": ("extend_pdb",),
    "frontends.ipython": ("load_ipython_extension", "unload_ipython_extension"),
    "frontends.tour_walker": ("walk",),
    "objects.adapters": ("Column", "Value", "adapter"),
    "tools.plotting": ("Picture",),
    "tours.tour": ("Tour",),
    "tracing.probes": ("Probe",),
    "tracing.probing": ("probe",),
    "tracing.profiling": ("profile",),
    "tracing.questions": ("record",),
    "tracing.run": ("Run",),
}


def __getattr__(name: str) -> Any:
    if name == "recipes":
        return importlib.import_module("semobj.recipes")
    for module, names in _LAZY.items():
        if name in names:
            return getattr(importlib.import_module(f"semobj.{module}"), name)
    raise AttributeError(f"module 'semobj' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__

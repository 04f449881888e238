"""Reading source code for a model: what a name stands for, and where it is used."""

from semobj.source.browsing import browse
from semobj.source.references import usages

__all__ = ["browse", "usages"]

"""How each kind of model is driven."""

from __future__ import annotations

from semobj.agent.drafting import Drafting
from semobj.agent.exploring import Exploring
from semobj.agent.strategy import Attempt, Profile
from semobj.config import Settings
from semobj.models.protocol import Model

PROFILES = {
    "capable": Profile(Exploring, sketch_room=3000, mends=False),
    "small": Profile(
        Drafting,
        sketch_room=1800,
        mends=True,
        attempts=(
            Attempt("line"),
            Attempt("loop", seed=1, is_second_opinion=True),
            Attempt("free", seed=2, sees_failures=True),
            Attempt("free", seed=3, temperature=0.6, only_if_blind=True),
            Attempt("free", seed=4, temperature=0.6, only_if_blind=True),
        ),
        command_attempts=(
            Attempt("change"),
            Attempt("free", seed=1),
            Attempt("change", seed=2, sees_failures=True),
            Attempt("free", seed=3, temperature=0.4, only_if_blind=True),
        ),
    ),
}


def profile_for(settings: Settings, model: Model) -> Profile:
    return PROFILES[settings.profile or ("small" if model.embedded else "capable")]

"""How each kind of model is driven."""

from semobj.agent.drafting import Drafting
from semobj.agent.exploring import Exploring
from semobj.agent.strategy import Attempt, Profile, Reading
from semobj.config import Settings
from semobj.models.protocol import Model

PROFILES = {
    "capable": Profile(
        Exploring,
        sketch_room=3000,
        history_room=12_000,
        reading=Reading(
            batches=10,
            summary_batches=5,
            batch_items=200,
            batch_characters=40_000,
            item_characters=2000,
            one_by_one=False,
            prose_only=False,
        ),
        is_guided=False,
        mends=False,
    ),
    "small": Profile(
        Drafting,
        sketch_room=1800,
        history_room=6000,
        reading=Reading(
            batches=8,
            summary_batches=2,
            batch_items=15,
            batch_characters=700,
            item_characters=200,
            one_by_one=True,
            prose_only=True,
        ),
        is_guided=True,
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

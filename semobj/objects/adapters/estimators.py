"""scikit-learn's estimators: how each is set up, and what it has learned about each feature."""

import contextlib
from collections.abc import Iterator
from typing import Any

from semobj.objects.adapters.records import named, value_of
from semobj.objects.adapters.registry import Column, Part, Value, adapter
from semobj.objects.kinds import is_a, is_scalar
from semobj.objects.members import signature_of
from semobj.objects.preview import preview
from semobj.objects.words import identifier

_ESTIMATOR = "sklearn.BaseEstimator"
_RESULTS = ("best_params_", "best_score_", "classes_", "explained_variance_ratio_", "intercept_")
_BY_FEATURE = ("coef_", "feature_importances_", "mean_", "scale_", "statistics_", "categories_", "scores_")
_LONGEST_LIST = 50


@adapter(_ESTIMATOR)
def estimator(model: Any, code: str) -> Iterator[Part]:
    yield f"scikit-learn {type(model).__name__}"
    if hasattr(model, "feature_names_in_"):
        yield Column(f"list({code}.feature_names_in_)", [list(model.feature_names_in_)], note="its input")
    if hasattr(model, "predict") and hasattr(model, "n_features_in_"):
        rows = "pd.DataFrame([{feature: value, ...}])" if hasattr(model, "feature_names_in_") else "[row]"
        yield Column(f"{code}.predict({rows})[0]", (), note="a prediction")
    yield from _Tree(model, code).describe("@", "list(@.feature_names_in_)")


class _Tree:
    """An estimator and those inside it. In a path, `@` stands for the outermost."""

    def __init__(self, root: Any, code: str) -> None:
        self._root, self._code = root, code
        self._names: set[str] = set()

    def describe(self, path: str, features: str) -> Iterator[Part]:
        """`features` is the path to the names of this estimator's input."""
        model, code = self._value(path), path.replace("@", self._code)
        inner = list(_inner(model, path, features))
        if path != "@" and not is_a(model, "sklearn.Pipeline"):
            code = yield from self._named(identifier(type(model).__name__), code)
            yield Column(code, (), note=type(model).__name__)
        if is_a(model, "sklearn.Pipeline"):
            yield Column(f"list({code}.named_steps)", [list(model.named_steps)], note="its steps")
        else:
            yield from _parameters(model, code)
            yield from self._learned(model, code, features)
        for part in reversed(inner):  # The last step is what most questions are about.
            yield from self.describe(*part)

    def _learned(self, model: Any, code: str, features: str) -> Iterator[Part]:
        fitted = (name for name in vars(model) if name.endswith("_") and not name.startswith("_"))
        for name in dict.fromkeys([*_RESULTS, *_BY_FEATURE, *fitted]):
            if (value := getattr(model, name, None)) is None or is_a(value, _ESTIMATOR):
                continue
            place, minor = f"{code}.{name}", name not in _RESULTS
            if name in _BY_FEATURE and (pairs := self._paired(value, place, features)):
                table = yield from self._named(f"{name}by_feature", pairs[0])
                yield Column(table, [pairs[1]], note="dict")
            elif is_a(value, "numpy.ndarray") and value.size <= _LONGEST_LIST:
                yield Column(place, [value.tolist()], minor=minor)
            elif name in _RESULTS and not is_scalar(value):
                yield Value(place, value)
            elif is_scalar(value):
                yield Column(place, [value], minor=minor)
            else:
                keys = f" with the keys {preview(list(value), 200)}" if name == "cv_results_" else ""
                yield Column(place, (), note=type(value).__name__ + keys, minor=name not in _BY_FEATURE)

    def _paired(self, values: Any, code: str, features: str) -> tuple[str, dict[str, object]] | None:
        """Pair what is learned with the names of the features, if there is one value for each."""
        with contextlib.suppress(Exception):  # It was fitted without names, or a step before gives none.
            if getattr(values, "ndim", 1) == 2:
                (values,), code = values, f"{code}[0]"
            pairs = dict(zip(self._value(features), (one.tolist() for one in values), strict=True))
            return f"dict(zip({features.replace('@', self._code)}, {code}))", pairs
        return None

    def _named(self, name: str, source: str) -> Any:
        count = sum(one.rstrip("0123456789") == name for one in self._names)
        self._names.add(name := f"{name}{count + 1}" if count else name)
        return named(name, source, self._code)

    def _value(self, path: str) -> Any:
        return value_of(path.replace("@", "root"), root=self._root)


def _parameters(model: Any, code: str) -> Iterator[Column]:
    defaults = signature_of(type(model).__init__).parameters
    for name, value in model.get_params(deep=False).items():
        if name == "transformers":
            columns = f"{{name: columns for name, _, columns in {code}.transformers}}"
            yield Column(columns, [{step: columns for step, _, columns in value}])
        elif not is_a(value, _ESTIMATOR):
            is_default = name in defaults and repr(value) == repr(defaults[name].default)
            yield Column(f"{code}.{name}", [value], minor=is_default)


def _inner(model: Any, path: str, features: str) -> Iterator[tuple[str, str]]:
    """Yield the path to each estimator directly inside, and to the names of its input."""
    if is_a(model, "sklearn.Pipeline"):
        for index, (name, step) in enumerate(model.steps):
            before = f"{path}[:{index}].get_feature_names_out()" if index else features
            if is_a(step, _ESTIMATOR):
                yield f"{path}[{name!r}]", before
    elif is_a(model, "sklearn.ColumnTransformer"):
        # Fitting works on clones, and leaves the given ones unfitted.
        for name, step in getattr(model, "named_transformers_", {}).items():
            if is_a(step, _ESTIMATOR):
                place = f"{path}.named_transformers_[{name!r}]"
                yield place, f"{place}.feature_names_in_"
    else:
        held = (name for name, value in vars(model).items() if is_a(value, _ESTIMATOR) and name[0] != "_")
        for name in held:
            is_template = hasattr(model, "estimators_") and name.startswith("estimator")
            is_superseded = hasattr(model, f"{name}_") or hasattr(model, f"best_{name}_")
            if not is_template and not is_superseded:
                yield f"{path}.{name}", features

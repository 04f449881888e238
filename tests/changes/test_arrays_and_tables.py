import contextlib
import copy
from types import SimpleNamespace as Bag

import numpy as np
import pandas as pd
import pytest

from semobj import config
from semobj.changes.rehearsal import rehearse
from semobj.errors import ChangeError

pytestmark = pytest.mark.filterwarnings("ignore:The inplace keyword")


def frame():
    return pd.DataFrame(
        {
            "n": [3, 1, 2],
            "x": [0.5, np.nan, 1.5],
            "name": ["c", float("nan"), "b"],
            "kind": pd.Categorical(["u", "v", "u"]),
            "day": pd.date_range("2024-01-01", periods=3, tz="UTC"),
            "maybe": pd.array([1, None, 3], "Int64"),
            "tags": [["t"], [], None],
        }
    )


FRAME_EDITS = {
    "df.loc[1, 'x'] = 9": "loc[1, 'x']: nan -> 9.0",
    "df.loc[1, 'name'] = 'a'": "loc[1, 'name']: nan -> 'a'",
    "df.loc[0, 'maybe'] = None": "loc[0, 'maybe']: 1 -> <NA>",
    "df.loc[0, 'kind'] = 'v'": "loc[0, 'kind']: 'u' -> 'v'",
    "df.loc[0, 'tags'].append('s')": "loc[0, 'tags'][1]: inserted 's'",
    "df['y'] = df.n * 2": "obj['y']: column added [6, 2, 4]",
    "df.rename(columns={'n': 'm'}, inplace=True)": "obj['n']: renamed to 'm'",
    "del df['n']": "obj['n']: column removed [3, 1, 2]",
    "df.insert(0, 'x', df.pop('x'))": "columns: reordered",
    "df['kind'] = df.kind.cat.add_categories('w')": "obj['kind'].dtype:",
    "df['n'] = df.n.astype('int8')": "obj['n'].dtype: 'int64' -> 'int8'",
    "df.drop(index=0, inplace=True)": "loc[0]: row removed {'n': 3,",
    "df.drop(index=0, inplace=True); df.reset_index(drop=True, inplace=True)": "loc[0]: row removed {'n': 3,",
    "df.loc[7] = df.loc[0]": "loc[7]: row added {'n': 3,",
    "df.sort_values('n', inplace=True)": "obj: rows reordered",
    "df.set_index('n', inplace=True)": "index.names: (None,) -> ('n',)",
    "df.index = ['p', 'q', 'r']": "index: relabelled",
    "df.index.name = 'row'": "index.names: (None,) -> ('row',)",
    "df.source = 'lab'": "source: added 'lab'",
    "df.attrs['unit'] = 'm'": "attrs:",
    "df.drop(index=df.index, inplace=True)": "loc[2]: row removed",
}


@pytest.mark.parametrize(("code", "line"), FRAME_EDITS.items())
def test_frame_diffs(tell, code, line):
    diff = tell(frame(), f"df = obj\n{code}").diff
    assert line in diff
    assert ("row removed" in diff) == ("row removed" in line)


def test_frames_and_series_round_trip(tell_both):
    def build():
        twins = pd.DataFrame([[1, 2], [3, 4]], columns=["a", "a"], index=[5, 5])
        levels = frame().set_index(["kind", "n"])
        return Bag(frames=[frame() for _ in FRAME_EDITS], more=[frame().x, frame().n, twins, levels])

    def check(ours, theirs):
        for one, other in zip(ours.frames + ours.more, theirs.frames + theirs.more, strict=True):
            (pd.testing.assert_frame_equal if one.ndim == 2 else pd.testing.assert_series_equal)(one, other)
            assert one.attrs == other.attrs

    code = "\n".join(f"df = obj.frames[{index}]\n{code}" for index, code in enumerate(FRAME_EDITS))
    code += "\na, b, c, d = obj.more\na.dropna(inplace=True); b[1] = 8; b.name = 'm'"
    code += "\nc.iloc[1, 1] = 0; d.iloc[0, 0] = 7"
    obj, direct = build(), build()
    identities = list(map(id, obj.frames))
    exec(code, {"obj": direct})
    change = tell_both(obj, code)
    check(obj, build())
    change.apply()
    check(obj, direct)
    change.undo()
    check(obj, build())
    assert list(map(id, obj.frames)) == identities


def test_reading_a_frame_changes_nothing(tell):
    df = frame()
    df["z"] = 1.0
    change = tell(
        df, "obj.values; obj.describe(); obj.loc[1]; obj.groupby('kind').x.sum(); obj.index.is_unique"
    )
    df.describe()
    assert change.empty
    change.apply()


def test_a_later_edit_to_a_frame_is_kept(tell):
    df = frame()
    change = tell(df, "obj['n'] += 1")
    change.apply()
    df.loc[0, "n"] = 50
    with pytest.raises(ChangeError, match="edited since"):
        change.undo()
    assert df.n.tolist() == [50, 2, 3]


def test_arrays_round_trip(tell_both):
    obj = Bag(
        grid=np.asfortranarray(np.arange(6.0).reshape(2, 3)),
        gaps=np.array([np.nan, 0.0]),
        point=np.array(1),
        words=np.array(["a", "bb"]),
        things=np.array([None, [1], "x"], object),
        records=np.zeros(2, np.dtype([("a", "i1"), ("b", "f8", 2)], align=True)),
        none=np.zeros((0, 2)),
    )
    original, direct = repr(obj), copy.deepcopy(obj)
    code = """
obj.grid[1, 0] = -1; obj.gaps[1] = -0.0; obj.point += 1; obj.words[0] = 'c'
obj.things[0] = obj.things[1]; obj.things[1].append(2)
obj.records['b'][1, 1] = 4"""
    exec(code, {"obj": direct})
    change = tell_both(obj, code)
    assert "grid[1, 0]: 3.0 -> -1.0" in change.diff and "gaps[0]" not in change.diff
    change.apply()
    assert repr(obj) == repr(direct) and obj.things[0] is obj.things[1]
    change.undo()
    assert repr(obj) == original


def test_a_masked_array(tell):
    obj = np.ma.array([1, 2], mask=[False, False])
    change = tell(obj, "import numpy as np\nobj[0] = np.ma.masked; obj[1] = 5")
    change.apply(allow_effects=True)  # A copy of it has another mask array, which counts as an effect.
    assert obj.tolist() == [None, 5]
    change.undo()
    assert obj.tolist() == [1, 2]


def views():
    base = np.arange(6)
    return Bag(wide=np.broadcast_to(base, (2, 6)), base=base, odd=base[1::2])


def test_views_stay_views(tell):
    obj = views()
    change = tell(obj, "obj.odd[0] = 10")
    change.apply()
    assert obj.wide[1].tolist() == [0, 10, 2, 3, 4, 5] and obj.odd.base is obj.base
    change.undo()
    assert obj.base.tolist() == list(range(6))


def test_edits_through_two_views_are_applied_together_or_refused(tell_both):
    obj = views()
    change = tell_both(obj, "obj.odd[0] = 10; obj.base[3] = 30")
    with contextlib.suppress(*[] if "odd[1]: 3 -> 30" in change.diff else [ChangeError]):
        change.apply()
    assert obj.base.tolist() == ([0, 10, 2, 30, 4, 5] if change.state == "applied" else [0, 1, 2, 3, 4, 5])


def test_many_cells_are_counted(tell):
    assert "obj[*]: 100,000 changed" in tell(np.zeros(100_000), "obj += 1").diff


def test_resizing_in_place_is_an_effect(tell):
    assert "shape" in tell(np.zeros(4), "obj.resize(8, refcheck=False)").effects[0]


def test_a_long_diff_shows_the_cells_that_became_missing():
    table = pd.DataFrame({"n": [*map(str, range(300)), "soon", "later"]})
    code = "import pandas\nobj['n'] = pandas.to_numeric(obj['n'], errors='coerce')"
    change = rehearse(code, {"obj": table}, config.current())
    assert "loc[*, 'n']: 2 became missing\n  loc[300, 'n']: 'soon' -> nan" in change.diff

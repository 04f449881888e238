import sqlite3
from dataclasses import dataclass
from types import SimpleNamespace as Bag

import pandas as pd
import pytest

from semobj.errors import SecretUsed

pytestmark = pytest.mark.filterwarnings("ignore:The inplace keyword")
URL = "postgres://ann:hunter2-url@db.example/shop"


@dataclass(frozen=True, slots=True)
class Login:
    user: str
    password: str


def subject():
    db = sqlite3.connect(":memory:")
    db.executescript("""
        CREATE TABLE users (name, password); INSERT INTO users VALUES ('a', 'hunter2-g'), ('b', 'hunter2-h');
        CREATE TABLE settings (key, value); INSERT INTO settings VALUES ('api_key', 'hunter2-i');
        CREATE TABLE sessions (token PRIMARY KEY, user) WITHOUT ROWID;
        INSERT INTO sessions VALUES ('hunter2-l', 'a');
    """)
    return Bag(
        db=db,
        port=1,
        password="hunter2-a",
        edited={"token": "hunter2-b", "debug": False, "first": 1},
        rebuilt={"api_key": "hunter2-c", "url": URL},
        login=Login("ann", "hunter2-d"),
        urls=["none", URL, URL + "2"],
        table=pd.DataFrame(
            {"n": [2, 1, 3], "password": ["hunter2-e", "hunter2-f", "hunter2-j"], "pin": [11, 22, 33]}
        ),
    )


def view(obj):
    return repr(vars(obj) | {"db": list(obj.db.iterdump()), "table": (obj.table.to_dict(), obj.table.dtypes)})


def test_secrets_survive_apply_and_undo_and_are_never_shown(tell_both):
    code = """import dataclasses
obj.port = 2
obj.password = 'hunter2-new'
obj.edited['debug'] = True
obj.edited['token'] = obj.edited.pop('token')
obj.rebuilt = {**obj.rebuilt, 'debug': True}
obj.login = dataclasses.replace(obj.login, user='bob')
del obj.urls[:2]
obj.table.sort_values('n', inplace=True, ignore_index=True)
obj.table.drop(index=2, inplace=True)
obj.table.loc[0, 'password'] = 'hunter2-set'
obj.db.execute("UPDATE users SET name = 'c' WHERE name = 'a'")
obj.db.execute("DELETE FROM users WHERE name = 'b'")
obj.db.execute("UPDATE sessions SET user = 'c'")
obj.db.execute("UPDATE settings SET value = 'hunter2-k'")
"""
    obj, direct = subject(), subject()
    exec(code, {"obj": direct})
    change = tell_both(obj, code)
    assert "hunter2" not in repr(change) and "password: <secret> -> <secret>" in change.diff
    change.apply()
    assert view(obj) == view(direct)
    change.undo()
    assert view(obj) == view(subject())


@pytest.mark.parametrize(
    "code",
    [
        "obj.password = obj.password.upper()",
        "obj.password = f'{obj.password}!'",
        "obj.port = obj.password",
        "obj.port = {'note': obj.password}",
        "obj.table['note'] = obj.table['password']",
        "obj.db.execute('UPDATE users SET name = password')",
    ],
)
def test_a_secret_is_neither_computed_with_nor_moved_into_the_open(tell, code):
    with pytest.raises(SecretUsed):
        tell(subject(), code)

import collections
import dataclasses
import http.cookies
import os
import random
import re
import sqlite3
import types
import uuid
import weakref

import numpy
import pandas
import pydantic
import pytest

import semobj.config
from semobj.config import Settings
from semobj.errors import EvaluationError, SecretUsed
from semobj.objects.secrets import HIDDEN
from semobj.sandbox.isolation import run_isolated
from semobj.sandbox.masked import run_masked
from semobj.sandbox.masking import holds_mask
from semobj.sandbox.program import run_program

FORK, COPY = (Settings(isolation=mode, timeout=60) for mode in ("fork", "copy"))
Login = collections.namedtuple("Login", "user password")
SERVICE_TOKEN = "global" + "-77-qz"


def planted():
    """A function, so that no global under an innocent name holds it."""
    return "".join(["Zq7", "vX9w", "Kp2"])


@dataclasses.dataclass(frozen=True)
class Account:
    name: str
    password: object
    sort_key: str = "a1"


@dataclasses.dataclass(frozen=True, slots=True)
class Slotted:
    api_key: str
    note: str = ""


class Service:
    client_secret = "class" + "-88-qz"

    def __init__(self, **fields):
        vars(self).update(fields)

    def header(self):
        return SERVICE_TOKEN

    def connect(self, password="default" + "-99-qz"):
        return password


class Model(pydantic.BaseModel):
    word: pydantic.SecretStr


def run(code, subject, settings):
    return run_masked(
        lambda names: run_program(code, names), {"obj": subject}, settings, live=True, code=code
    )


def masked_places(paths, subject, settings):
    """Return the paths that lead to a mask, in one child."""

    def job(names):
        return [path for path in paths if type(eval(path, {"os": os}, names)).__name__ == "MaskedSecret"]

    return run_isolated(job, {"obj": subject}, settings)


def database(path=":memory:"):
    connection = sqlite3.connect(path)
    connection.executescript(
        "create table users(name, password); create table options(name, value); create table hosts(name, url)"
    )
    connection.execute("insert into users values ('ann', ?)", [planted()])
    connection.execute("insert into options values ('smtp_password', ?)", [planted()])
    connection.execute("insert into hosts values ('main', ?)", [f"redis://:{planted()}@cache"])
    connection.commit()
    return connection


def failure():
    def log_in(user, password):
        raise KeyError(user)

    try:
        log_in("ann", planted())
    except KeyError as error:
        return error


PLACES = {
    "frozen": (lambda s: Account("ann", s), "obj.password"),
    "slot": (Slotted, "obj.api_key"),
    "dict": (lambda s: {"db": {"Password": s}}, "obj['db']['Password']"),
    "ordered": (lambda s: collections.OrderedDict(token=s), "obj['token']"),
    "proxy": (lambda s: types.MappingProxyType({"token": s}), "obj['token']"),
    "pair": (lambda s: [("Authorization", s)], "obj[0][1]"),
    "byte triple": (lambda s: [(b"Cookie", b"cookie", s.encode())], "obj[0][2]"),
    "record": (lambda s: [{"name": "DB_PASSWORD", "value": s}], "obj[0]['value']"),
    "command line": (lambda s: ["run", "--password", s, "-v"], "obj[2]"),
    "named tuple": (lambda s: Login("ann", s), "obj.password"),
    "container": (lambda s: Service(credentials={"a": [("x", s)]}), "obj.credentials['a'][0][1]"),
    "set": (lambda s: Service(api_keys={s}), "next(iter(obj.api_keys))"),
    "frozenset": (lambda s: Service(token=s, known=frozenset([s])), "obj.known"),
    "dict key": (lambda s: Service(token=s, owners={s: 1}), "next(iter(obj.owners))"),
    "object": (lambda s: Service(auth=Service(word=s)), "obj.auth.word"),
    "bytes": (lambda s: Account("ann", s.encode()), "obj.password"),
    "number": (lambda s: Service(pin=4711), "obj.pin"),
    "uuid": (lambda s: Service(token=uuid.uuid4()), "obj.token"),
    "wrapper": (lambda s: Model(word=s), "obj.word.get_secret_value()"),
    "cookie": (lambda s: [http.cookies.SimpleCookie(f"id={s}")], "obj[0]['id'].value"),
    "innocent name": (lambda s: Slotted(s, note=s[:4] + s[4:]), "obj.note"),
    "inside text": (lambda s: Service(token=s, log=collections.deque([f"sent {s}."])), "obj.log[0]"),
    "url": (lambda s: Service(url=f"postgres://ann:{s}@db/shop"), "obj.url"),
    "key format": (lambda s: ["gh" + "p_" + s * 4], "obj[0]"),
    "error": (lambda s: ValueError(f"bad password={s}"), "obj.args[0]"),
    "column": (lambda s: pandas.DataFrame({"n": [1], "password": [s]}), "obj['password'][0]"),
    "numeric column": (lambda s: pandas.DataFrame({"pin": [4711]}), "obj['pin'][0]"),
    "cell": (lambda s: pandas.DataFrame({"u": [f"ftp://a:{s}@h"] * 30_000}), "obj['u'][29_999]"),
    "series": (lambda s: pandas.Series([s], name="token"), "obj[0]"),
    "iterator": (lambda s: Service(token=s, found=[iter(s)]), "obj.found[0]"),
    "array": (lambda s: numpy.array([Account("ann", s)]), "obj[0].password"),
    "frame local": (lambda s: failure(), "obj.__traceback__.tb_next.tb_frame.f_locals['password']"),
    "closure": (lambda password: lambda: password, "obj()"),
}


@pytest.mark.parametrize("place", PLACES)
def test_a_secret_is_masked_wherever_it_stands(place):
    build, path = PLACES[place]
    subject = build(planted())
    assert masked_places([path], subject, FORK) == [path]
    assert type(eval(path, {"obj": subject})).__name__ != "MaskedSecret"


def test_a_copy_is_masked_in_the_same_places():
    subject = {place: build(planted()) for place, (build, _) in PLACES.items()}
    paths = [path.replace("obj", f"obj[{place!r}]") for place, (_, path) in PLACES.items()]
    assert masked_places(paths, subject, COPY) == paths


def test_a_copy_declines_the_same_programs(monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", planted()[::-1])
    programs = [
        *DEPENDENT,
        "db.execute('select hex(password) from users').fetchall()",
        "import os\nos.environ['SHOP_TOKEN'][:3]",
        "print(obj)",
    ]

    def job(names):
        outputs = []
        for code in programs:
            try:
                outputs.append(repr(run_program(code, names)))
            except EvaluationError as error:
                outputs.append(str(error))
        return outputs

    outputs = run_isolated(job, {"obj": Account("ann", planted()), "db": database()}, COPY)
    assert HIDDEN in outputs[-1]
    assert not re.search("Zq7|2pK|9Xv|WnE3|5A7137", "".join(outputs))
    with pytest.raises(SecretUsed):
        run("len(str(obj['password']))", {"password": planted()}, COPY)


def test_ordinary_fields_are_left_alone():
    subject = Service(
        key="k-123456",
        sort_key="a1",
        token_count=3,
        tokens=["a", "b"],
        password=None,
        api_key="",
        secret=True,
        columns=("id", "password", "email"),
        users_by_token={"t": Service(name="ann")},
        credentials={"user": "annabel", "field": "sort_key"},
        name="annabel",
    )
    paths = [f"obj.{name}" for name in vars(subject)]
    assert masked_places([*paths, "obj.columns[2]", "obj.users_by_token['t'].name"], subject, FORK) == []


def test_the_definitions_of_the_users_code_are_masked():
    paths = ["obj.client_secret", "obj.header()", "obj.connect()"]
    assert masked_places(paths, Service(), FORK) == paths


def test_a_suspended_generator_goes_on_with_a_mask():
    def produce(token):
        yield
        yield token

    subject = produce(planted())
    next(subject)
    assert masked_places(["next(obj)"], subject, FORK) == ["next(obj)"]


def test_the_environment_is_masked(monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", planted())
    monkeypatch.setenv("SHOP_DB", f"mysql://ann:{planted()[::-1]}@db")
    monkeypatch.setenv("SHOP_NAME", "corner")
    for path in ["os.environ['SHOP_TOKEN']", "os.getenv('SHOP_DB')", "dict(os.environ)", "obj[0][:3]"]:
        with pytest.raises(SecretUsed):
            run(f"import os\n{path}", [planted()], FORK)
    assert run("import os\nos.environ['SHOP_NAME']", None, FORK).value == "corner"


def test_semobjs_own_key_is_masked():
    semobj.config.configure(api_key=planted(), isolation="fork", timeout=60)

    def job(_):
        return repr(semobj.config._configured) + repr(vars(settings))

    settings = semobj.config.current()
    seen = run_isolated(job, {}, settings)
    assert seen.count(HIDDEN) == 2
    assert planted() not in seen


DEPENDENT = [
    "obj.password",
    "obj.password[:3]",
    "len(obj.password)",
    "obj.password == 'x'",
    "'x' == obj.password",
    "obj.password in {'x', 'y'}",
    "obj.password in 'xyz'",
    "sorted([obj.password, 'm']) and 1",
    "import base64\nbase64.b64encode(obj.password.encode())",
    "f'{obj.password}'",
    "len('%s' % obj.password)",
    "repr(obj)[-20:]",
    "'-'.join([obj.password])",
    "import re\nbool(re.search(r'\\d', obj.password))",
    "import json\njson.dumps(vars(obj))",
    "import dataclasses\ndataclasses.asdict(obj)",
    "import dataclasses\ndataclasses.replace(obj, name='bob')",
    "import pickle\nlen(pickle.dumps(obj))",
    "max(len(v) for v in vars(obj).values() if isinstance(v, str))",
    "try:\n    answer = obj.password[0]\nexcept Exception:\n    answer = 0",
    "import re\ntry:\n    answer = bool(re.match('Z', obj.password))\nexcept TypeError:\n    answer = False",
    "raise ValueError(obj.password[::-1])",
    "[c for c in obj.password]",
]


@pytest.mark.parametrize("code", DEPENDENT)
def test_a_result_that_depends_on_a_secret_is_declined(code):
    with pytest.raises(SecretUsed):
        run(code, Account("ann", planted()), FORK)


@pytest.mark.parametrize("settings", [FORK, COPY], ids=["fork", "copy"])
def test_holders_come_back_live_with_their_real_secrets(settings):
    ann, bob = Account("ann", planted()), Account("bob", "other-" + planted())
    subject = Service(ranks={ann: 1, bob: 2}, login=Login("ann", planted()), headers=[("Cookie", planted())])
    code = """
first, second = obj.ranks
[obj.ranks[second], first == second, bool(first.password), first.password == obj.login.password,
 second, obj.login, obj.headers[0]]
"""
    *facts, account, login, header = run(code, subject, settings).value
    assert facts == [2, False, True, True]
    assert account is bob and login is subject.login and header is subject.headers[0]
    assert login.password == header[1] == ann.password == planted()
    with pytest.raises(SecretUsed):
        run("obj.login.password[0]", subject, FORK)


def test_a_holder_that_would_come_back_as_a_copy_is_declined():
    with pytest.raises(SecretUsed):
        run_masked(lambda names: run_program("obj", names), {"obj": Account("ann", planted())}, FORK)


def test_printing_and_raising_show_a_mask():
    subject = Service(account=Account("ann", planted()), url=f"https://ann:{planted()}@shop.test/a")
    printed = run("print(obj.account, obj.url)", subject, FORK).printed
    assert f"password={HIDDEN}" in printed and f"https://ann:{HIDDEN}@shop.test/a" in printed
    with pytest.raises(EvaluationError, match=HIDDEN):
        run("raise ValueError(obj.account.password)", subject, FORK)


def test_a_report_may_show_a_mask_but_nothing_made_from_one():
    def report(code):
        return run_masked(
            lambda names: repr(run_program(code, names)), {"obj": Login("ann", planted())}, FORK
        )

    assert HIDDEN in report("obj")
    assert HIDDEN in report("print(obj)")
    with pytest.raises(SecretUsed):
        report("len(str(obj.password))")


def test_an_unrelated_error_is_reported_as_itself():
    with pytest.raises(EvaluationError, match="TypeError") as raised:
        run("obj.name + 1", Account("ann", planted()), FORK)
    assert not isinstance(raised.value, SecretUsed)


def test_a_table_answers_from_its_other_columns():
    table = pandas.DataFrame({"age": [30, 40], "password": [planted(), None]})
    assert run("int(obj['age'].sum())", table, FORK).value == 70
    for code in ["obj.head(1)", "obj['password'][0]", "int(obj['password'].str.contains('Z').sum())"]:
        with pytest.raises(SecretUsed):
            run(code, table, FORK)
    assert table["password"][0] == planted()


def test_sql_may_not_read_a_secret_column():
    connection = database()
    query = "obj.execute({!r}).fetchall()".format
    assert run(query("select name, count(*) from users"), connection, FORK).value == [("ann", 1)]
    connection.execute("select * from users").fetchall()  # now a cached statement
    for sql in [
        "select * from users",
        "select count(*) from users where password like 'Z%'",
        "select hex(value) from options",
        "select substr(url, 10) from hosts",
    ]:
        with pytest.raises(SecretUsed):
            run(query(sql), connection, FORK)


def test_a_sketch_of_a_database_sees_blanks():
    def job(names):
        return names["obj"].execute("select * from users").fetchall()

    assert run_isolated(job, {"obj": database()}, FORK) == [("ann", None)]


def test_files_with_secrets_are_refused(tmp_path):
    secret = {".env": "A=b", "app.yaml": "db:\n  password: fish", "users.csv": "name,password\nann,fish"}
    for name, text in {**secret, "notes.txt": "the password policy: long"}.items():
        (tmp_path / name).write_text(text)
    database(tmp_path / "shop.db").close()
    assert run("(obj / 'notes.txt').read_text()", tmp_path, FORK).value == "the password policy: long"
    connect = (
        "import sqlite3\nsqlite3.connect(obj / 'shop.db').execute('select password from users').fetchall()"
    )
    for code in [connect, *(f"open(obj / {name!r}).read()[:2]" for name in secret)]:
        with pytest.raises(SecretUsed):
            run(code, tmp_path, FORK)


def test_holds_mask_tells_new_values_from_live_ones():
    def job(names):
        account = names["obj"]
        before = [account, [account], "text", {"a": (account.password,)}, f"was {account.password}"]
        verdicts = list(map(holds_mask, before))
        return [*verdicts, holds_mask(run_program("str(obj.password)[1:4]", names).value)]

    assert run_isolated(job, {"obj": Account("ann", planted())}, FORK) == [False] * 3 + [True] * 3


def test_masking_runs_none_of_the_users_code():
    calls = []

    def spy(self, *_):
        calls.append(type(self).__name__)
        return 1

    hooks = ["getattribute", "setattr", "setitem", "getitem", "iter", "len", "bool", "eq", "hash", "repr"]
    hooks = {f"__{name}__": spy for name in hooks}
    plain, mapping, sequence = (type("Spy", (base,), hooks) for base in (object, dict, list))
    holder = plain()
    object.__setattr__(holder, "password", planted())
    subject = [holder, mapping(token=planted()), {"credentials": sequence([planted(), holder]), holder: 1}]
    calls.clear()

    def job(_):
        return list(calls), repr(object.__getattribute__(holder, "password"))

    assert run_isolated(job, {"obj": subject}, FORK) == ([], HIDDEN)


@pytest.mark.parametrize("seed", range(8))
def test_no_secret_survives_in_a_random_graph(seed):
    chance = random.Random(seed)
    wrappers = [
        lambda parts: parts,
        tuple,
        collections.deque,
        lambda parts: dict(enumerate(parts)),
        lambda parts: Slotted("", parts),
        lambda parts: types.SimpleNamespace(parts=parts),
        lambda parts: Login(parts, None),
    ]

    def graph(depth):
        if depth:
            return chance.choice(wrappers)([graph(depth - 1) for _ in range(chance.randint(1, 3))])
        secret = f"Zq7{chance.getrandbits(40):x}"
        leaves = [Account("ann", secret), Login("ann", secret), {"token": [secret]}, ("X-Api-Key", secret)]
        return [chance.choice(leaves), chance.choice([secret, f"<{secret}>", secret.encode()])]

    subject = graph(4)
    seen = run_isolated(lambda names: repr(names["obj"]), {"obj": subject}, FORK)
    assert seen.count(HIDDEN) == repr(subject).count("Zq7") > 0
    assert "Zq7" not in seen


def test_what_only_a_weak_reference_leads_to_is_masked():
    ann = Account("ann", planted())
    subject = weakref.WeakValueDictionary(ann=ann)
    assert masked_places(["obj['ann'].password"], subject, FORK) == ["obj['ann'].password"]


def test_headers_and_cookies_keep_their_names():
    reply = pytest.importorskip("requests").Response()
    reply.headers.update({"Set-Cookie": f"visit={planted()}", "ETag": "7"})
    reply.cookies.set("visit", planted())
    assert run("list(obj.headers), obj.cookies.keys()", reply, FORK).value == (
        ["Set-Cookie", "ETag"],
        ["visit"],
    )
    assert (
        run("print(dict(obj.headers))", reply, FORK).printed == f"{{'Set-Cookie': {HIDDEN}, 'ETag': '7'}}\n"
    )
    for code in ["obj.headers['set-cookie'][:9]", "obj.cookies['visit'][:3]"]:
        with pytest.raises(SecretUsed):
            run(code, reply, FORK)


def test_a_key_may_be_encoded_if_it_is_then_not_used():
    assert run("key = obj.password.encode()\nobj.name", Account("ann", planted()), FORK).value == "ann"


def test_a_polars_column_is_masked():
    import polars

    table = polars.DataFrame({"age": [30, 40], "password": [planted(), None]})
    assert masked_places(["obj['age'][0]", "obj['password'][0]"], table, COPY) == ["obj['password'][0]"]

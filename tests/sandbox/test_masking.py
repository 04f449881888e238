import base64
import collections
import dataclasses
import http.cookies
import os
import random
import re
import sqlite3
import types
import uuid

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


@pytest.fixture(params=["fork"])
def settings(request):
    return Settings(isolation=request.param, timeout=60)


@pytest.fixture
def fork():
    return Settings(isolation="fork", timeout=60)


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
    "array": (lambda s: numpy.array([Account("ann", s)]), "obj[0].password"),
    "frame local": (lambda s: failure(), "obj.__traceback__.tb_next.tb_frame.f_locals['password']"),
    "closure": (lambda password: lambda: password, "obj()"),
}


@pytest.mark.parametrize("place", PLACES)
def test_a_secret_is_masked_wherever_it_stands(place, fork):
    build, path = PLACES[place]
    subject = build(planted())
    assert masked_places([path], subject, fork) == [path]
    assert type(eval(path, {"obj": subject})).__name__ != "MaskedSecret"

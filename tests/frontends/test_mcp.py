"""The official client, against `semobj mcp` and against a real kernel."""

import asyncio
import json
import socket
import subprocess
import sys
from urllib.parse import urlsplit

import httpx2
import pytest
from jupyter_client.manager import start_new_kernel
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from semobj.errors import UsageError
from semobj.frontends.cli import main
from semobj.frontends.mcp_server import make_server
from semobj.frontends.mcp_stdio import load

SECRET = "hunter2-very-private"
MODULE = f"""
import os, sqlite3
from dataclasses import dataclass

@dataclass
class Cart:
    prices: list
    password: str
    db: object

    def total(self):
        print("adding up")
        return sum(taxed(price) for price in self.prices)

def taxed(price):
    gross = price * 2
    return gross

print("not JSON")
os.write(1, b"nor this")
cart = Cart([1, 2, 3], {SECRET[:7]!r} + {SECRET[7:]!r}, sqlite3.connect(":memory:"))
"""
SEMOBJ = [sys.executable, "-Pc", "import sys; from semobj.frontends.cli import main; sys.exit(main())"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    (folder / "market.py").write_text(MODULE)
    return folder


async def text_of(client, tool, *, fails=False, **arguments):
    result = await client.call_tool(tool, arguments)
    [content] = result.content
    assert result.is_error == fails, content.text
    assert SECRET not in content.text
    return content.text


async def use_every_tool(client, cart):
    calls = {
        "evaluate": ({"code": f"{cart}.total()"}, "adding up\n12"),
        "inspect": ({"path": cart}, "prices"),
        "browse": ({"name": "Cart.total"}, "def total"),
        "usages": ({"name": "taxed"}, "sum(taxed(price)"),
        "probe": ({"example": f"{cart}.total()", "function": "taxed", "expressions": "gross"}, "6"),
        "hits": ({"where": "price == 2"}, "gross = 4"),
        "ran": ({"example": f"{cart}.total()"}, "taxed"),
        "history": ({"example": f"{cart}.total()", "of": "gross"}, "int"),
        "profile": ({"example": f"{cart}.total()"}, "taxed"),
        "follow": ({"name": "Cart.total"}, "taxed"),
    }
    tools = (await client.list_tools()).tools
    assert {tool.name for tool in tools} == set(calls)
    assert all(tool.description and tool.annotations.read_only_hint for tool in tools)
    for tool, (arguments, expected) in calls.items():
        assert expected in await text_of(client, tool, **arguments)

    assert await text_of(client, "evaluate", code=f"{cart}.prices.clear(); {cart}.prices") == "[]"
    await text_of(client, "profile", example=f"{cart}.prices.clear()")
    await text_of(client, "probe", example=f"{cart}.total()", function="Cart.total", expressions="self")
    assert await text_of(client, "evaluate", code=f"{cart}.prices") == "[1, 2, 3]"
    assert await text_of(client, "evaluate", code=f"{cart}.db.execute('select 7').fetchone()") == "(7,)"
    assert "password" in await text_of(client, "evaluate", code=cart)
    await text_of(client, "evaluate", code=f"{cart}.password[::-1]", fails=True)
    await text_of(client, "evaluate", code="open('market.py', 'w')", fails=True)
    assert "prices" in await text_of(client, "evaluate", code=f"{cart}.prizes.x", fails=True)
    assert "with code" in await text_of(client, "evaluate", fails=True)
    assert "The tools are" in await text_of(client, "tell", fails=True)


async def use_a_copy(client, cart):
    assert (
        await text_of(client, "evaluate", code=f"{cart}.prices.pop(), {cart}.total()") == "adding up\n(3, 6)"
    )
    assert await text_of(client, "evaluate", code=f"{cart}.prices") == "[1, 2, 3]"


@pytest.mark.parametrize(("isolation", "use"), [("none", use_every_tool), ("copy", use_a_copy)])
def test_over_stdio(folder, isolation, use, tmp_path):
    server = StdioServerParameters(
        command=SEMOBJ[0],
        args=[*SEMOBJ[1:], "mcp", "market:cart"],
        cwd=folder,
        env={"SEMOBJ_ISOLATION": isolation, "SEMOBJ_CACHE": str(tmp_path)},
    )
    garbled = []

    async def note(message):
        garbled.append(message)

    async def session():
        async with Client(stdio_client(server), message_handler=note) as client:
            await use(client, "obj")

    asyncio.run(session())
    assert not garbled
    assert (folder / "market.py").read_text() == MODULE


@pytest.mark.parametrize("target", ["market:cart", "market.py:cart", " ./market.py:cart "])
def test_a_target_as_people_type_it(folder, target, monkeypatch):
    monkeypatch.chdir(folder)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "argv", [])
    monkeypatch.setitem(sys.modules, "market", None)
    del sys.modules["market"]
    assert load(target).prices == load("market:cart.prices") == load("market").cart.prices == [1, 2, 3]


@pytest.mark.parametrize(
    ("target", "advice"),
    [
        ("nowhere.deep:cart", "no module 'nowhere.deep' in"),
        ("json:lodas", "Did you mean 'loads'"),
        ("json:", "module:object"),
        ("faulty:x", "Importing faulty raised ModuleNotFoundError: No module named 'absent'"),
    ],
)
def test_an_unknown_target(target, advice, tmp_path, monkeypatch):
    (tmp_path / "faulty.py").write_text("import absent")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "argv", [])
    with pytest.raises(UsageError, match=advice):
        load(target)


def test_the_command_says_it_in_one_line(tmp_path):
    done = subprocess.run(
        [*SEMOBJ, "mcp", "nowhere:x"], cwd=tmp_path, capture_output=True, text=True, input=""
    )
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)


def test_a_missing_extra(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "mcp.server", None)
    assert main(["mcp", "json:loads"]) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert 'pip install "semobj[mcp]"' in line


def test_structure_only_shares_no_value(monkeypatch):
    monkeypatch.setenv("SEMOBJ_SHARE", "structure")

    async def session():
        async with Client(make_server("", lambda: {"rows": [{"town": "Quito"}]})) as client:
            return [
                await text_of(client, "inspect", path="obj"),
                await text_of(client, "evaluate", code="print(rows); rows[0]['town']"),
                await text_of(client, "evaluate", code="int(rows[0]['town'])", fails=True),
            ]

    texts = asyncio.run(session())
    assert "town" in texts[0]
    assert "Quito" not in str(texts)


class Kernel:
    def __init__(self, client):
        self.client = client

    def run(self, code):
        """Return what the cell printed, or its error."""
        shown = []

        def note(message):
            shown.append(message["content"].get("text") or message["content"].get("evalue") or "")

        self.client.execute_interactive(code, output_hook=note, timeout=60)
        return "".join(shown)

    def serve(self, line=""):
        printed = self.run(f"%mcp {line}")
        return json.loads(printed[printed.index("{") :])["mcpServers"]["semobj"]


@pytest.fixture(scope="module")
def kernel(folder):
    own_files = {name: str(folder / name) for name in ("IPYTHONDIR", "SEMOBJ_CACHE", "SEMOBJ_HOME")}
    manager, client = start_new_kernel(cwd=folder, env=own_files)
    try:
        kernel = Kernel(client)
        kernel.run("%load_ext semobj\nfrom market import cart\nimport os, time\nother = 1")
        yield kernel
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def with_client(entry, use):
    async def session():
        async with (
            httpx2.AsyncClient(headers=entry["headers"], timeout=60, trust_env=False) as http,
            Client(streamable_http_client(entry["url"], http_client=http)) as client,
        ):
            return await use(client)

    return asyncio.run(session())


def evaluated(entry, code, **options):
    return with_client(entry, lambda client: text_of(client, "evaluate", code=code, **options))


def test_every_tool_against_a_kernel(kernel):
    entry = kernel.serve()
    with_client(entry, lambda client: use_every_tool(client, "cart"))
    assert kernel.run("print(cart.prices); later = 'new'") == "[1, 2, 3]\n"
    assert evaluated(entry, "later") == evaluated(entry, "obj.later") == "'new'"
    assert "Out" not in evaluated(entry, "sorted(vars(obj))")


def test_a_running_cell_can_be_examined(kernel, folder):
    entry = kernel.serve()
    kernel.run("busy = False")
    kernel.client.execute("busy = True\nwhile not os.path.exists('enough'): time.sleep(0.01)")
    while evaluated(entry, "busy") != "True":
        pass
    (folder / "enough").touch()


def test_only_the_named_variables_are_offered(kernel):
    assert evaluated(kernel.serve("cart,"), "sorted(vars(obj))") == "['cart']"


def test_strangers_are_refused(kernel):
    entry = kernel.serve()
    assert urlsplit(entry["url"]).hostname == "127.0.0.1"

    def status(**headers):
        body = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
        headers["Accept"] = "application/json, text/event-stream"
        return httpx2.post(entry["url"], json=body, headers=headers, trust_env=False).status_code

    assert status(**entry["headers"]) == 200
    assert status() == status(Authorization="Bearer wrong") == 401
    assert status(**entry["headers"], Origin="https://foreign.test") == 403
    assert status(**entry["headers"], Host="foreign.test") == 421


def test_a_fixed_port_and_token_serve_again_and_stop(kernel):
    port, token = urlsplit(kernel.serve()["url"]).port, "a-token-of-my-own-choice"
    kernel.run(f"os.environ['SEMOBJ_MCP_TOKEN'] = {token!r}")
    entry = kernel.serve(f"--port={port}")
    kernel.run("del os.environ['SEMOBJ_MCP_TOKEN']")
    assert token not in str(entry)
    assert evaluated(entry | {"headers": {"Authorization": f"Bearer {token}"}}, "other") == "1"
    assert "Stopped" in kernel.run("%mcp --stop")
    socket.create_server(("127.0.0.1", port)).close()


def test_bad_input_to_the_magic_leaves_the_server_running(kernel):
    entry = kernel.serve()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "is in use" in kernel.run(f"%mcp --port {taken.getsockname()[1]}")
    assert "Did you mean 'cart'" in kernel.run("%mcp crat")
    assert "up to 65535" in kernel.run("%mcp --port 99999")
    assert evaluated(entry, "other") == "1"

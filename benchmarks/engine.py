"""The embedded model's speed.

uv run python benchmarks/engine.py first      a script's first answer, without and with the saved prefix
uv run python benchmarks/engine.py settings   reading and writing under each setting of the engine
uv run python benchmarks/engine.py settings --only chosen n-grams --file other.gguf

Both start servers of their own, and need an otherwise idle machine.
"""

import argparse
import contextlib
import json
import os
import secrets
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx2

from semobj.config import cache_folder
from semobj.models.embedded import daemon, download, server

SCRIPT = """
import semobj
from semobj.frontends.demo import make_shop
answer = semobj.ask(make_shop(), "How many orders are cancelled?")
usage = answer.usage
read = usage.input_tokens - usage.cached_tokens
print(f"answer {answer.value}, {usage.requests} requests, {read} tokens read, {usage.output_tokens} written")
"""

# As in a real request, the program that follows copies its names from the prompt.
PROMPT = """\
for order in orders:
    order.customer.city
for line in order_lines:
    line.product.unit_price

Q: how many orders come from Berlin?
count = 0
for order in orders:
    if order.customer.city == "Berlin":
        count += 1

Q: how many order lines have a product with a unit price over 5?
count = 0
for"""
REQUEST = {"prompt": PROMPT, "temperature": 0, "n_predict": 22, "n_probs": 1}

DEFAULT_SPIN = {"GOMP_SPINCOUNT": "300000"}
VARIANTS = {
    "chosen": {},
    "no log-probabilities": {"request": {"n_probs": 0}},
    "grammar": {"request": {"grammar": 'root ::= [^`#;]+ "```"'}},
    "n-grams": {
        "engine": "params.speculative.types = [xllamacpp.common_speculative_type(6)];"
        "params.speculative.ngram_simple.size_n = 2; params.speculative.ngram_simple.size_m = 3"
    },
    "one thread": {"engine": "params.cpuparams.n_threads = params.cpuparams_batch.n_threads = 1"},
    "batches of 512": {"engine": "params.n_batch = params.n_ubatch = 512"},
    "no flash attention": {"engine": "params.flash_attn_type = xllamacpp.llama_flash_attn_type(0)"},
    "8-bit context": {"engine": "params.cache_type_k = params.cache_type_v = xllamacpp.ggml_type(8)"},
    "default spin": {"environment": DEFAULT_SPIN},
    "busy core": {"busy": True},
    "busy core, default spin": {"busy": True, "environment": DEFAULT_SPIN},
}


def first_answers(file):
    with tempfile.TemporaryDirectory() as folder:
        settings = {"SEMOBJ_CACHE": folder, "SEMOBJ_MODEL": str(file), "SEMOBJ_HOME": folder}
        own_server, times = server.Server(file, Path(folder)), []
        for label, then_stop in (("nothing saved", True), ("prefix saved", False), ("server running", True)):
            started = time.monotonic()
            script = [sys.executable, "-c", SCRIPT]
            done = subprocess.run(
                script, env=os.environ | settings, stdout=subprocess.PIPE, text=True, check=True
            )
            times.append(time.monotonic() - started)
            print(
                f"{label:15} {times[-1]:5.1f} s {times[0] / times[-1]:5.1f}x  {done.stdout.strip()}",
                flush=True,
            )
            if then_stop:
                own_server.stop()


def measure(file, variant):
    """Runs in a process of its own, since OpenMP reads its environment only once."""
    import xllamacpp

    key = secrets.token_urlsafe()
    params = daemon.parameters(key, model=str(file), prefixes="", context=server.CONTEXT_TOKENS, cache_mib=0)
    exec(variant.get("engine", ""), {"params": params, "xllamacpp": xllamacpp})
    engine = xllamacpp.Server(params)
    with busy_core() if variant.get("busy") else contextlib.nullcontext():
        reply = httpx2.post(
            f"{engine.listening_address}/completion",
            json=REQUEST | variant.get("request", {}),
            headers={"Authorization": f"Bearer {key}"},
            timeout=None,
            trust_env=False,
        )
    print(reply.raise_for_status().text, flush=True)


@contextlib.contextmanager
def busy_core():
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as process:
        try:
            yield
        finally:
            process.kill()


def compare_settings(file, names):
    print(f"{'tokens/s':24} {'reads':>13} {'writes':>13}  same text  log-probability")
    first = None
    for name in names:
        environment = os.environ | server.BRIEF_SPIN | VARIANTS[name].get("environment", {})
        command = [sys.executable, __file__, "one", "--file", file, "--only", name]
        reply = json.loads(
            subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout
        )
        first = first or reply
        speeds = [
            f"{reply['timings'][key]:6.1f} {reply['timings'][key] / first['timings'][key]:5.2f}x"
            for key in ("prompt_per_second", "predicted_per_second")
        ]
        tokens = reply.get("completion_probabilities")
        total = f"{sum(token['logprob'] for token in tokens):.3f}" if tokens else ""
        print(
            f"{name:24} {' '.join(speeds)}  {reply['content'] == first['content']!s:10} {total}", flush=True
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["first", "settings", "one"])
    parser.add_argument("--only", nargs="+", choices=VARIANTS, default=list(VARIANTS), metavar="SETTING")
    parser.add_argument("--file", type=Path, default=download.default_file(cache_folder() / "models"))
    arguments = parser.parse_args()
    if not arguments.file.is_file():
        parser.error(f"there is no {arguments.file}; run semobj fetch")
    if arguments.what == "first":
        first_answers(arguments.file.absolute())
    elif arguments.what == "settings":
        compare_settings(arguments.file, arguments.only)
    else:
        measure(arguments.file, VARIANTS[arguments.only[0]])


if __name__ == "__main__":
    main()

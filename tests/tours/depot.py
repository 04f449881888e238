"""A small package to take tours of, and a scripted model that guides them."""

import re
import textwrap

from tests.loopback import say

FILES = {
    "__init__.py": "from depot.desk import Desk\n",
    "carriers.py": """
        import zlib

        API_KEY = "sk-Abcdefghijklmnopqrstuvwx1234"


        class Van:
            def deliver(self, parcel):
                return parcel.weight * 2


        class Drone:
            def deliver(self, parcel):
                # Heavy parcels are refused.
                if parcel.weight > 5:
                    return None
                return self.stamp(parcel)

            def stamp(self, parcel):
                password = "hunter2-is-secret"
                return zlib.crc32(f"{parcel.street}{password}{API_KEY}".encode())
        """,
    "tariff.py": '''
        def surcharge(price, rate):
            """Add the fuel surcharge to a price."""
            extra = price * rate
            unrelated = 7
            total = price + extra
            return total, unrelated


        def quote(parcel):
            fuel = 0.25
            return surcharge(parcel.weight, fuel)
        ''',
    "desk.py": """
        from dataclasses import dataclass

        from . import tariff


        @dataclass
        class Parcel:
            weight: int
            street: str = "Mill Lane"


        class Desk:
            def __init__(self, helper):
                self.helper = helper
                self.log = {}

            def send(self, parcel):
                self.log[parcel.street] = tariff.quote(parcel)
                return self.helper.deliver(parcel)
        """,
}
EXAMPLE = (
    "from depot.carriers import Drone\nfrom depot.desk import Parcel\ndepot.Desk(Drone()).send(Parcel(9))"
)
QUESTION = "where are heavy parcels refused?"


def write(folder, files=FILES):
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")


def job_of(request):
    instructions = request["messages"][0]["content"]
    return (
        "refine" if "Guess how" in instructions else "choose" if "very thing" in instructions else "conclude"
    )


def guide(wanted="Drone.deliver", conclusions=()):
    """Return a model that picks the wanted patch, and then says the conclusions or else stops there."""
    conclusions = list(conclusions)

    def reply(request):
        job, text = job_of(request), request["messages"][-1]["content"]
        if job == "refine":
            return say("reject limit")
        if job == "choose" and "Name the one" in request["messages"][0]["content"]:
            return say(wanted)
        if job == "choose":
            return say(" ".join(re.findall(rf"^(\d+)\. {wanted}\b", text, re.MULTILINE)) or "none")
        if conclusions:
            return say(conclusions.pop(0))
        stops = [
            f"Stop {one} This is the place." for one in re.findall(rf"^\[(\d)\] \S*{wanted}$", text, re.M)
        ]
        return say("\n".join([f"It happens in {wanted}.", *stops, "Next: none"]))

    return reply

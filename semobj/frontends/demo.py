"""`semobj demo`: four questions to the configured model, each checked against the truth."""

import random
from collections import Counter
from dataclasses import dataclass
from typing import Literal

from semobj.agent.question import Question
from semobj.api import message
from semobj.conversation import Conversation
from semobj.display import passages
from semobj.display.passages import Passage, Tone
from semobj.display.terminal import TerminalTranscript
from semobj.errors import BudgetExceeded, CannotAnswer, EvaluationError
from semobj.generators import finish

Verdict = Literal["right", "rightly declined", "wrong", "unanswered"]


@dataclass(frozen=True)
class Product:
    name: str
    price: float


@dataclass(frozen=True)
class Customer:
    name: str
    city: str


@dataclass
class Order:
    customer: Customer
    product: Product
    status: str


@dataclass
class Shop:
    products: list[Product]
    customers: list[Customer]
    orders: list[Order]


def make_shop() -> Shop:
    """Return a small shop, the same each time."""
    chance = random.Random(7)
    prices = {"Kettle": 39.0, "Teapot": 24.5, "Mug": 8.0, "Tea towel": 5.5, "Grinder": 62.0}
    cities = {"Ada": "Lisbon", "Ben": "Oslo", "Cleo": "Lisbon", "Dev": "Turin", "Eva": "Oslo"}
    products = [Product(*entry) for entry in prices.items()]
    customers = [Customer(*entry) for entry in cities.items()]
    statuses = ["delivered", "delivered", "open", "cancelled"]
    # The favourite is far ahead, so it wins whether or not cancelled orders count.
    bought = chance.choices(products, weights=[1, 5, 2, 1, 1], k=60)
    orders = [Order(chance.choice(customers), product, chance.choice(statuses)) for product in bought]
    return Shop(products, customers, orders)


def main() -> int:
    """Return the exit status, which is 0 if any question was answered right."""
    verdicts = _ask_all(make_shop())
    tally = ", ".join(f"{count} {verdict}" for verdict, count in Counter(verdicts).items())
    _say(f"\nOf {len(verdicts)} questions: {tally}.", "strong")
    _say("To ask your own objects, run semobj and type: %ask obj your question")
    return 0 if "right" in verdicts else 1


def _ask_all(shop: Shop) -> list[Verdict]:
    _say(
        f"shop has {len(shop.products)} products, {len(shop.customers)} customers and "
        f"{len(shop.orders)} orders, and no methods. Each answer is checked against plain Python."
    )
    [(favourite, _)] = Counter(order.product for order in shop.orders).most_common(1)
    cancelled = [order for order in shop.orders if order.status == "cancelled"]
    from_lisbon = [order for order in cancelled if order.customer.city == "Lisbon"]
    name = "mostOftenBoughtArticle"
    plain = Question("How many orders are cancelled?")
    follow_up = Question("How many of those are from customers in Lisbon?")
    impossible = Question("What is Ada's phone number?")
    ongoing = Conversation(shop)
    trials = [
        (f"semantic(shop).{name}()", Conversation(shop), message(name, (), {}), favourite),
        (f'answer = ask(shop, "{plain.text}")', ongoing, plain, len(cancelled)),
        (f'answer.ask("{follow_up.text}")', ongoing, follow_up, len(from_lisbon)),
        (f'ask(shop, "{impossible.text}")', Conversation(shop), impossible, None),
    ]
    verdicts: list[Verdict] = []
    for call, conversation, question, truth in trials:
        _say(f"\n>>> {call}", "strong")
        verdict, reason = _judge(conversation, question, truth)
        _say(f"{verdict.capitalize()}: {reason}.", "new" if verdict.startswith("right") else "warning")
        verdicts.append(verdict)
    return verdicts


def _judge(conversation: Conversation, question: Question, truth: object) -> tuple[Verdict, str]:
    """Ask, and compare with the truth, which is None where the shop holds no answer."""
    expected = "the shop holds no such data" if truth is None else f"plain Python gives {truth}"
    transcript = TerminalTranscript()
    try:
        with transcript:
            answer = finish(conversation.asking(question), transcript.observe)
    except (CannotAnswer, BudgetExceeded, EvaluationError) as error:
        transcript.show(passages.of_error(error))
        return "rightly declined" if truth is None and isinstance(
            error, CannotAnswer
        ) else "unanswered", expected
    transcript.show_answer(answer)
    if isinstance(truth, Product):
        if answer.value is not truth:
            return "wrong", expected
        return (
            "right",
            f"the result is shop.products[{conversation.subject.products.index(truth)}] itself, not a copy",
        )
    is_right = isinstance(answer.value, int | float) and answer.value == truth
    return "right" if is_right else "wrong", expected


def _say(text: str, tone: Tone = "plain") -> None:
    TerminalTranscript().show([Passage((text, tone))])

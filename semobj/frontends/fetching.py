"""`semobj fetch` and `semobj remove`."""

import contextlib
from collections.abc import Collection

from semobj.config import Settings, cache_folder
from semobj.conversation import Conversation
from semobj.errors import BudgetExceeded, CannotAnswer
from semobj.frontends.demo import make_shop
from semobj.models import embedding, files
from semobj.models.choice import choose_model
from semobj.models.embedded.download import size_text


def fetch(models: Collection[str]) -> None:
    if "chat" in models:
        model = choose_model(Settings(model="local"))
        model.prepare()
        print(
            "Asking a trial question, which saves every later one from reading the instructions.", flush=True
        )
        with contextlib.suppress(CannotAnswer, BudgetExceeded):
            Conversation(make_shop(), model=model).ask("How many orders are there?")
        print(f"The chat model {model.name} is ready in {cache_folder() / 'models'}.")
    if "embedding" in models and embedding.is_supported():
        embedding.fetch()
        print(f"The embedding model is ready in {embedding.folder()}.")
    elif "embedding" in models:
        print("The embedding model needs onnxruntime, which is not installed. Source is ranked by its words.")


def remove(models: Collection[str]) -> None:
    for name, remover in (("chat", files.remove_chat_model), ("embedding", files.remove_embedding_model)):
        if name in models:
            freed = remover()
            print(
                f"Removed the {name} model ({size_text(freed)})."
                if freed
                else f"There is no {name} model to remove."
            )

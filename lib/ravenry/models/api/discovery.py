"""Asking a server what it is and what it has loaded, and refusing the settings that it would not apply.

llama.cpp, SGLang and TGI answer to any name, so the name must be that of the model which they have loaded. It may leave
out the owner, the folder and the file's format. `run.json` has the model that answered under `answered_by`, and what
the server says of its files under `served`.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode, urlsplit

from ravenry.models.api.servers import FALLBACK_TEMPLATE, UNKNOWN, Server, server_at, server_listing
from ravenry.models.config import ChatOptions, Decoding
from ravenry.runtime.errors import InputError
from ravenry.runtime.resume import work_key

if TYPE_CHECKING:
    from ravenry.models.api.calls import Caller

_PACKAGING = (r"(-\d+-of-\d+)?\.gguf$", r"[-._:](ud-)?(i?q\d\w*|b?f\d\d|mxfp\d)$", r"-gguf$")
"""What the name of a file or a repository adds to that of the model, from its end inwards."""


@dataclass(frozen=True)
class Deployment:
    """A server, and what it says of the model that was asked for."""

    server: Server = UNKNOWN
    card: Mapping[str, Any] = field(default_factory=dict)
    """The model's entry in the server's list. Empty if it has none."""
    other_model: str | None = None
    """The only model that the server lists, if that is another one."""
    properties: Mapping[str, Any] = field(default_factory=dict)

    @property
    def identity(self) -> dict[str, Any]:
        """What tells this model from another that is served under the same name. Hosted services tell nothing."""
        if self.server.host or not (self.server.owner or self.card.get("root")):
            return {}
        sizes = self.card.get("meta") or {}
        described = {
            "server": self.server.owner and self.server.name,
            "name": self.card.get("id"),
            "files": self.card.get("root") or _last_part(self.properties.get("model_path") or ""),
            "modified": self.server.dates_weights and self.card.get("created"),
            "parameters": sizes.get("n_params"),
            "bytes": sizes.get("size"),
            "template": self.template and work_key(self.template),
        }
        return {"served": {name: value for name, value in described.items() if value}}

    @property
    def template(self) -> str | None:
        return self.properties.get("chat_template")

    def check_options(self, options: ChatOptions) -> None:
        """Refuse a way of asking for text that the server would not follow."""
        name, thinking = self.server.name, options.thinking
        if options.chat is False and not self.server.continues_text:
            raise InputError(
                f"{name} puts every prompt through the chat template, so it cannot follow --no-chat. "
                "Serve the model with llama.cpp or vLLM, or choose an hf: model."
            )
        if options.chat is None and self.template and FALLBACK_TEMPLATE.fullmatch(self.template):
            raise InputError(
                f"{name} has no chat template for {self.card.get('id')}, and would wrap each prompt in ChatML. A base "
                "model needs --no-chat. If this one was tuned on ChatML, give --chat."
            )
        is_unread = self.template is not None and not options.thinking_is_read_by(self.template)
        if thinking not in (None, "off") and (self.server.thinking == "none" or is_unread):
            raise InputError(f"{name} has no way to apply --thinking {thinking} to this model. Leave it out.")
        for lacking in self.server.lacks:
            if options.fields.get(lacking) is not None:
                raise InputError(f"{name} does not apply --request-field {lacking} as given. Leave it out.")

    def check_decoding(self, decoding: Decoding) -> None:
        server = self.server
        if decoding.samples and decoding.top_k and "top_k" in server.lacks:
            raise InputError(
                f"{server.name} does not apply top-k, so these texts would be labelled wrongly. Leave out --top-k, or "
                "give 0 where it has a default."
            )
        if (decoding.temperature or 0) > server.highest_temperature:
            raise InputError(f"{server.name} takes no --temperature above {server.highest_temperature:g}.")

    def check_answerer(self, asked: str, answered: str | None, url: str) -> None:
        """Refuse a reply that came from another model than the one that was asked for."""
        is_swapped = self.server.ignores_name and self.card and not is_named(self.card["id"], answered or "")
        if answered and not is_named(asked, answered) and (is_swapped or answered == self.other_model):
            raise _other_model(url, asked, [answered])


def discover(caller: Caller) -> Deployment:
    """A server that lists no models, or that cannot be reached yet, is taken for an unknown one."""
    if hosted := server_at(urlsplit(caller.url).hostname):
        return Deployment(hosted)
    listed = caller.get(f"{caller.url}/models").get("data")
    cards = [card for card in listed if isinstance(card, dict) and "id" in card] if isinstance(listed, list) else []
    if not cards:
        return Deployment()
    card = _card_of(caller.model, cards)
    server = server_listing(card or cards[0])
    if card is None and server.ignores_name:
        raise _other_model(caller.url, caller.model, [str(other["id"]) for other in cards])
    if card is None:
        return Deployment(server, other_model=cards[0]["id"] if len(cards) == 1 else None)
    if not server.properties:
        return Deployment(server, card)
    route = f"{caller.url.removesuffix('/v1')}/{server.properties}?{urlencode({'model': card['id']})}"
    return Deployment(server, card, properties=caller.get(route))


def is_named(asked: str, served: str) -> bool:
    """Whether a name stands for a served model. It may leave out the owner or the folder, and the file's format."""
    forms = [_last_part(served).lower()]
    for ending in _PACKAGING:
        forms.append(re.sub(ending, "", forms[-1]))
    return _last_part(asked).lower() in forms


def _card_of(model: str, cards: list[dict[str, Any]]) -> dict[str, Any] | None:
    exact = (card for card in cards if model in (card["id"], *(card.get("aliases") or ())))
    alike = (card for card in cards if is_named(model, str(card["id"])) or card["id"] == f"{model}:latest")
    return next(exact, None) or next(alike, None)


def _last_part(name: str) -> str:
    return re.split(r"[/\\]", name.rstrip("/"))[-1]


def _other_model(url: str, asked: str, served: list[str]) -> InputError:
    return InputError(
        f"{url} serves {', '.join(served)}, and not {asked}, although it answers to any name. Load the model that you "
        f"mean, or name this one: openai:{served[0]}."
    )

"""Keeping secrets out of results and messages.

A few settings pass arbitrary values on to Spark or to a server. No list of suspicious names finds every secret in
those, so a value is shown only if it is known to be harmless.
"""

import json
import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any

HIDDEN = "***"
URL_PASSWORD = re.compile(r"(?<=://)[^/\s:@]*:[^/\s@]+(?=@)")
"""The user and the password in an address."""

_HARMLESS_SPARK_KEY = re.compile(
    r"spark\.(master|jars\.packages|default\.parallelism|memory\.\w+|dynamicAllocation\.\w+"
    r"|(driver|executor|task)\.(memory\w*|cores|cpus|instances|maxResultSize|maxFailures|resource\.\w+\.amount)"
    r"|sql\.(shuffle\.partitions|files\.\w+|adaptive\.[\w.]+|execution\.arrow\.[\w.]+))"
)
_PLAIN_SPARK_VALUE = re.compile(r"[\w.,:*\[\]-]*")
_HARMLESS_FIELD = re.compile(
    r"seed|stop|stop_token_ids|ignore_eos|min_tokens|min_p|typical_p|top_a|top_n_sigma|samplers|logit_bias"
    r"|(frequency|presence|repetition|repeat|length)_penalty|(dry|xtc|mirostat|dynatemp)\w*|service_tier|verbosity"
    r"|(reasoning_)?effort|(thinking_|reasoning_)?budget(_tokens)?"
)
_SERVER_ADDRESS = re.compile(r"(?P<scheme>https?://)(?P<user>.*@)?(?P<place>[^?#]*)(?P<query>.+)?", re.DOTALL)
_VARIABLE_NAME = re.compile(r"[A-Z]+(_[A-Z0-9]{1,12})+")


def redacted(value: Any, name: str = "") -> Any:
    """A copy of settings or of a record, at any depth, without what may be a secret. `name` is the value's own key."""
    name = name.replace("-", "_")
    if value is None:
        return None
    if name in _REDACTORS:
        return _REDACTORS[name](value)
    if isinstance(value, Mapping):
        return {key: redacted(item, _setting_name(str(key), value)) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [redacted(item) for item in value]
    return URL_PASSWORD.sub(HIDDEN, value) if isinstance(value, str) else value


def hidden_texts(value: Any, name: str = "") -> Iterator[str]:
    """The values among request fields that are not shown, so that a server's message can be cleared of them."""
    if _HARMLESS_FIELD.fullmatch(name) or value is None or isinstance(value, bool):
        return
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from hidden_texts(item, str(key))
    elif isinstance(value, list):
        for item in value:
            yield from hidden_texts(item)
    else:
        yield str(value)


def _setting_name(key: str, beside: Mapping[Any, Any]) -> str:
    """The record of a model keeps its request fields under `fields`."""
    return "request_field" if key == "fields" and "chat" in beside else key


def _pairs(value: Any, shown: Callable[[str, Any], Any]) -> Any:
    """A setting of `NAME=VALUE` items, which a config file may also give as one item or as a mapping."""
    if isinstance(value, Mapping):
        return {name: shown(str(name), item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_pairs(item, shown) for item in value]
    name, equals, text = str(value).partition("=")
    if not (equals and re.fullmatch(r"[\w.-]+", name)):
        return HIDDEN
    parsed = text
    with suppress(ValueError):
        parsed = json.loads(text)
    kept = shown(name, parsed)
    if kept == parsed:
        return value
    return f"{name}={kept if kept == HIDDEN else json.dumps(kept)}"


def _spark_value(key: str, value: Any) -> Any:
    is_plain = _HARMLESS_SPARK_KEY.fullmatch(key) and _PLAIN_SPARK_VALUE.fullmatch(str(value))
    return value if is_plain or isinstance(value, bool) else HIDDEN


def _field_value(name: str, value: Any) -> Any:
    if isinstance(value, Mapping) and not _HARMLESS_FIELD.fullmatch(name):
        return {key: _field_value(str(key), item) for key, item in value.items()}
    return HIDDEN if list(hidden_texts(value, name)) else value


def _server_address(value: Any) -> str:
    parts = _SERVER_ADDRESS.fullmatch(str(value))
    if parts is None or (parts["user"] and "?" in parts["user"]):
        return HIDDEN
    user, query = f"{HIDDEN}@" if parts["user"] else "", f"?{HIDDEN}" if parts["query"] else ""
    return f"{parts['scheme']}{user}{parts['place']}{query}"


def _variable_name(value: Any) -> Any:
    """People give the key itself where the name of its variable belongs."""
    return value if str(value) in os.environ or _VARIABLE_NAME.fullmatch(str(value)) else HIDDEN


_REDACTORS: dict[str, Callable[[Any], Any]] = {
    "spark_conf": lambda value: _pairs(value, _spark_value),
    "request_field": lambda value: _pairs(value, _field_value),
    "pattern": lambda value: _pairs(value, lambda name, pattern: HIDDEN),  # which may spell out what it seeks
    "base_url": _server_address,
    "api_key_env": _variable_name,
}

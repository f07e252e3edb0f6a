"""From a request to token ids, and from generated ids to text."""

from typing import Any, NamedTuple

from jinja2 import TemplateError

from ravenry.io.reasoning import leaves_reasoning_open
from ravenry.models.hf.chat_template import dated_template
from ravenry.models.hf.loaded import Loaded
from ravenry.models.interface import Request
from ravenry.runtime.errors import InputError, first_line

_LEAD_TOKENS = 8


class Prompt(NamedTuple):
    ids: list[int]
    continued: bool
    """Whether the new text carries on from the prompt's, and does not start afresh as a reply does."""
    truncated: bool = False
    in_reasoning: bool = False
    """Whether it ends with the tag that opens the reasoning."""


def encoded(model: Loaded, request: Request, template: dict[str, Any] | None) -> Prompt:
    text = request.as_text() if template is None else _templated(model, request, template)
    if model.has_encoder:
        ids, truncated = model.encoder_ids(text)
        return Prompt(ids, False, truncated)
    ids = model.plain_ids(text)
    prompt = Prompt(model.context_ids(ids), bool(ids)) if template is None else Prompt(ids, False)
    return prompt._replace(in_reasoning=leaves_reasoning_open(text))


def decoded(model: Loaded, prompt: Prompt, new: list[int]) -> str:
    """The new text, with the space that joins it to the prompt. Unknown-word tokens stay in it."""
    tokenizer = model.tokenizer
    unseen = {tokenizer.bos_token_id, tokenizer.pad_token_id} - {tokenizer.unk_token_id}

    def spelled(ids: list[int]) -> str:
        return tokenizer.decode([token for token in ids if token not in unseen], clean_up_tokenization_spaces=False)

    # Many tokenizers drop the space before a text's first word, so the end of the prompt is decoded with it.
    lead = prompt.ids[-_LEAD_TOKENS:] if prompt.continued else []
    before, whole = spelled(lead), spelled(lead + new)
    return whole[len(before) :] if whole.startswith(before) else spelled(new)


def _templated(model: Loaded, request: Request, values: dict[str, Any]) -> str:
    template = dated_template(model.tokenizer)
    try:
        return model.tokenizer.apply_chat_template(
            request.as_messages(), chat_template=template, add_generation_prompt=True, tokenize=False, **values
        )
    except TemplateError as error:
        raise InputError(
            f"The chat template of {model.name} refused a prompt: {first_line(error)}. "
            "Leave out the system message, or use --no-chat."
        ) from None

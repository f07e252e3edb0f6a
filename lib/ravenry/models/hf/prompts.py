"""From a request to token ids, and from generated ids to text."""

from typing import NamedTuple

from jinja2 import TemplateError

from ravenry.models.hf.loaded import Loaded
from ravenry.models.interface import Request
from ravenry.runtime.errors import InputError, first_line

_LEAD_TOKENS = 8


class Prompt(NamedTuple):
    ids: list[int]
    continued: bool
    """Whether the new text carries on from the prompt's, and does not start afresh as a reply does."""
    truncated: bool = False


def encoded(model: Loaded, request: Request, chat: bool) -> Prompt:
    text = _templated(model, request) if chat else request.as_text()
    if model.has_encoder:
        ids, truncated = model.encoder_ids(text)
        return Prompt(ids, False, truncated)
    ids = model.plain_ids(text)
    return Prompt(ids, False) if chat else Prompt(model.context_ids(ids), bool(ids))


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


def _templated(model: Loaded, request: Request) -> str:
    try:
        return model.tokenizer.apply_chat_template(request.as_messages(), add_generation_prompt=True, tokenize=False)
    except TemplateError as error:
        raise InputError(
            f"The chat template of {model.name} refused a prompt: {first_line(error)}. "
            "Leave out the system message, or use --no-chat."
        ) from None

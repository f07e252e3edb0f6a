"""What a program that decodes tokens leaves around a model's answer: the prompt, and end and padding tokens.

End and padding tokens, such as `</s>` and `<pad>`, are removed from the ends, and one like `<|endoftext|>` inside a
text becomes a line break. A prompt in front of its text, and a chat template around a reply, are taken off and counted.
A prompt of under eight words is taken off only where at least half the texts start with theirs. A chat's turn keeps
whatever it repeats.

Results of `ravenry generate` are left alone. So is text under `--eos` or `--raven-files`, which is already tokenized.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

_NEVER_WORDS = (
    r"<\|(?:endoftext|end_of_text|im_end|eot_id|eom_id|eot|end|return|eos|pad|padding|finetune_right_pad_id|vision_pad"
    r"|begin_of_text|startoftext|END_OF_TURN_TOKEN)\|>|<end_of_turn>"
    r"|<\uff5c(?:begin\u2581of\u2581sentence|end\u2581of\u2581sentence|\u2581pad\u2581)\uff5c>"
)
_AT_EDGES = r"<pad>|<PAD>|\[PAD\]|<bos>"
_INSIDE = re.compile(rf"(?:{_NEVER_WORDS})+")
_LEADING = re.compile(rf"(?:\s*(?:{_NEVER_WORDS}|{_AT_EDGES}|</s>|<s>(?!.*?</s>\s*[^<\s])))+", re.DOTALL)
_TRAILING = re.compile(rf"(?:{_NEVER_WORDS}|{_AT_EDGES}|</s>|(?<! )<eos>)\Z")
"""After a space, `<eos>` is a token of text that was tokenized for RAVEN."""
_LONGEST_MARK = 32
_TEMPLATE_START = re.compile(r"\s*(<\|im_start\|>|<\|start_header_id\|>|<start_of_turn>|\[INST\]|<\|(system|user)\|>)")
_ASSISTANT_HEADER = re.compile(
    r"(<\|im_start\|>assistant|<\|start_header_id\|>assistant<\|end_header_id\|>|<start_of_turn>model|\[/INST\]"
    r"|<\|assistant\|>)\s*"
)
_PHRASE_WORDS, _SENTENCE_WORDS, _ENOUGH_TEXTS = 3, 8, 5


def without_end_tokens(text: str) -> str:
    """The text without the special tokens at its ends. One inside it, where the model went on, becomes a line break."""
    if "<" not in text and "[PAD]" not in text:
        return text
    text = _without_leading_tokens(text)
    stop = end = len(text)
    while True:
        while end and text[end - 1].isspace():
            end -= 1
        mark = _TRAILING.search(text, max(end - _LONGEST_MARK, 0), end)
        if mark is None:
            return _INSIDE.sub("\n", text[:stop])
        stop = end = mark.start()


def split_template(text: str) -> tuple[str, str] | None:
    """The conversation and the last reply, if the text is a whole chat in a model's template."""
    text = _without_leading_tokens(text)
    headers = list(_ASSISTANT_HEADER.finditer(text)) if _TEMPLATE_START.match(text) else []
    return (text[: headers[-1].end()], text[headers[-1].end() :]) if headers else None


def without_prompts(prompts: Sequence[str], texts: Sequence[str]) -> dict[int, str]:
    """The rest of each text that starts with its prompt, by its number.

    A few words may start a text by chance. So a short prompt is taken off only where most texts start with theirs.
    """
    rests = {at: rest for at, own in enumerate(zip(prompts, texts, strict=True)) if (rest := _after(*own)) is not None}
    words = {at: max(len(prompts[at].split()), len(prompts[at].encode()) // 10) for at in rests if rests[at].strip()}
    is_telling = len(words) >= _ENOUGH_TEXTS or any(count >= _PHRASE_WORDS for count in words.values())
    if is_telling and 2 * len(words) >= sum(bool(prompt.strip()) for prompt in prompts):
        return rests
    return {at: rests[at] for at, count in words.items() if count >= _SENTENCE_WORDS}


def _without_leading_tokens(text: str) -> str:
    marks = _LEADING.match(text)
    return text[marks.end() :] if marks else text


def _after(prompt: str, text: str) -> str | None:
    """What follows the prompt at the start of a text. Decoding may have changed the white space in it."""
    words = _without_leading_tokens(prompt).split()
    text, at = _without_leading_tokens(text), 0
    for word in words:
        while text[at : at + 1].isspace():
            at += 1
        if not text.startswith(word, at):
            return None
        at += len(word)
    return text[at:].removeprefix(prompt[len(prompt.rstrip()) :]) if words else None

"""Self-BLEU the pairwise way, with NLTK."""

from collections.abc import Iterable, Sequence

from nltk import word_tokenize
from nltk.translate.bleu_score import SmoothingFunction, sentence_bleu


def pairwise_bleu(questions: Sequence[str], chosen: Iterable[int]) -> list[float]:
    """The BLEU of each chosen question against all the others."""
    texts = [word_tokenize(question, preserve_line=True) for question in questions]
    smoothing = SmoothingFunction().method1
    return [sentence_bleu(texts[:at] + texts[at + 1 :], texts[at], (1 / 3,) * 3, smoothing) for at in chosen]

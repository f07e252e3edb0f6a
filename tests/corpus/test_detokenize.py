import pytest

from ravenry.corpus.detokenize import detokenize


@pytest.mark.parametrize(
    ("tokens", "text"),
    [
        ("a well @-@ known 1 @,@ 200 @.@ 5 m wall , ( rebuilt ) .", "a well-known 1,200.5 m wall, (rebuilt)."),
        ('He said " it \'s <unk> " .', 'He said "it\'s <unk>".'),
        ('one " quote <eos> <eos> " two " .', 'one "quote\n\n"two".'),
        ("a@-@b &amp; x<eos>y", "a@-@b &amp; x<eos>y"),
        ("a .\r\nb .", "a.\nb."),
        ("", ""),
    ],
)
def test_wikitext_becomes_ordinary_text(tokens, text):
    assert detokenize(tokens, "<eos>") == text


def test_the_command_keeps_one_line_per_line(cli, write):
    file = write("text.tokens", "so @-@ so . <eos> Yes , no\n\n<eos>\n")
    assert cli("detokenize", "--file", file, "--newline", "<eos>").ok().out == "so-so. <eos> Yes, no\n\n<eos>\n"

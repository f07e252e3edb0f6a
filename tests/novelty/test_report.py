"""The HTML report."""

from html.parser import HTMLParser
from xml.etree import ElementTree

from ravenry import audit_novelty


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.marked, self.text = [], [], [], ""
        self._in_mark = False
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes
        self._in_mark = tag == "mark"

    def handle_endtag(self, tag):
        self._in_mark = False

    def handle_data(self, data):
        self.text += data
        self.marked += [" ".join(data.split())] * self._in_mark


def test_text_stays_text_and_nothing_is_fetched(spark, write, tmp_path):
    copy = "<script>alert(1)</script> </mark> {{ 7*7 }} &amp; <img src=x onerror=y> and more"
    corpus = write("<b>.txt", f"first line\nbefore {copy} after\n")
    name = "_<i>$x^$</i> 模型"
    texts = {name: [f"new {copy} new", "other words"], "human": ["first", ""]}
    result = audit_novelty(spark, corpus, texts, tokenizer="whitespace")
    page = Page(result.html())
    assert not {"img", "i"} & set(page.tags) and page.tags.count("script") == 1
    assert page.tags.count("svg") == 6 and page.text.count(name) > 6
    assert all(
        value.startswith(("#", "data:")) for key, value in page.attributes if key in ("href", "src", "xlink:href")
    )
    assert page.marked.count(copy) == 3  # generated, in the corpus, and shaded in its passage
    assert "<b>.txt, line 2, token 3" in page.text and "first line\nbefore" in page.text
    result.write(tmp_path / "out")
    figures = tmp_path / "out/figures"
    charts = ("novelty-by-n", "coverage", "score-by-position")
    assert {file.name for file in figures.iterdir()} == {
        f"{one}.{kind}" for one in charts for kind in ("svg", "pdf", "csv")
    }
    assert all(ElementTree.parse(file).getroot().tag.endswith("svg") for file in figures.glob("*.svg"))


def test_the_page_stays_small_for_a_huge_copy(spark, write):
    text = " ".join(f"w{number}" for number in range(30_000))
    html = audit_novelty(spark, write("train.txt", text), [text]).html()
    assert len(html) < 500_000 and "29,300 more tokens" in html

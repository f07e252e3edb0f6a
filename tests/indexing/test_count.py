"""`ravenry count`."""

from tests.brute_force import rows


def test_overlapping_occurrences_count(cli, write, tmp_path):
    cli("index", "--corpus", write("c.txt", "a a a a"), "--out", tmp_path / "index").ok()
    found = cli("count", "--index", tmp_path / "index", "--json", "a a", "b", "a  a", "a a a a a").json_lines()
    counts = [(item["query"], item["count"], item["documents"]) for item in found]
    assert counts == [("a a", 3, 1), ("b", 0, 0), ("a  a", 3, 1), ("a a a a a", 0, 0)]
    assert [(sample["before"], sample["after"]) for sample in found[0]["samples"]] == [
        ("", "a a"),
        ("a", "a"),
        ("a a", ""),
    ]


def test_phrases_from_a_file_into_a_result_folder(cli, write, tmp_path):
    corpus = write("c.csv", "id,text\nx,The cat sat\ny,the <b>cat</b> \x1b[31m sat\n")
    flags = "--corpus", corpus, "--window", 1, "--phrase-file", write("p.txt", "THE\n\nsat\n")
    printed = cli("count", *flags, "--out", tmp_path / "out").ok().out
    assert "THE: 2 times in 2 documents" in printed and "line 2: [The] cat" in printed and "\x1b" not in printed
    assert [(row["query"], row["documents"]) for row in rows(tmp_path / "out", "counts")] == [("THE", 2), ("sat", 2)]
    assert "&lt;b&gt;cat" in (tmp_path / "out" / "report.html").read_text()


def test_mistakes(cli, write):
    corpus = write("c.txt", "well , known")
    cli("count", "--corpus", corpus, "a", " ").refused("Phrase 2", "no tokens")
    cli("count", "--corpus", corpus, "caf\udce9").refused("not valid Unicode")
    cli("count", "--corpus", corpus).refused("Give the phrases")
    assert "Tokenization mismatch" in cli("count", "--corpus", corpus, "--eos", "|", "well, known").ok().err

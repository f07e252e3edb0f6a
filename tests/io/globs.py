"""A folder of files, and what each glob should list in it on any store."""

FILES = ["a.jsonl", "b [2].txt", "d/b.jsonl", "d/e/c.jsonl", "d/e/f/d.jsonl", "s08/x.txt", "s09/x.txt", "s10/x.txt"]
LEFT_OUT = ["README.md", "d/_SUCCESS", "d/.hidden.jsonl", ".cache/z.jsonl"]
MATCHES = {
    "": FILES,
    "**": FILES,
    "*": FILES,
    "**/*.jsonl": ["a.jsonl", "d/b.jsonl", "d/e/c.jsonl", "d/e/f/d.jsonl"],
    "d/**/*.jsonl": ["d/b.jsonl", "d/e/c.jsonl", "d/e/f/d.jsonl"],
    "**/e/**/d.*": ["d/e/f/d.jsonl"],
    "**/f": ["d/e/f/d.jsonl"],
    "*/*.jsonl": ["d/b.jsonl"],
    "*.jsonl": ["a.jsonl"],
    "b [2].txt": ["b [2].txt"],
    r"b \[?\].*": ["b [2].txt"],
    "s0[!8]/?.txt": ["s09/x.txt"],
    "s0[^9]": ["s08/x.txt"],
    "{a.jsonl,d/e/f,nothing}": ["a.jsonl", "d/e/f/d.jsonl"],
    "s{09..11}/x.txt": ["s09/x.txt", "s10/x.txt"],
}


def write_files(folder):
    for name in FILES + LEFT_OUT:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("x")

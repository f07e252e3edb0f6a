"""What MkDocs adds to the pages under docs/: the Python API, the changelog, and the files that they link to."""

import posixpath
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files, InclusionLevel
from mkdocs.structure.pages import Page
from pydantic.fields import FieldInfo

import ravenry
from ravenry import audit, registry

ROOT = Path(__file__).parents[2]
_LINK = re.compile(r"(?<=\]\()\.\./[^)#]+")
_CODE = re.compile(r"`[^`\n]+`")
_PYTHON_PAGE = "reference/python.md"
_PART_TITLES = {"audit": "Joint audits", "contract": "Results", "indexing": "The index", "runtime": "Errors"}


def on_config(config: MkDocsConfig) -> None:
    reference: Any = next(section["Reference"] for section in config.nav or () if "Reference" in section)
    generated = sorted(f"reference/{path.name}" for path in (ROOT / "docs" / "reference").glob("*.md"))
    reference += [page for page in generated if page not in (*reference, _PYTHON_PAGE)]
    api = [{_title(part): f"reference/python/{part}.md"} for part in sorted(_public_names(), key=_title)]
    reference.append({"Python API": [_PYTHON_PAGE, *api]})


def on_files(files: Files, config: MkDocsConfig) -> None:
    for page in files.documentation_pages():
        page.content_string = _with_links_inside(page, files, config)
    changelog = (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")
    files.append(File.generated(config, "changelog.md", content=changelog.replace("](docs/", "](")))
    for part, names in _public_names().items():
        files.append(File.generated(config, f"reference/python/{part}.md", content=_api_page(part, names)))


def on_page_markdown(markdown: str, page: Page, **_: Any) -> str:
    if page.file.src_uri == _PYTHON_PAGE:
        parts = sorted(_public_names().items(), key=lambda part: _title(part[0]))
        rows = [f"| [{_title(part)}](python/{part}.md) | {', '.join(map(_link_to, names))} |" for part, names in parts]
        markdown += "\n".join(["\n## Every name\n", "| Part | Names |", "|---|---|", *rows])
    return _CODE.sub(lambda code: code[0].replace(r"\|", "|"), markdown)  # GitHub's tables need the backslash


def _with_links_inside(page: File, files: Files, config: MkDocsConfig) -> str:
    """A link that leaves docs/ gets a page that shows its file. A missing file fails the build."""
    folder = posixpath.dirname(page.src_uri)

    def inside(link: re.Match[str]) -> str:
        path = posixpath.normpath(posixpath.join("docs", folder, link[0]))
        if path.startswith("docs/"):
            return link[0]
        copy = f"repository/{path}" + ("" if path.endswith(".ipynb") else ".md")
        if not files.get_file_from_path(copy):
            content = (ROOT / path).read_text(encoding="utf-8")
            if copy.endswith(".md"):
                heading = f"---\nsearch: {{exclude: true}}\n---\n# `{path}`\n"
                content = f"{heading}\n````{Path(path).suffix[1:]}\n{content}\n````\n"
            files.append(File.generated(config, copy, content=content, inclusion=InclusionLevel.NOT_IN_NAV))
        return posixpath.relpath(copy, folder or ".")

    return _LINK.sub(inside, page.content_string)


def _public_names() -> dict[str, list[str]]:
    """By the part of the package that defines them, with functions before classes."""
    parts = defaultdict(list)
    for name in sorted(ravenry.__all__, key=lambda name: (name[0].isupper(), name)):
        parts[ravenry._modules_by_name()[name].split(".")[1]].append(name)
    return parts


def _title(part: str) -> str:
    return _PART_TITLES.get(part, part.capitalize())


def _link_to(name: str) -> str:
    return f"[`{name}`][ravenry.{name}]"


def _api_page(part: str, names: list[str]) -> str:
    commands = {command.settings.__name__: command for command in [*registry.commands(), *audit.COMMANDS]}
    sections: dict[str, list[str]] = {"Functions": [], "Classes": [], "Settings": []}
    for name in names:
        if command := commands.get(name):
            entry = f"::: ravenry.{name}\n    options: {{members: false, show_docstring_description: false}}\n\n"
            rows = [_setting_row(*field) for field in command.settings.model_fields.items()]
            table = "\n".join(["| Setting | Default | Meaning |", "|---|---|---|", *rows])
            sections["Settings"].append(f"{entry}The settings of `ravenry {command.name}`.\n\n{table}\n")
        elif isinstance(value := getattr(ravenry, name), type):
            sections["Classes"].append(_class_entry(value))
        else:
            sections["Functions"].append(f"::: ravenry.{name}\n")
    body = [f"## {title}\n\n" + "\n".join(entries) for title, entries in sections.items() if entries]
    return "\n".join([f"# {_title(part)}\n", *body])


def _class_entry(kind: type) -> str:
    """Its methods and properties. Those that all results have are described once."""
    is_own_result = issubclass(kind, ravenry.Result) and kind is not ravenry.Result
    left_out = set(dir(ravenry.Result) if is_own_result else ())
    members = [
        name
        for name in (*vars(kind).get("__annotations__", ()), *vars(kind))
        if not name.startswith("_") and name not in left_out
    ]
    entry = f"::: ravenry.{kind.__name__}\n    options: {{members: {members}}}\n"
    return entry + (f"\nIt also has every member of {_link_to('Result')}.\n" if is_own_result else "")


def _setting_row(name: str, field: FieldInfo) -> str:
    default = "required" if field.is_required() else "" if field.default in (None, [], {}) else f"`{field.default!r}`"
    pieces = (field.description or "").split("`")
    pieces[::2] = [re.sub(r"([|*\[\]])", r"\\\1", piece).replace("<", "&lt;") for piece in pieces[::2]]
    return f"| `{name}` | {default} | {'`'.join(pieces)} |"

"""Holds the Rust API, as `cargo doc` shows it, to each release's rust-api.txt.

That file has a line for each item's path, and an indented line for each fact about the item. The facts come from the
ids and the code headers of rustdoc's pages. Links depend on those ids, so they outlast changes of layout.
"""

import argparse
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from html.parser import HTMLParser
from pathlib import Path

RELEASED = Path(__file__).parent
CRATES = ["abi", "sdk", "runtime", "runner", "analysis", "conformance"]

# The parts of a page that show other items, or impls that follow from the item's own.
FOREIGN_SECTIONS = ("deref-methods", "blanket-implementations", "implementors", "synthetic-implementors")
# What the compiler, `abi_stable` and `schemars` derive, which is not part of the promise.
UNPROMISED = re.compile("StructuralPartialEq|StableAbi|StaticEquivalent|IsNonZeroType|JsonSchema")
# Starts the fact that each implementor of a trait must supply a member.
REQUIRES = "requires "

Api = dict[str, set[str]]


@dataclass
class Snippet:
    """A piece of code on a page, under the heading `section` and the id `anchor`."""

    section: str
    anchor: str
    text: str = ""


class Page(HTMLParser):
    """An item's declaration, then the code of each of its members and impls."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.snippets: list[Snippet] = []
        self.section = self.anchor = self.open_tag = ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = {name: value or "" for name, value in attrs}
        self.anchor = attributes.get("id", self.anchor)
        if tag == "h2" and "section-header" in attributes.get("class", ""):
            self.section = self.anchor
        is_field = tag == "code" and re.match(r"structfield\.|variant\.\w+\.field\.", self.anchor)
        if self.open_tag:
            self.handle_data(" " if tag == "div" else "")
        elif is_field or {"item-decl", "code-header"} & set(attributes.get("class", "").split()):
            self.snippets.append(Snippet(self.section, self.anchor))
            self.open_tag, self.anchor = tag, ""

    def handle_endtag(self, tag: str) -> None:
        if tag == self.open_tag:
            self.open_tag = ""

    def handle_data(self, data: str) -> None:
        if self.open_tag:
            self.snippets[-1].text += data


def plain(code: str) -> str:
    """`code` on one line, without what a caller cannot depend on."""
    code = " ".join(re.sub(r"#\[.*?\]|/\*.*?\*/|\bpub |ⓘ", "", code).split())
    code = re.sub(r"(?<=\() |,? (?=\))|[,; ]+$", "", code)
    parameter_name = r"(?:(?<=\()|(?<=, ))(mut )?[a-z_]\w*: "
    return re.sub(parameter_name, "", code)


def signature(code: str) -> Iterator[str]:
    """The facts of a function or a constant. A function may become `const`, and a number may change."""
    code = plain(code)
    if constant := re.match(r"const (unsafe )?fn \w+", code):
        yield constant[0]
        code = code.removeprefix("const ")
    if code.startswith("const "):
        code = re.sub(r' = [^"].*', "", code).replace("&'static ", "&")
    yield code


def member_facts(member: Snippet, name: str) -> Iterator[str]:
    # Rustdoc spells out `Self` in an item that comes from another crate.
    code = re.sub(rf"(?<!::)\b{name}\b", "Self", member.text)
    kind, _, rest = member.anchor.partition(".")
    if kind.startswith("impl-"):
        is_promised = member.section != "synthetic-implementations" or re.search(r" (Send|Sync) for ", code)
        if is_promised and " for " in code:
            yield plain(member.text).removesuffix(f" for {name}")
    elif kind == "variant" and ".field." in rest:
        yield f"{rest.split('.')[0]}.{plain(code)}"
    elif member.section not in ("trait-implementations", "foreign-impls") or kind == "associatedtype":
        yield from signature(code)
    if member.section.startswith("required-"):
        yield REQUIRES + rest


def closed_lists(declaration: str, members: list[Snippet]) -> Iterator[str]:
    """The fields and variants that a caller may name in full, and that therefore cannot gain another."""

    def listed(owner: str, prefix: str) -> str:
        found = (re.fullmatch(prefix + r"\.(\w+)", member.anchor) for member in members)
        return f"{owner} has only {{{', '.join(sorted(match[1] for match in found if match))}}}"

    attributes, _, body = declaration.partition("pub ")
    if "non_exhaustive" not in attributes and not re.search(r"private fields|variants omitted", body):
        yield listed("Self", "(?:structfield|variant)")
    for is_open, variant in re.findall(r"(#\[non_exhaustive\]\s*)?\b(\w+) \{", body.partition("{")[2]):
        if not is_open:
            yield listed(variant, rf"variant\.{variant}\.field")


def item_facts(path: Path) -> Iterator[str]:
    kind, name, _ = path.name.split(".")
    if kind == "macro":
        yield "macro"
        return
    declaration, *members = Page(path).snippets
    if kind not in ("struct", "enum", "union", "trait"):
        yield from signature(declaration.text)
        return
    yield plain(re.split(r"\{|\(\s*(?:/\*|pub )", declaration.text)[0])
    if kind != "trait":
        yield from closed_lists(declaration.text, members)
    for member in members:
        if not member.section.startswith(FOREIGN_SECTIONS) and not UNPROMISED.search(member.text):
            yield from member_facts(member, name)


def present_api(docs: Path) -> Api:
    api: Api = {}
    for crate in (docs / f"kernmux_{name}" for name in CRATES):
        links = re.findall(r'href="((?:\w+/)*\w+\.\w+\.html)"', (crate / "all.html").read_text(encoding="utf-8"))
        if not links:
            sys.exit(f"found no item in {crate}; has rustdoc's format changed?")
        for page in (crate / link for link in links):
            api["::".join([*page.parent.relative_to(docs).parts, page.name.split(".")[1]])] = set(item_facts(page))
        for index in crate.rglob("index.html"):
            for name in re.findall(r'id="reexport\.(\w+)"', index.read_text(encoding="utf-8")):
                api.setdefault("::".join([*index.parent.relative_to(docs).parts, name]), set())
    facts = set().union(*api.values())
    for start in (REQUIRES, "fn ", "impl Send", "Self has only"):
        if not any(fact.startswith(start) for fact in facts):
            sys.exit(f"found no `{start.strip()}` in {docs}; has rustdoc's format changed?")
    return api


def write(api: Api, file: Path) -> None:
    """An item that several crates export has its facts under the first."""
    lines: list[str] = []
    written: list[set[str]] = []
    for path, facts in sorted(api.items()):
        lines.append(path)
        if facts not in written or len(facts) == 1:
            lines.extend(f"  {fact}" for fact in sorted(facts))
            written.append(facts)
    file.parent.mkdir(exist_ok=True)
    file.write_text("\n".join(lines) + "\n", encoding="utf-8")


def read(file: Path) -> Api:
    items = (item.split("\n  ") for item in re.split(r"\n(?! )", file.read_text(encoding="utf-8").strip()))
    return {path: set(facts) for path, *facts in items}


def breaks(released: Api, present: Api) -> Iterator[str]:
    for path, facts in released.items():
        if path not in present:
            yield f"{path} is gone"
        elif facts:
            lost = (fact for fact in sorted(facts - present[path]) if not fact.startswith(REQUIRES))
            yield from (f"{path}: `{fact}` is changed or gone" for fact in lost)
            duties = (fact for fact in sorted(present[path] - facts) if fact.startswith(REQUIRES))
            yield from (f"{path} now {fact}; give it a default" for fact in duties)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("docs", type=Path, help="the folder that `cargo doc` wrote")
    parser.add_argument("--freeze", metavar="VERSION", help="record the API under this version, before the check")
    arguments = parser.parse_args()
    present = present_api(arguments.docs)
    if arguments.freeze:
        write(present, RELEASED / arguments.freeze / "rust-api.txt")
    files = sorted(RELEASED.glob("*/rust-api.txt"))
    if not files:
        sys.exit(f"{RELEASED} holds no rust-api.txt; run `make freeze`")
    found = [f"{file.parent.name}: {message}" for file in files for message in breaks(read(file), present)]
    if found:
        sys.exit("\n".join(["the Rust API breaks code that was written for a release:", *found]))


if __name__ == "__main__":
    main()

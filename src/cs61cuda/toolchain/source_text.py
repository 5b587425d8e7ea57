"""What is read from C++ as text, with no compiler: its functions, variables and includes."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from cs61cuda.cpp_tokens import Directive, Token, lex, names_in, text_at
from cs61cuda.ptx.symbols import PROBE
from cs61cuda.toolchain.declarations import Declaration, declarations

#: Spaces and invisible marks that come with code pasted from a page, and that no compiler accepts.
_PASTED = {
    **dict.fromkeys([0xA0, *range(0x2000, 0x200B), 0x202F, 0x205F, 0x3000], " "),
    **dict.fromkeys([0x200B, 0x2060, 0xFEFF], ""),
}

#: How the names of conditionals and definitions start.
_LASTING_DIRECTIVES = ("if", "el", "endif", "define", "undef")
_ON_DEVICE = {"__device__", "__constant__", "__managed__"}


def plain_text(source: str) -> str:
    """Source in any language, with ordinary spaces and line ends."""
    return source.translate(_PASTED).replace("\r\n", "\n").replace("\r", "\n")


def _file_named(source: str, tokens: Sequence[Token]) -> str:
    """With its quotes or angle brackets. Empty if the tokens do not start with a file's name."""
    if text_at(tokens, 0) == "<":
        last = next((token for token in tokens if token.text == ">"), None)
        return source[tokens[0].start : last.end] if last else ""
    return tokens[0].text if text_at(tokens, 0).startswith('"') else ""


def includes(source: str) -> list[tuple[Directive, str]]:
    """Each directive that reads a file, with the name as written: empty if a macro gives it."""
    reading = [
        each for each in lex(source).directives if each.name.startswith(("include", "import", "embed"))
    ]
    return [(each, _file_named(source, each.tokens)) for each in reading]


def files_named(source: str) -> list[str]:
    """Those that it may include. A name in a #define counts too, since `#include NAME` may use it."""
    defined = [each.tokens[1:] for each in lex(source).directives if each.name == "define"]
    names = [*(name for _, name in includes(source)), *(_file_named(source, each) for each in defined)]
    return [name[1:-1] for name in names if name[1:-1]]


def _comes_with_a_compiler(name: str) -> bool:
    return name == '"check.cuh"' or (
        name[:1] == "<" and name[1].isalnum() and not {":", "\\"} & set(name) and ".." not in name
    )


def includes_own_files(source: str) -> bool:
    """Whether it includes anything but `check.cuh` and the headers that come with a compiler."""
    return not all(_comes_with_a_compiler(name) for _, name in includes(source))


def _only(source: str, kept: Sequence[Token | Directive], start: int, end: int) -> str:
    """A stretch of the source with all else blanked, every character in place."""
    pieces = []
    for each in kept:
        pieces += [_blank(source[start : each.start]), source[each.start : each.end]]
        start = each.end
    return "".join([*pieces, _blank(source[start:end])])


def _blank(text: str) -> str:
    return "\n".join(" " * len(line) for line in text.split("\n"))


def code_only(source: str, without: Collection[str] = ()) -> str:
    """The source with comments, strings, preprocessor lines and the tokens in `without` blanked."""
    kept = [token for token in lex(source).code if token.kind != "quoted" and token.text not in without]
    return _only(source, kept, 0, len(source))


def blanked(source: str, start: int, end: int) -> str:
    """A stretch with only its conditionals and definitions, which may matter to the rest of the file."""
    inside = [each for each in lex(source).directives if start <= each.start < end]
    return _only(source, [each for each in inside if each.name.startswith(_LASTING_DIRECTIVES)], start, end)


def macros(source: str) -> list[tuple[str, set[str]]]:
    """Each #define, with the words that follow its name."""
    defined = [each.tokens for each in lex(source).directives if each.name == "define" and each.tokens]
    return [(tokens[0].text, set(names_in(tokens[1:]))) for tokens in defined]


def _shared_declarations(function: Declaration) -> Iterator[Declaration]:
    """All but those of dynamic shared memory."""
    tokens, start = function.tokens, 0
    for at, token in enumerate(tokens):
        if token.text == ";":
            statement = Declaration.of(tokens[start : at + 1])
            if "__shared__" in statement.words and "extern" not in statement.words:
                yield statement
        if token.text in ("{", "}", ";"):
            start = at + 1


def add_probes(source: str) -> str:
    """The source with an unused pointer after each `__shared__` declaration in a function, on its line."""
    pieces, copied = [], 0
    for function in (each for each in declarations(source) if each.opened):
        for shared in _shared_declarations(function):
            pieces.append(source[copied : shared.end])
            pieces += [
                f" [[maybe_unused]] decltype({name})* {PROBE}{name} = nullptr;" for name in shared.variables
            ]
            copied = shared.end
    return "".join([*pieces, source[copied:]])


def find_functions(source: str) -> dict[str, list[str]]:
    """The functions defined at the top level of `source`, each with the names of its parameters."""
    return {
        each.name: [parameter.name or "?" for parameter in each.parameters]
        for each in declarations(source)
        if each.is_function
        and each.opened
        and each.name != "operator"
        and not (each.in_namespace or each.is_qualified)
    }


def exported_variables(source: str) -> list[str]:
    """The variables that are declared `__device__` or `__constant__`, and that a GPU's module will have.

    The optimiser may drop one that is static or constexpr. NVRTC's PTX and DWARF do not say which those are.
    Functions may be among the names.
    """
    found = [each for each in declarations(source) if each.words & _ON_DEVICE]
    lasting = [each for each in found if not each.words & {"static", "constexpr"}]
    return list(dict.fromkeys(name for each in lasting for name in each.variables))

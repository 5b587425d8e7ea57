"""C++ as tokens, from Pygments' CUDA lexer. They answer what no compiler can: about a source that does not
compile yet, or about how a line is written."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, ClassVar, Literal, NamedTuple

from pygments.lexer import include
from pygments.lexers.c_like import CudaLexer
from pygments.token import Comment, Name, Number, Punctuation, String, Text

Kind = Literal["name", "number", "quoted", "mark"]

OPENING, CLOSING = ("(", "[", "{"), (")", "]", "}")


class Token(NamedTuple):
    #: A keyword counts as a name.
    kind: Kind
    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)


@dataclass(frozen=True)
class Directive:
    """A line of the preprocessor's."""

    start: int
    end: int
    #: Such as "define".
    name: str
    #: Those after its name.
    tokens: tuple[Token, ...]


@dataclass(frozen=True)
class Lexed:
    code: tuple[Token, ...]
    directives: tuple[Directive, ...]


class _Lexer(CudaLexer):
    """Without the rules that only choose a colour, by guessing at functions, classes and directives.

    Those do not look inside a macro, and take quadratic time on some sources, as does a raw string that
    never ends. The rules that come first here keep them from starting. Space and comments have rules of
    ours too, since those of Pygments hold its directives, and differ between its versions.
    """

    tokens: ClassVar[dict[str, list[Any]]] = {
        "root": [
            (r"[^\S\n]+|\\\n|\n", Text),
            (r"//(?:\\\n|.)*\n", Comment.Single),
            (r"/[*][\s\S]*?(?:[*]/|\Z)", Comment.Multiline),
            (r'(?:u8|[uUL])?R"([^\s()\\]{0,16})\([\s\S]*?(?:\)\1"|\Z)', String),
            (r"::|->|&&|<<|[=!<]=|[-#;{}\[\]]", Punctuation),
            include("statements"),
        ],
        "keywords": [],
        "types": [],
    }


def _logical_lines(source: str) -> Iterator[list[Token]]:
    """The tokens of each line, with those that a backslash or a comment joins to it."""
    line: list[Token] = []
    # Pygments knows only Unix line ends, and wants one after the last line.
    plain = source.replace("\\\r\n", " \\\n") + "\n"
    for start, sort, text in _Lexer().get_tokens_unprocessed(plain):
        if sort in Comment.Single or (text == "\n" and sort in Text):
            yield line
            line = []
        elif sort in String and line and line[-1].kind == "quoted" and line[-1].end == start:
            line[-1] = line[-1]._replace(text=line[-1].text + text)
        elif sort in String:
            line.append(Token("quoted", text, start))
        elif sort in Number:
            line.append(Token("number", text, start))
        elif sort in Name or text.isidentifier():
            line.append(Token("name", text, start))
        elif sort not in Text and sort not in Comment:
            line.append(Token("mark", text, start))
    yield line


def tokens_of(text: str) -> list[Token]:
    """For a line, or a part of one."""
    return [token for line in _logical_lines(text) for token in line]


@lru_cache(maxsize=16)
def lex(source: str) -> Lexed:
    """Any text will do. Comments are dropped, and every branch of an #if is kept."""
    code: list[Token] = []
    directives = []
    for line in filter(None, _logical_lines(source)):
        if line[0].text == "#":
            name = line[1].text if line[1:] else ""
            directives.append(Directive(line[0].start, line[-1].end, name, tuple(line[2:])))
        else:
            code += line
    return Lexed(tuple(code), tuple(directives))


def text_at(tokens: Sequence[Token], at: int) -> str:
    """Empty beyond either end."""
    return tokens[at].text if 0 <= at < len(tokens) else ""


def names_in(tokens: Sequence[Token]) -> list[str]:
    return [token.text for token in tokens if token.kind == "name"]


def closing(tokens: Sequence[Token], opening: int) -> int:
    """The position of the bracket that closes the one at `opening`, or else `len(tokens)`."""
    depth = 0
    for at in range(opening, len(tokens)):
        depth += (tokens[at].text in OPENING) - (tokens[at].text in CLOSING)
        if not depth:
            return at
    return len(tokens)


def outermost(tokens: Sequence[Token], start: int = 0) -> Iterator[int]:
    """The positions from `start` on. What a bracket holds is passed over, and so is its closing bracket."""
    at = start
    while at < len(tokens):
        yield at
        at = closing(tokens, at) + 1 if tokens[at].text in OPENING else at + 1

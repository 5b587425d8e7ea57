"""Where each declaration of a source starts and ends, by its brackets alone.

No compiler can be asked. NVRTC shows no syntax tree, and these are wanted of sources that do not compile.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import takewhile

from cs61cuda.cpp_tokens import Directive, Token, closing, lex, names_in, outermost, text_at

#: After a closing brace, these show that the declaration goes on.
_GOES_ON = {";", ",", "(", "{", "catch"}
_ATTRIBUTES = {"__launch_bounds__", "__attribute__", "__declspec", "__align__", "alignas", "decltype"}
_ACCESS = {"public", "private", "protected"}
_CLASS_KEYS = {"struct", "class", "union", "enum"}
#: A declarator's name stands before the first of these.
_AFTER_NAME = {"(", "[", "{", "=", ":", ",", ";"}


def _outline(tokens: Sequence[Token]) -> Iterator[int]:
    """The positions of `template void f (` in `template <int N> void __launch_bounds__(N) f(float* x)`."""
    angles, in_operator, in_value = 0, False, False
    for at in outermost(tokens):
        text, before = tokens[at].text, text_at(tokens, at - 1)
        in_operator = before == "operator" or (in_operator and text != "(")
        is_attribute = text in _ATTRIBUTES or before in _ATTRIBUTES or text == text_at(tokens, at + 1) == "["
        if in_operator or is_attribute:
            continue
        if text == "<" and not in_value:
            angles += 1
        elif text == ">" and angles:
            angles -= 1
        elif not angles:
            in_value = text == "=" or (in_value and text != ",")
            yield at


@dataclass(frozen=True)
class Declaration:
    start: int
    end: int
    tokens: Sequence[Token] = field(compare=False)
    #: The position among them of its first brace, if it has one.
    opened: int | None = None
    #: Whether it stands in a namespace that has a name.
    in_namespace: bool = False

    @classmethod
    def of(
        cls, tokens: Sequence[Token], opened: int | None = None, in_namespace: bool = False
    ) -> Declaration:
        return cls(tokens[0].start, tokens[-1].end, tokens, opened, in_namespace)

    @property
    def head(self) -> Sequence[Token]:
        return self.tokens[: self.opened]

    @cached_property
    def words(self) -> set[str]:
        """Those of its head."""
        return set(names_in(self.head))

    @cached_property
    def _after_name(self) -> int:
        """The position of the mark that follows its name."""
        marks = (at for at in _outline(self.head) if self.tokens[at].text in _AFTER_NAME)
        return next(marks, len(self.head))

    def _names_before(self, marks: set[str]) -> list[str]:
        outline = (self.tokens[at] for at in _outline(self.tokens))
        return names_in(list(takewhile(lambda token: token.text not in marks, outline)))

    @property
    def name(self) -> str:
        """Of a function or class, or of the first variable."""
        return ["", *self._names_before(_AFTER_NAME)][-1]

    @property
    def is_qualified(self) -> bool:
        """Whether it belongs to a class that it stands outside of, as `Timer::stop()` does."""
        return text_at(self.tokens, self._after_name - 2) in ("::", "~")

    @property
    def is_class(self) -> bool:
        outline = {self.tokens[at].text for at in _outline(self.head)}
        return self.opened is not None and "(" not in outline and bool(outline & _CLASS_KEYS)

    @property
    def is_function(self) -> bool:
        """A variable that is set in parentheses looks the same."""
        at = self._after_name
        return text_at(self.tokens, at) == "(" and text_at(self.tokens, at + 1) != "*"

    @property
    def parameters(self) -> list[Declaration]:
        """Those of a function."""
        return _at_commas(self.tokens[self._after_name + 1 : closing(self.tokens, self._after_name)])

    @property
    def variables(self) -> list[str]:
        """The name of each, taking it for a declaration of variables."""
        return [name for each in _at_commas(self.tokens) for name in each._names_before({"=", "{"})[-1:]]

    @property
    def members(self) -> list[Declaration]:
        """Those of a class."""
        return [] if self.opened is None else list(_declarations(self.tokens[self.opened + 1 :]))

    @property
    def body(self) -> tuple[int, int]:
        """The start and end of what a function's braces hold. A constructor may have others before them."""
        last = max(at for at in outermost(self.tokens, self.opened or 0) if self.tokens[at].text == "{")
        return self.tokens[last].end, self.tokens[min(closing(self.tokens, last), len(self.tokens) - 1)].start


def _at_commas(tokens: Sequence[Token]) -> list[Declaration]:
    commas = [at for at in _outline(tokens) if tokens[at].text == ","]
    pieces = (tokens[a + 1 : b] for a, b in zip([-1, *commas], [*commas, len(tokens)], strict=True))
    return [Declaration.of(piece) for piece in pieces if piece]


def _opens_scope(head: Sequence[Token]) -> bool:
    """For `namespace tools {` and `extern "C" {`."""
    return "namespace" in names_in(head) or (
        text_at(head, len(head) - 2) == "extern" and head[-1].kind == "quoted"
    )


def _end_of_braces(tokens: Sequence[Token], opening: int) -> int:
    """As `closing`, but a stray parenthesis in one function does not hide those after it."""
    depth = 0
    for at in range(opening, len(tokens)):
        depth += (tokens[at].text == "{") - (tokens[at].text == "}")
        if not depth:
            return at
    return len(tokens)


def _extent(tokens: Sequence[Token], first: int) -> tuple[int, int | None]:
    """The positions of a declaration's last token and first brace. A scope's brace is a last token."""
    opened, is_class, parentheses, at = None, False, 0, first
    while at < len(tokens):
        text = tokens[at].text
        parentheses += (text == "(") - (text == ")")
        if text == ";" or (text == "}" and parentheses <= 0):
            break
        if text == "{" and parentheses > 0:
            at = _end_of_braces(tokens, at)
        elif text == "{":
            if opened is None:
                if _opens_scope(tokens[first:at]):
                    break
                opened = at - first
                is_class = Declaration.of(tokens[first : at + 1], opened).is_class
            at = _end_of_braces(tokens, at)
            if not (is_class or text_at(tokens, at + 1) in _GOES_ON):
                break
        at += 1
    return at, opened


def _declarations(tokens: Sequence[Token]) -> Iterator[Declaration]:
    """Namespaces are looked into. A declaration that never ends is left out."""
    first = 0
    scopes_named: list[bool] = []
    while first < len(tokens):
        if tokens[first].text in _ACCESS and text_at(tokens, first + 1) == ":":
            first += 2
            continue
        last, opened = _extent(tokens, first)
        mark = text_at(tokens, last)
        if mark == "{":
            scopes_named.append(tokens[last - 1].kind == "name" and tokens[last - 1].text != "namespace")
        elif mark == "}" and opened is None:
            del scopes_named[-1:]
        elif mark:
            yield Declaration.of(tokens[first : last + 1], opened, any(scopes_named))
        first = last + 1


def _without_rival_branches(code: Sequence[Token], directives: Sequence[Directive]) -> list[Token]:
    """Where each branch of an #if opens or closes the same brace, only the first may count."""
    kept: list[Token] = []
    #: For each #if that is open: where in `kept` its latest branch starts, unless that is its first.
    branches: list[int | None] = []
    taken = 0
    for directive in directives:
        reached = bisect_left(code, directive.start, key=lambda token: token.start)
        kept += code[taken:reached]
        taken = reached
        if directive.name.startswith("if"):
            branches.append(None)
        elif branches and directive.name.startswith(("el", "endif")):
            if (start := branches.pop()) is not None:
                texts = [token.text for token in kept[start:]]
                if texts.count("{") != texts.count("}"):
                    del kept[start:]
            if directive.name != "endif":
                branches.append(len(kept))
    return [*kept, *code[taken:]]


def _with_macros_ended(code: Sequence[Token], directives: Sequence[Directive]) -> Iterator[Token]:
    """A macro that writes a whole declaration needs no semicolon after it, so it is given one."""
    defined = [each.tokens for each in directives if each.name == "define" and each.tokens]
    whole = {macro[0].text for macro in defined if text_at(macro, 1) == "(" and macro[-1].text in ("}", ";")}
    at = 0
    while at < len(code):
        yield code[at]
        if code[at].text in whole and text_at(code, at + 1) == "(":
            at = closing(code, at + 1)
            if at < len(code) and text_at(code, at + 1) != ";":
                yield code[at]._replace(text=";")
        at += 1


@lru_cache(maxsize=16)
def declarations(source: str) -> tuple[Declaration, ...]:
    lexed = lex(source)
    code = _without_rival_branches(lexed.code, lexed.directives)
    return tuple(_declarations(list(_with_macros_ended(code, lexed.directives))))


def find_kernels(source: str) -> dict[str, bool]:
    """The kernels that `source` defines, and whether each is a template."""
    defined = [each for each in declarations(source) if each.opened and "__global__" in each.words]
    templates = {each.name for each in defined if "template" in each.words}
    return {each.name: each.name in templates for each in defined}


def has_main(source: str) -> bool:
    return any(each.name == "main" and each.opened and each.is_function for each in declarations(source))

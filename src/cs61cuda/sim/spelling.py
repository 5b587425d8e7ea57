"""What a line of the source says and PTX does not: its subscripts, tests, declarations and constants."""

from __future__ import annotations

import ast
import operator
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise, takewhile

from cs61cuda.cpp_tokens import CLOSING, Token, closing, lex, names_in, outermost, text_at, tokens_of

_OPERATORS: dict[type, Callable[..., int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: lambda a, b: int(a / b),
    ast.Mod: lambda a, b: a - b * int(a / b),
    ast.LShift: lambda a, b: a << min(b, 64),
    ast.RShift: operator.rshift,
    ast.USub: operator.neg,
}
_DEEPEST_DEFINITION = 6
_LONGEST_EXPRESSION = 100
#: A statement with one of these does not declare a thread's own variable.
_NOT_LOCAL = {
    *("return", "goto", "else", "do", "delete", "using", "typedef"),
    *("static", "extern", "__shared__", "__device__", "__constant__", "__managed__"),
}
_WHOLE_NUMBER_TYPES = {"int", "unsigned", "size_t", "bool"}
#: A whole number among a template's arguments, in a mangled name.
_MANGLED_NUMBER = re.compile(r"L[ijlmb](n?\d+)E")

Definitions = dict[str, Sequence[Token]]


@lru_cache(maxsize=8)
def _lines(source: str) -> list[str]:
    return source.split("\n")


def code_on(source: str, line: int | None) -> str:
    lines = _lines(source)
    return lines[line - 1].partition("//")[0].strip() if line and 0 < line <= len(lines) else ""


_tokens = lru_cache(maxsize=1024)(tokens_of)


def _names(tokens: Sequence[Token]) -> Iterator[int]:
    """The positions of the names, without those of members."""
    for at, token in enumerate(tokens):
        if token.kind == "name" and text_at(tokens, at - 1) not in (".", "->"):
            yield at


def words_in(text: str) -> list[str]:
    """The names, each once, without those of members."""
    tokens = _tokens(text)
    return list(dict.fromkeys(tokens[at].text for at in _names(tokens)))


def words_after(name: str, text: str) -> list[str]:
    """The names from its first use up to a comma, a semicolon, or an operator that ends in `=`."""
    tokens = _tokens(text)
    first = next((at for at in _names(tokens) if tokens[at].text == name), len(tokens))
    rest = list(takewhile(lambda token: not token.text.endswith((";", ",", "=")), tokens[first + 1 :]))
    return list(dict.fromkeys(rest[at].text for at in _names(rest)))


def operators_in(text: str) -> list[str]:
    """With `>=` and `>>` in one piece. The lexer parts them, since `>` may close a template's arguments."""
    operators: list[str] = []
    end = 0
    for token in (token for token in _tokens(text) if token.kind == "mark"):
        if token.text in ("=", ">") and token.start == end and operators[-1:] == [">"]:
            operators[-1] += token.text
        else:
            operators.append(token.text)
        end = token.end
    return operators


def head_of(keyword: str, text: str) -> str:
    """What stands in the brackets after the first `if`, say, or `for`. Empty unless they close."""
    tokens = _tokens(text)
    for at, token in enumerate(tokens):
        if token.text == keyword and text_at(tokens, at + 1) == "(":
            last = closing(tokens, at + 1)
            return text[tokens[at + 1].end : tokens[last].start] if last < len(tokens) else ""
    return ""


def loop_increment(text: str) -> str:
    """The third part of the head of a `for`."""
    head = head_of("for", text)
    semicolons = [token for token in _tokens(head) if token.text == ";"]
    return head[semicolons[1].end :] if len(semicolons) == 2 else ""


def _assigns(tokens: Sequence[Token], at: int, operators: Collection[str]) -> bool:
    """Whether `=` comes at that position, alone or after one of the operators."""
    if text_at(tokens, at) in operators:
        at += 1
    return text_at(tokens, at) == "="


def flags_assigned(text: str) -> list[str]:
    """The names that come before `=`, `&=`, `|=` or `^=`, in order, once for each time."""
    tokens = _tokens(text)
    return [tokens[at].text for at in _names(tokens) if _assigns(tokens, at + 1, ("&", "|", "^"))]


def may_hold_constant(subscript: str) -> bool:
    """Whether it has a sum, or a name with a capital first, as macros and constants do."""
    return any(token.text in ("+", "-") or token.text[0].isupper() for token in _tokens(subscript))


@dataclass(frozen=True)
class Use:
    """One appearance of a name."""

    subscripts: tuple[str, ...]
    address_taken: bool


def uses_of(name: str, text: str) -> list[Use]:
    tokens, uses = _tokens(text), []
    for at in (at for at in _names(tokens) if tokens[at].text == name):
        subscripts, opening = [], at + 1
        while text_at(tokens, opening) == "[" and (last := closing(tokens, opening)) < len(tokens):
            subscripts.append(text[tokens[opening].end : tokens[last].start].strip())
            opening = last + 1
        uses.append(Use(tuple(subscripts), text_at(tokens, at - 1) == "&"))
    return uses


def folds_in_place(text: str) -> bool:
    """Whether an element is set from a later one of the same array, as in `s[t] += s[t + 8]`."""
    tokens = _tokens(text)
    for at, token in enumerate(tokens):
        after = at + 1
        while text_at(tokens, after) == "[":
            after = closing(tokens, after) + 1
        if after > at + 1 and _assigns(tokens, after, ("+", "-", "*")):
            reads = uses_of(token.text, text[tokens[after].start :])
            if any("+" in operators_in(subscript) for use in reads for subscript in use.subscripts):
                return True
    return False


def _is_bare(tokens: Sequence[Token]) -> bool:
    """Whether there is nothing but names and stars, as in `const float* p`."""
    return all(token.kind == "name" or token.text in ("*", "::") for token in tokens)


def _declared_without_value(statement: Sequence[Token]) -> list[str]:
    start = list(takewhile(lambda token: _is_bare([token]), statement))
    words = names_in(start)
    if len(words) < 2 or _NOT_LOCAL.intersection(words):
        return []
    commas = [at for at in outermost(statement) if statement[at].text == ","]
    parts = [statement[before + 1 : after] for before, after in pairwise([-1, *commas, len(statement)])]
    return [part[-1].text for part in parts if part and _is_bare(part)]


def declared_without_value(source: str) -> set[str]:
    """The variables that are declared as in `float sum;`."""
    code = lex(source).code
    ends = [at for at, token in enumerate(code) if token.text in (";", "{", "}")]
    statements = [code[before + 1 : end] for before, end in pairwise([-1, *ends]) if code[end].text == ";"]
    return {name for statement in statements for name in _declared_without_value(statement)}


def _constants(code: Sequence[Token]) -> Iterator[tuple[str, Sequence[Token]]]:
    """Each name that is given a value after `const`, `constexpr` or `enum`, with that value."""
    is_constant = has_value = False
    for at, token in enumerate(code):
        if token.text in ("const", "constexpr", "enum"):
            is_constant = True
        elif token.text in (";", "}") or (token.text in ("(", ")") and not has_value):
            is_constant = has_value = False
        elif token.text == "=" and is_constant:
            has_value = True
            rest = code[at + 1 : at + 1 + _LONGEST_EXPRESSION]
            end = next((k for k in outermost(rest) if rest[k].text in (",", ";", *CLOSING)), 0)
            yield code[at - 1].text, rest[:end]


def _template_numbers(code: Sequence[Token]) -> list[str]:
    """The names of the last template's parameters that are whole numbers."""
    names: list[str] = []
    in_head = False
    for at, token in enumerate(code):
        if token.text == "template":
            names, in_head = [], True
        elif token.text == ">":
            in_head = False
        elif (
            in_head and code[at - 1].text in _WHOLE_NUMBER_TYPES and text_at(code, at + 1) in ("=", ",", ">")
        ):
            names.append(token.text)
    return names


class Constants:
    """Works out whole numbers from macros, constants and the template arguments in a function's PTX name."""

    def __init__(self, source: str, options: Sequence[str], symbol: str) -> None:
        self.source, self._options, self._symbol = source, options, symbol
        self._values: dict[tuple[str, int], int | None] = {}

    def _definitions(self, line: int) -> Definitions:
        """Those up to a line. A later one replaces an earlier."""
        lexed, end = lex(self.source), sum(len(text) + 1 for text in _lines(self.source)[:line])
        code = [token for token in lexed.code if token.start < end]
        macros = [each.tokens for each in lexed.directives if each.name == "define" and each.start < end]
        found: Definitions = {macro[0].text: macro[1:] for macro in macros if macro}
        found.update(_constants(code))
        for option in self._options:
            if option.startswith("-D"):
                name, _, value = option[2:].partition("=")
                found[name] = _tokens(value)
        values = (_tokens(value.replace("n", "-")) for value in _MANGLED_NUMBER.findall(self._symbol))
        found.update(zip(_template_numbers(code), values, strict=False))
        return found

    def value(self, text: str, line: int) -> int | None:
        """None unless it is plain arithmetic on those."""
        if (text, line) not in self._values:
            try:
                self._values[text, line] = _evaluate(
                    _tokens(text), self._definitions(line), _DEEPEST_DEFINITION
                )
            except (SyntaxError, KeyError, ValueError, ArithmeticError):
                self._values[text, line] = None
        return self._values[text, line]


def _evaluate(tokens: Sequence[Token], definitions: Definitions, depth: int) -> int:
    def value(node: ast.expr) -> int:
        match node:
            case ast.Constant(value=int(number)):
                return number
            case ast.Name(id=name) if depth:
                return _evaluate(definitions[name], definitions, depth - 1)
            case ast.BinOp():
                return _OPERATORS[type(node.op)](value(node.left), value(node.right))
            case ast.UnaryOp():
                return _OPERATORS[type(node.op)](value(node.operand))
        raise ValueError(node)

    # Without its suffixes, and with `>>` in one piece, C's arithmetic is Python's.
    words = [
        token.text.rstrip("uUlL") if token.kind == "number" else token.text
        for token in tokens[:_LONGEST_EXPRESSION]
    ]
    return value(ast.parse(" ".join(words).replace("> >", ">>"), mode="eval").body)

"""The prose of Markdown. The library finds the blocks; it gives no places within them, so a pattern does."""

import html
import re
from collections.abc import Container, Iterator

from markdown_it import MarkdownIt
from markdown_it.common.utils import normalizeReference

from diacritics.documents.markup import ENTITY, INLINE_CODE_TAGS, html_passages
from diacritics.documents.passages import Passage, Span, heading_end, prose, stand_in

_FRONT_MATTER = re.compile(
    r"(?s)(---|\+\+\+)[ \t]*+(?=(?:\r\n?|\n)\S|\s++[\w-]++ ?[:=]).*?[\r\n](?:\1|\.\.\.)[ \t]*+(?![^\r\n])"
)
# What may hold empty lines, and so run on past the end of its block.
_RAW_STARTS = re.compile(r"(?i)<(script|style|pre|textarea)\b|<!--|\$\$")
_LINE_STARTS = re.compile(r"\A|\r\n?|\n")
_NO_JOINING = "\u200f"  # invisible to the models, but `correct` keeps a space that stands beside it
_LABEL = r"\[[^\[\]]{0,999}+\]"
_INLINE = re.compile(
    rf"""(?xs)
    (?P<code> (?<!`)(?P<ticks>`++) .{{1,5000}}? (?<!`)(?P=ticks)(?!`)
        | (?i:<(?P<tag>script|style|{"|".join(INLINE_CODE_TAGS)})\b .{{0,5000}}? </(?P=tag)>)
        | \\\( .{{1,999}}? \\\)
        | \$\$ [^$]{{1,5000}}+ \$\$ | \$(?!\s|\d[^$\\\n]*+\$) [^$\n]{{1,999}}+ (?<!\s)\$
        | <[A-Za-z][\w+.-]{{1,31}}:[^\s<>]*+> | \[{_LABEL}\] | \{{\{{ [^{{}}]*+ \}}\}} | \{{% [^{{}}]*+ \}} )
    | (?P<entity> (?-x:{ENTITY}) )
    | (?P<edge> \| | <br\s*/?> | (?:\\|\ {{2}})\r?\n )
    | \\(?P<escaped>[!-~]) | \[[\ xX]\](?=\s) | \[![A-Za-z]++\] | (?<![^\r\n])\ *+(?:!!!|:::)[\ :]*+[A-Za-z]*+
    | <!--.{{0,5000}}?--> | </?[A-Za-z](?:"[^"]*+"|'[^']*+'|[^<>"'])*+>
    | \[\^[^\]\s]++\]:? | \{{[\#.][^{{}}]*+\}} | !{_LABEL}(?:{_LABEL})?
    | (?P<label> {_LABEL} (?:\[\]|(?![(\[])) )
    | (?:\]|(?<=\]))\( (?:"[^"]*+"|[^()]|\((?:[^()]|\([^()]*+\))*+\)){{0,5000}}+ \) | \]{_LABEL}
    | (?<![^\r\n]) [\ \t>]*+ (?:\#++|[-+*]\ |\d++[.)]\ )? | [*\[\]]++ | ~~ | (?<![^\W_])_++ | _++(?![^\W_])
    """
)


def markdown_passages(source: str) -> Iterator[Passage]:
    start = front.end() if (front := _FRONT_MATTER.match(source)) else 0
    body = source[start:]
    lines = [start + line.end() for line in _LINE_STARTS.finditer(body)] + [len(source)]
    found: dict[str, dict[str, object]] = {}
    last, is_heading = 0, False
    for token in MarkdownIt("commonmark").disable("inline").parse(body, found):
        if token.map and token.type in ("inline", "html_block") and (first := lines[token.map[0]]) >= last:
            last = lines[min(token.map[1], len(lines) - 1)]
            if token.type == "html_block":
                last = _end_of_raw(source, first, last)
                yield from html_passages(source[first:last], first)
            elif token.content.startswith("$$") and token.content.count("$$") == 1:
                last = _end_of_raw(source, first, last)
            else:
                for passage in _inline_passages(source, first, last, found.get("references", {})):
                    yield [*passage, heading_end(passage[-1].end)] if is_heading else passage
        is_heading = token.type == "heading_open"


def _end_of_raw(source: str, start: int, end: int) -> int:
    """`end`, or the end of a script, a comment or a formula that is still open there."""
    while opening := _RAW_STARTS.search(source, start, end):
        closer = f"</{opening[1]}>" if opening[1] else "-->" if opening[0] == "<!--" else "$$"
        if not (closing := re.compile(re.escape(closer), re.IGNORECASE).search(source, opening.end())):
            break
        start = closing.end()
    return max(start, end)


def _inline_passages(source: str, start: int, end: int, references: Container[str]) -> Iterator[Passage]:
    passage, searched = [], start
    while searched < end and (match := _INLINE.search(source, searched, end)):
        stop = match.end()
        # A link whose text is also its label would break if it were marked. Other brackets hold prose.
        is_link = match["label"] and normalizeReference(match["label"][1:].partition("]")[0]) in references
        if match["label"] and not is_link:
            stop = match.start() + 1
        passage.append(prose(source, start, match.start()))
        if match["code"] or is_link:
            passage.append(stand_in(match.start()))
        elif match["entity"]:
            passage.append(Span(*match.span(), html.unescape(match[0])))
        elif match["escaped"]:
            passage.append(stand_in(match.start(), match["escaped"]))
        elif match[0].startswith(("_", "![")) and source[match.start() - 1].isspace():
            passage.append(stand_in(match.start(), _NO_JOINING))
        elif match["edge"]:
            yield passage
            passage = []
        start, searched = stop, max(stop, match.start() + 1)
    yield [*passage, prose(source, start, end)]

"""Tables as Markdown and LaTeX, with the text of their cells kept as text."""

import re
from collections.abc import Sequence

Rows = Sequence[Sequence[object]]

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\ufffe\uffff]")
_MARKDOWN_SIGNS = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")
_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "[": "{[}", "*": "{*}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


def heading_of(key: str) -> str:
    return key if key[:3] in ("DER", "WER") else key.replace("_", " ")


def one_line(text: str) -> str:
    """Without the control characters that would break a table, or that XML forbids."""
    return _CONTROLS.sub(" ", text)


def as_text(rows: Rows) -> list[tuple[str, ...]]:
    """Cells as they are shown: a column's fractions get equally many decimals, and control characters go."""
    return list(zip(*map(_column_text, zip(*rows, strict=True)), strict=True))


def _column_text(cells: Sequence[object]) -> list[str]:
    fractions = [cell for cell in cells if isinstance(cell, float)]
    decimals = next((n for n in range(2, 7) if all(round(cell, n) == cell for cell in fractions)), 7)
    return [
        f"{cell:.{decimals}f}" if isinstance(cell, float) else "-" if cell is None else one_line(str(cell))
        for cell in cells
    ]


def as_markdown(columns: Sequence[str], rows: Rows, signature: str) -> str:
    def line(cells: Sequence[str]) -> str:
        return "| " + " | ".join(_MARKDOWN_SIGNS.sub(r"\\\g<0>", cell) for cell in cells) + " |"

    return "\n".join(
        [line(columns), "|---" + "|---:" * (len(columns) - 1) + "|", *map(line, as_text(rows)), f"\n`{signature}`"]
    )


def as_latex(columns: Sequence[str], rows: Rows, signature: str) -> str:
    def line(cells: Sequence[str]) -> str:
        return " & ".join(cell.translate(_LATEX) for cell in cells) + r" \\"

    opening = [f"% {signature}", r"\begin{tabular}{l" + "r" * (len(columns) - 1) + "}", r"\hline"]
    return "\n".join([*opening, line(columns), r"\hline", *map(line, as_text(rows)), r"\hline", r"\end{tabular}"])

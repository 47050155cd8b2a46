"""The results of a look-up as a PDF to file with a case."""

from collections import Counter
from datetime import date

from fpdf import FPDF
from fpdf.enums import MethodReturnValue

from trisense.files.reports import NOTICE, summaries
from trisense.files.text_formats import printable
from trisense.results import LABEL_WORDS, Columns, records
from trisense_schema.errors import TrisenseError
from trisense_schema.manifest import Manifest, describe_reference

MOST_ROWS = 20_000
_INK, _GREY, _RULE = (25, 30, 40), (90, 96, 108), (205, 210, 218)
# Colours that the colour-blind can tell apart; the words say the same.
_COLOURS = {LABEL_WORDS["P"]: (176, 62, 0), LABEL_WORDS["B"]: (0, 92, 160)}
_WIDTHS = {"Gene": 24, "Protein": 32, "Change": 20, "Result": 40, "Score": 14, "Points": 14}
_LINE = 4.4

_LEGEND = (
    (
        "What this is",
        f"{NOTICE} Each is one line of evidence, to be weighed with all others by a qualified "
        "person. Trisense is no medical device.",
    ),
    (
        "Result",
        "The likeliest of three classes: how ClinVar would class the variant, were pathogenic, "
        "benign and uncertain equally common. Any other result means that there is no prediction, "
        "and its comment says why.",
    ),
    (
        "Score",
        "From 0, benign, to 1, pathogenic. It judges the change of the protein alone, and says "
        "nothing of splicing. No score has seen its own gene's ClinVar labels.",
    ),
    ("P / B / V", "The probabilities of pathogenic, benign and uncertain."),
)


class _Report(FPDF):
    def __init__(self, release: str) -> None:
        super().__init__(orientation="landscape", format="A4")
        self.stamp = f"Trisense release {release}, {date.today():%Y-%m-%d}"
        self.set_margins(14, 14)
        self.set_auto_page_break(True, 16)
        self.set_draw_color(_RULE)
        self.set_title("Trisense variant report")

    def footer(self) -> None:
        self.set_y(-12)
        self.style(8, _GREY)
        self.cell(self.epw - 30, _LINE, f"{self.stamp}. {NOTICE}")
        self.cell(30, _LINE, f"Page {self.page_no()} of {{nb}}", align="R")

    def style(self, size: float, colour: tuple[int, int, int] = _INK, bold: bool = False) -> None:
        self.set_font("Helvetica", "B" if bold else "", size)
        self.set_text_color(colour)

    def paragraph(self, text: str, indent: float = 0) -> None:
        self.set_x(self.l_margin + indent)
        self.multi_cell(0, _LINE, _latin(text), align="L", new_x="LMARGIN", new_y="NEXT")

    def wrapped(self, text: str, width: float) -> list[str]:
        text = _latin(text)
        if self.get_string_width(text) < width - 2 * self.c_margin:
            return [text]
        lines = self.multi_cell(width, _LINE, text, dry_run=True, output=MethodReturnValue.LINES)
        return list(lines)  # type: ignore[arg-type]

    def row(
        self, cells: dict[str, str], widths: dict[str, float], comment: str, bold: bool
    ) -> bool:
        """Returns False, with nothing drawn, if the row needs a new page."""
        self.style(9, bold=bold)
        inputs = self.wrapped(cells["Input"], widths["Input"])
        self.style(8)
        notes = self.wrapped(comment, self.epw - 4) if comment else []
        if self.will_page_break((len(inputs) + len(notes)) * _LINE + 2):
            return False
        left, top = self.l_margin, self.y + _LINE
        for name, text in cells.items():
            self.style(9, _COLOURS.get(text, _INK), bold or text in _COLOURS)
            for number, line in enumerate(inputs if name == "Input" else [_latin(text)]):
                self.text(left + 1, top + number * _LINE, line)
            left += widths[name]
        self.style(8, _GREY)
        for number, line in enumerate(notes, len(inputs)):
            self.text(self.l_margin + 5, top + number * _LINE, line)
        self.set_y(self.y + (len(inputs) + len(notes)) * _LINE + 2)
        self.line(self.l_margin, self.y, self.l_margin + self.epw, self.y)
        return True


def _latin(text: str) -> str:
    """The PDF's built-in fonts have Latin-1 only. `{nb}` would become the page count."""
    return (
        printable(text)
        .encode("latin-1", "backslashreplace")
        .decode("latin-1")
        .replace("{nb}", "{ nb}")
    )


def render_pdf(columns: Columns, manifest: Manifest) -> bytes:
    if len(columns["input"]) > MOST_ROWS:
        raise TrisenseError(f"A PDF takes up to {MOST_ROWS:,} results; choose CSV for more")
    results = records(columns)
    names, rows = summaries(results)
    pdf = _Report(manifest["id"])
    pdf.add_page()
    pdf.style(18, bold=True)
    pdf.cell(0, 10, "Trisense variant report", new_x="LMARGIN", new_y="NEXT")
    pdf.style(9, _GREY)
    pdf.paragraph(f"{pdf.stamp}. {describe_reference(manifest)}")
    tally = Counter(row[names.index("Result")] for row in rows)
    pdf.paragraph(f"Results: {', '.join(f'{n:,} {name}' for name, n in tally.most_common())}.")
    pdf.ln(3)

    widths: dict[str, float] = {name: _WIDTHS.get(name, 0) for name in names}
    widths |= {"P / B / V": 32, "Evidence": 20}
    widths["Input"] = pdf.epw - sum(widths.values())
    header = {name: name for name in widths}
    pdf.row(header, widths, "", bold=True)
    for result, row in zip(results, rows, strict=True):
        chances = (result[name] for name in ("p_pathogenic", "p_benign", "p_vus"))
        cells = dict(zip(names, row, strict=True)) | {
            "Input": result["input"][:300],
            "P / B / V": " / ".join(f"{chance:.2f}" for chance in chances if chance is not None),
            "Evidence": result["evidence"] or "",
        }
        if not pdf.row(cells, widths, result["comments"][:2000], bold=False):
            pdf.add_page()
            pdf.row(header, widths, "", bold=True)
            pdf.row(cells, widths, result["comments"][:2000], bold=False)

    pdf.ln(5)
    if pdf.will_page_break(2 * len(_LEGEND) * _LINE):
        pdf.add_page()
    for term, meaning in _LEGEND:
        pdf.style(8, bold=True)
        pdf.cell(24, _LINE, term)
        pdf.style(8)
        pdf.paragraph(meaning, indent=24)
    return bytes(pdf.output())

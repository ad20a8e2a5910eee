"""The PDF, set by Typst from `pages/`. Results reach it as JSON, so no name or text is ever read as markup."""

import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import matplotlib
import typst

from diacritics.report.charts import MOST_PANELS, MOST_ROWS
from diacritics.report.findings import FEWEST_PARAGRAPHS
from diacritics.report.results import MEASURED, Results

_HERE = Path(__file__).parent


def render_pdf(results: Results, charts: dict[str, str]) -> bytes:
    sources = [MEASURED, *(source.id for source in results.sources)]
    given = {
        "charts": charts,
        "labels": {source: results.label_of(source) for source in sources},
        "set_names": {test_set.id: results.set_name(test_set.id) for test_set in results.test_sets},
        "limits": {"rows": MOST_ROWS, "panels": MOST_PANELS, "paragraphs": FEWEST_PARAGRAPHS},
    }
    with TemporaryDirectory() as chart_fonts:
        # Not matplotlib's whole folder: its font of last resort would turn a label with one rare letter into boxes.
        for name in ("DejaVuSans.ttf", "DejaVuSans-Bold.ttf"):
            shutil.copy(Path(matplotlib.get_data_path(), "fonts", "ttf", name), chart_fonts)
        return typst.compile(
            _HERE / "pages" / "report.typ",
            font_paths=[_HERE / "fonts", Path(chart_fonts)],
            ignore_system_fonts=True,  # every machine sets the same pages
            sys_inputs={"results": results.model_dump_json(), "given": json.dumps(given)},
        )

"""Show where the corrected scorer and SadeedDiac-25's own evaluator part ways. See --help."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent / "src"))  # for an environment that lacks the package

from diacritics.cli.scorer_comparison import main

if __name__ == "__main__":
    main()

"""The fitted numbers of the default classifier. `benchmarks/fit_classifier.py` writes them, and says how."""

import json

from kgstore.paths import packaged

WEIGHTS: dict[str, dict[str, float]] = json.loads(packaged("data", "classifier.json").read_bytes())

"""Save a model with LightGBM 2.0 or 2.1, which must be the installed release.

    python tests/imports/oracle/old_lightgbm.py lightgbm-2.1.txt

Then, with today's release, `python tests/imports/oracle FOLDER lightgbm-2.1.txt --only` records the
answers.
"""

import importlib
import sys

import numpy as np

# Those releases cannot import today's versions of these.
sys.modules.update(dict.fromkeys(["pandas", "sklearn"]))  # type: ignore[arg-type]
lgb = importlib.import_module("lightgbm")

rng = np.random.default_rng(0)
x = np.column_stack([rng.normal(size=(400, 2)).round(2), rng.integers(6, size=400)])
y = x[:, 0] + x[:, 1] + 2 * (x[:, 2] % 2) > 1
x[:40, 0] = np.nan
data = lgb.Dataset(x, y.astype(np.float32), categorical_feature=[2])
parameters = {"objective": "binary", "num_leaves": 6, "min_data_per_group": 5, "verbose": -1}
lgb.train(parameters, data, 3).save_model(sys.argv[1])

"""Writes scikit_learn.json: a small table, and what one round of HistGradientBoosting predicts."""

import json
from pathlib import Path

import numpy as np
import sklearn
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

ROWS = 150
OPTIONS = {"max_iter": 1, "learning_rate": 0.3, "max_leaf_nodes": 6, "min_samples_leaf": 7}


def main() -> None:
    random = np.random.default_rng(0)
    x = random.random((ROWS, 3)).round(3)
    value = (3 * x[:, 0] + np.sin(6 * x[:, 1]) * x[:, 2] + random.random(ROWS)).round(3)
    count = random.poisson(value + 1).astype(float)
    x[random.random(ROWS) < 0.15, 1] = np.nan
    weights = (0.5 + random.random(ROWS)).round(2)
    weights /= weights.mean()

    cases = []
    for loss, y, weight, l2 in [
        ("squared_error", value, None, 0.0),
        ("squared_error", value, weights, 2.0),
        ("poisson", count, None, 0.0),
        ("log_loss", np.digitize(value, [2]), weights, 2.0),
        ("log_loss", np.digitize(value, [1.5, 2.5]), weights, 1.0),
    ]:
        classifies = loss == "log_loss"
        kind = HistGradientBoostingClassifier if classifies else HistGradientBoostingRegressor
        model = kind(loss=loss, l2_regularization=l2, early_stopping=False, **OPTIONS)
        model.fit(x, y, sample_weight=weight)
        predicted = model.predict_proba(x) if classifies else model.predict(x)[:, None]
        cases.append(
            {
                "loss": loss,
                "l2": l2,
                "y": y.tolist(),
                "weights": None if weight is None else weight.round(9).tolist(),
                "predicted": predicted.round(7).tolist(),
            }
        )
    columns = [[None if np.isnan(cell) else cell for cell in column] for column in x.T.tolist()]
    table = {"scikit-learn": sklearn.__version__, "columns": columns}
    text = ",\n".join(json.dumps(line, separators=(",", ":")) for line in [table, *cases])
    Path(__file__).with_suffix(".json").write_text(f"[\n{text}\n]\n")


if __name__ == "__main__":
    main()

"""A synthetic table with every kind of column that pipelines take."""

import numpy as np
import pandas as pd

NUMBERS = ["age", "income", "spent"]


def table(rng: np.random.Generator, rows: int, floats: type = np.float64) -> pd.DataFrame:
    def gapped(values: np.ndarray, gap: object, share: float = 0.1) -> np.ndarray:
        return np.where(rng.random(rows) < share, np.array([gap], dtype=values.dtype), values)

    def words(names: list[str], gap: object = np.nan, share: float = 0.1) -> pd.Series:
        often = 1 / np.arange(1, len(names) + 1)
        chosen = rng.choice(np.array(names, dtype=object), rows, p=often / often.sum())
        return pd.Series(gapped(chosen, gap, share), dtype=object)

    return pd.DataFrame(
        {
            "age": gapped(rng.normal(40, 12, rows).round(1), np.nan).astype(floats),
            "income": rng.lognormal(10, 1, rows).round(2).astype(floats),
            "spent": gapped(rng.normal(0, 3, rows).round(1), 0.0, 0.4).astype(floats),
            "reading": gapped(rng.normal(5, 2, rows).round(2), -999.0).astype(floats),
            "grade": rng.choice([1, 2, 3, 5], rows),
            "zone": rng.choice([-4, 1200, 8001, 94110], rows),
            "member": rng.random(rows) < 0.4,
            "town": words(["Bern", "Zürich", "Basel", "Chur", "Sion", "Thun"]),
            "plan": words(["basic", "plus", "gold"], gap=None),
            "channel": words(["web", "shop", "?", "phone"], share=0),
            "product": words([f"item-{k}" for k in range(90)], share=0),
        }
    )


def signal(rng: np.random.Generator, x: pd.DataFrame) -> np.ndarray:
    """A number that depends on each column, and on its gaps."""
    total = rng.normal(0, 0.3, len(x))
    for name, column in x.items():
        codes = pd.factorize(column, use_na_sentinel=False)[0]
        if name in [*NUMBERS, "reading"]:
            ranks = column.rank(pct=True).fillna(1.2).to_numpy(dtype=float)
            total += 1.5 * np.sin(7 * ranks) + (column == 0).to_numpy()
        else:
            total += rng.normal(0, 1, codes.max() + 1)[codes]
    return total


def classes(value: np.ndarray, count: int) -> np.ndarray:
    return count * value.argsort().argsort() // len(value)

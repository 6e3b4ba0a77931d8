"""A grid search for scikit-learn's tree, by 5-fold squared error or log loss.

A limit on depth or leaves gives the top of the unlimited tree, so one fit scores every limit.
That makes the search ten times as fast as `GridSearchCV`.
"""

from collections import Counter
from itertools import product
from typing import Any

import numpy as np
from sklearn.model_selection import KFold
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from ..panel import LEAST_PROBABILITY

LEAF_ROWS = [1, 5, 20]
LIMITS = [
    *(("max_depth", depth) for depth in (3, 5, 8, 12, None)),
    *(("max_leaf_nodes", leaves) for leaves in (8, 32, 128, 512, 2048)),
]


def best_tree(x: np.ndarray, y: np.ndarray, classification: bool) -> Any:
    """The tree of the best setting, fitted to all the rows."""
    kind = DecisionTreeClassifier if classification else DecisionTreeRegressor
    criteria = ["gini", "entropy"] if classification else ["squared_error"]
    folds = KFold(5, shuffle=True, random_state=0).split(x)
    losses: Counter[Any] = Counter()
    for (train, test), criterion, rows in product(folds, criteria, LEAF_ROWS):
        setting = ("criterion", criterion), ("min_samples_leaf", rows)
        # With a limit on leaves the tree grows best first, and numbers its nodes in that order.
        tree = kind(**dict(setting), max_leaf_nodes=len(train), random_state=0)
        tree.fit(x[train], y[train])
        for limit in LIMITS:
            values = tree.tree_.value[last_nodes(tree, x[test], *limit), 0]
            if classification:
                shares = (values * (tree.classes_ == y[test, None])).sum(axis=1)
                losses[*setting, limit] -= np.log(shares.clip(LEAST_PROBABILITY)).sum()
            else:
                losses[*setting, limit] += np.sum((values[:, 0] - y[test]) ** 2)
    return kind(**dict(min(losses, key=losses.__getitem__)), random_state=0).fit(x, y)


def last_nodes(tree: Any, x: np.ndarray, limit: str, most: int | None) -> np.ndarray:
    """The leaf that each row would reach under a limit."""
    paths = tree.decision_path(x)
    nodes, starts = paths.indices, paths.indptr[:-1]
    if most is not None and limit == "max_depth":
        nodes = nodes * (tree.tree_.compute_node_depths()[nodes] <= most + 1)
    elif most is not None:
        nodes = nodes * (nodes < 2 * most - 1)
    return np.maximum.reduceat(nodes, starts)

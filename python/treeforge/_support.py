"""Which estimators can be exported. One that holds anything unknown might predict by it."""

from collections.abc import Iterable
from typing import Any

import sklearn
from sklearn import ensemble, tree

# A subclass comes before its base.
SUPPORTED = (
    tree.ExtraTreeRegressor,
    tree.ExtraTreeClassifier,
    tree.DecisionTreeRegressor,
    tree.DecisionTreeClassifier,
    ensemble.RandomForestRegressor,
    ensemble.RandomForestClassifier,
    ensemble.ExtraTreesRegressor,
    ensemble.ExtraTreesClassifier,
    ensemble.GradientBoostingRegressor,
    ensemble.GradientBoostingClassifier,
    ensemble.HistGradientBoostingRegressor,
    ensemble.HistGradientBoostingClassifier,
)

#: The methods through which these estimators predict.
METHODS = """
    predict predict_proba decision_function _raw_predict _raw_predict_init _predict_iterations
    _validate_X_predict _preprocess_X
"""

# What fitting leaves in each kind of object, from scikit-learn 1.4 to 1.10.
_ANY = "classes_ n_classes_ n_features_in_ feature_names_in_ n_outputs_ max_features_ "
_ENCODED = "is_categorical_ _preprocessor _categorical_counts _categorical_encoder "
_TREE = _ANY + _ENCODED + "tree_"
_FOREST = f"""{_ANY} {_ENCODED}
    estimator_ estimators_ oob_score_ oob_prediction_ oob_decision_function_ _n_samples
    _n_samples_bootstrap _sample_weight
"""
STATE = {
    "DecisionTree": _TREE,
    "ExtraTree": _TREE,
    "RandomForest": _FOREST,
    "ExtraTrees": _FOREST,
    "GradientBoosting": f"""{_ANY}
        estimators_ init_ n_estimators_ n_trees_per_iteration_ train_score_ oob_improvement_
        oob_score_ oob_scores_ _loss _rng
    """,
    "HistGradientBoosting": f"""{_ANY}
        is_categorical_ n_trees_per_iteration_ do_early_stopping_ train_score_ validation_score_
        _baseline_prediction _bin_mapper _feature_subsample_rng _is_categorical_remapped
        _label_encoder _loss _n_features _predictors _preprocessor _random_seed _scorer
        _use_validation_data
    """,
}
PARAMETERS = """
    alpha bootstrap categorical_features ccp_alpha class_weight criterion early_stopping init
    interaction_cst l2_regularization learning_rate loss max_bins max_depth max_features max_iter
    max_leaf_nodes max_samples min_impurity_decrease min_samples_leaf min_samples_split
    min_weight_fraction_leaf monotonic_cst n_estimators n_iter_no_change n_jobs oob_score quantile
    random_state scoring splitter subsample tol validation_fraction verbose warm_start
"""
#: What scikit-learn's machinery adds to any estimator.
BOOKKEEPING = "_metadata_request _sklearn_output_config _sklearn_version"


def supported_name(estimator: Any) -> str:
    """The name of the estimator's class in scikit-learn. Raises `TypeError` if it has none here."""
    kind = type(estimator)
    base = next((base for base in SUPPORTED if isinstance(estimator, base)), None)
    if base is None:
        raise TypeError(f"{kind.__name__} is not supported: {_advice(estimator)}")
    for method in METHODS.split():
        is_inherited = getattr(kind, method, None) is getattr(base, method, None)
        if not is_inherited or method in vars(estimator):
            raise TypeError(f"{kind.__name__} is not supported: it has its own {method}")

    name = str(base.__name__)
    family = name.removesuffix("Regressor").removesuffix("Classifier")
    # The library marks what it fits with an underscore. Other attributes are the user's own.
    fitted = [key for key in vars(estimator) if key.startswith("_") or key.endswith("_")]
    check_known(name, fitted, f"{STATE[family]} {BOOKKEEPING}")
    parameters = base().get_params(deep=False).items()
    changed = [
        key for key, default in parameters if getattr(estimator, key, default) is not default
    ]
    check_known(name, changed, PARAMETERS)
    return name


def check_known(owner: str, fields: Iterable[str], known: str) -> None:
    """Raises `TypeError` if any of the fields is not among the words of `known`."""
    if unknown := sorted(set(fields) - set(known.split())):
        raise TypeError(
            f"{owner} is not supported: in scikit-learn {sklearn.__version__} it has "
            f"{', '.join(unknown)}, which this treeforge does not know and which may change its "
            "predictions; upgrade treeforge"
        )


def _advice(estimator: Any) -> str:
    if type(estimator).__module__.split(".")[0] in ("xgboost", "lightgbm"):
        return "Treeforge reads the file that its save_model writes"
    if hasattr(estimator, "best_estimator_"):
        return "export its best_estimator_"
    if hasattr(estimator, "steps"):
        return (
            "its last step alone would give wrong answers on the pipeline's columns. Fit the "
            "estimator on the raw columns: trees need no scaling, and most take gaps as they are"
        )
    return "export takes " + ", ".join(base.__name__ for base in SUPPORTED)

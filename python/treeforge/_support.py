"""Which estimators can be exported. One that holds anything unknown might predict by it."""

import inspect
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
    ensemble.IsolationForest,
)

#: The methods through which these estimators predict.
METHODS = """
    predict predict_proba decision_function _raw_predict _raw_predict_init _predict_iterations
    _validate_X_predict _preprocess_X score_samples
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
    "IsolationForest": f"""{_ANY}
        estimator_ estimators_ estimators_features_ max_samples_ offset_ _max_samples _max_features
        _average_path_length_per_tree _decision_path_lengths _n_samples _sample_weight _seeds
    """,
}
_ENCODER = """
    categories dtype handle_unknown min_frequency max_categories categories_ _infrequent_enabled
    _infrequent_indices _default_to_infrequent_mappings
"""
_BRANCHES = "transformer_weights verbose_feature_names_out _transformers_feature_names_out "
_THRESHOLD = "estimator response_method estimator_ "
#: The parameters and the fitted state of each transformer and wrapper.
FIELDS = {
    "StandardScaler": "with_mean with_std n_samples_seen_ mean_ var_ scale_",
    "MinMaxScaler": """
        feature_range clip n_samples_seen_ scale_ min_ data_min_ data_max_ data_range_
    """,
    "MaxAbsScaler": "clip n_samples_seen_ max_abs_ scale_",
    "RobustScaler": "with_centering with_scaling quantile_range unit_variance center_ scale_",
    "Binarizer": "threshold",
    "KBinsDiscretizer": """
        n_bins encode strategy quantile_method dtype subsample bin_edges_ n_bins_ _encoder
    """,
    "SimpleImputer": """
        missing_values add_indicator keep_empty_features strategy fill_value _fit_dtype _fill_dtype
        indicator_ statistics_
    """,
    "MissingIndicator": """
        missing_values features sparse error_on_new _precomputed _n_features features_
    """,
    "OneHotEncoder": f"""{_ENCODER}
        sparse_output drop feature_name_combiner _drop_idx_after_grouping drop_idx_ _n_features_outs
    """,
    "OrdinalEncoder": _ENCODER + "unknown_value encoded_missing_value _missing_indices",
    "TargetEncoder": _ENCODER + "smooth target_type shuffle target_type_ target_mean_ encodings_",
    "FunctionTransformer": """
        func inverse_func validate accept_sparse check_inverse feature_names_out kw_args inv_kw_args
    """,
    "ColumnTransformer": f"""{_BRANCHES}
        transformers remainder sparse_threshold force_int_remainder_cols _columns _remainder
        _transformer_to_input_indices sparse_output_ transformers_ output_indices_
    """,
    "FeatureUnion": _BRANCHES + "transformer_list",
    "Pipeline": "steps transform_input memory",
    "FixedThresholdClassifier": _THRESHOLD + "pos_label threshold",
    "TunedThresholdClassifierCV": f"""{_THRESHOLD}
        scoring thresholds refit store_cv_results _curve_scorer best_score_ best_threshold_
        cv_results_
    """,
    "CalibratedClassifierCV": "estimator method ensemble calibrated_classifiers_",
    "TransformedTargetRegressor": """
        regressor transformer func inverse_func check_inverse _training_dim transformer_ regressor_
    """,
    "MultiOutputRegressor": "estimator estimators_",
    "MultiOutputClassifier": "estimator estimators_",
}
_HARMLESS = _ANY + "copy cv n_jobs random_state verbose"
PARAMETERS = """
    alpha bootstrap categorical_features ccp_alpha class_weight contamination criterion early_stopping init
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
    check_unchanged(estimator, base, METHODS)

    name = str(base.__name__)
    family = name.removesuffix("Regressor").removesuffix("Classifier")
    check_state(estimator, base, STATE[family], PARAMETERS)
    return name


def check_unchanged(estimator: Any, base: type, methods: str) -> None:
    """Raises `TypeError` if the estimator has its own version of one of the methods of `base`."""
    kind = type(estimator)
    for method in methods.split():
        own, inherited = (inspect.getattr_static(cls, method, None) for cls in (kind, base))
        # scikit-learn wraps `transform` anew in each class, for `set_output`.
        if inspect.unwrap(own) is not inspect.unwrap(inherited) or method in vars(estimator):  # type: ignore[arg-type]
            raise TypeError(f"{kind.__name__} is not supported: it has its own {method}")


def check_state(estimator: Any, base: type, state: str = "", parameters: str = "") -> None:
    """Raises `TypeError` for fitted state, or a parameter that is set, which is not known."""
    name = base.__name__
    known = f"{FIELDS[name]} {_HARMLESS}" if name in FIELDS else f"{state} {parameters}"
    # The library marks what it fits with an underscore. Other attributes are the user's own.
    fitted = [key for key in vars(estimator) if key.startswith("_") or key.endswith("_")]
    defaults = {key: own.default for key, own in inspect.signature(base).parameters.items()}
    changed = [key for key, own in defaults.items() if getattr(estimator, key, own) is not own]
    check_known(name, fitted + changed, f"{known} {BOOKKEEPING}")


def check_known(owner: str, fields: Iterable[str], known: str) -> None:
    """Raises `TypeError` if any of the fields is not among the words of `known`."""
    if unknown := sorted(set(fields) - set(known.split())):
        raise TypeError(
            f"{owner} is not supported: in scikit-learn {sklearn.__version__} it has "
            f"{', '.join(unknown)}, which this treeforge does not know and which may change its "
            "predictions; upgrade treeforge"
        )


def _advice(estimator: Any) -> str:
    if type(estimator).__module__.split(".")[0] in ("xgboost", "lightgbm", "catboost"):
        return "Treeforge reads the file that its save_model writes"
    names = ", ".join(base.__name__ for base in SUPPORTED)
    return f"export takes {names}, the boosters' estimators, and pipelines that end in those"

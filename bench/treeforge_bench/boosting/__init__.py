"""Boosted training beside LightGBM, XGBoost, CatBoost, scikit-learn and hessboost."""

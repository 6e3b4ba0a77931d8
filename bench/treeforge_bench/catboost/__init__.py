"""Times generated code beside CatBoost's own evaluator, on CatBoost's models."""

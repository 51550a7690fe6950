"""The entry point that registers the built-in metrics."""

from toolkit import MetricSpec, hookimpl


@hookimpl
def toolkit_register_metrics() -> list[MetricSpec]:
    at = "toolkit.metrics.formulas:"
    return [
        MetricSpec("accuracy", at + "accuracy", description="Share of right answers"),
        MetricSpec("error", at + "error", higher_is_better=False, description="Share of wrong answers"),
        MetricSpec("balanced_accuracy", at + "balanced_accuracy", description="Mean of the classes' recalls"),
        MetricSpec("f1_macro", at + "f1_macro", description="Mean of the classes' F1 scores"),
        MetricSpec("mcc", at + "mcc", description="Matthews correlation coefficient"),
        MetricSpec("kappa", at + "kappa", description="Cohen's kappa"),
        MetricSpec("gmean", at + "gmean", description="Geometric mean of the classes' recalls"),
        MetricSpec("roc_auc", at + "roc_auc", needs="scores", description="Mean one-against-rest ROC AUC"),
        MetricSpec("f1", at + "f1", needs="positive", description="F1 score of the positive class"),
        MetricSpec("precision", at + "precision", needs="positive", description="Of the positive class"),
        MetricSpec("recall", at + "recall", needs="positive", description="Of the positive class"),
    ]

"""Refits the probability aggregator on a judgments.csv with scikit-learn, and prints its figures as JSON."""
import csv
import json
import sys

import numpy as np
from sklearn import metrics
from sklearn.calibration import calibration_curve
from sklearn.linear_model import LogisticRegression

AGENTS = ["performance", "guidance", "risk"]
with open(sys.argv[1], newline="") as file:
    rows = sorted(csv.DictReader(file), key=lambda row: row["return_date"])
up = np.array([float(row["return"]) > 0 for row in rows])
dates = np.array([row["return_date"] for row in rows])
cuts = [np.searchsorted(dates, dates[len(rows) * fifths // 5 - 1], side="right") for fifths in (3, 4)]
train, dev, test = np.split(np.arange(len(rows)), cuts)


def features(agent):
    positive, neutral, negative = (
        np.log([float(row[f"{agent}_p_{label}"]) for row in rows]) for label in ("positive", "neutral", "negative")
    )
    return [positive - negative, neutral - (positive + negative) / 2]


def fit(agents):
    x = np.column_stack([column for agent in agents for column in features(agent)])
    x = (x - x[train].mean(axis=0)) / x[train].std(axis=0)
    grid = [0.001, 0.01, 0.1, 1, 10, 100]
    models = [LogisticRegression(C=c, solver="liblinear", tol=1e-10).fit(x[train], up[train]) for c in grid]
    model = min(models, key=lambda each: metrics.log_loss(up[dev], each.predict_proba(x[dev])[:, 1]))
    probability = model.predict_proba(x)[:, 1]
    return model, probability[test], probability[train].mean()


def scores(agents):
    _, probability, threshold = fit(agents)
    calls = probability > threshold
    return {
        "accuracy": metrics.accuracy_score(up[test], calls),
        "macro_f1": metrics.f1_score(up[test], calls, average="macro"),
        "balanced_accuracy": metrics.balanced_accuracy_score(up[test], calls),
    }


model, probability, threshold = fit(AGENTS)
names = [f"{agent}_{kind}" for agent in AGENTS for kind in ("log_odds", "neutral_log_odds")]
shares, means = calibration_curve(up[test], probability, n_bins=10, strategy="quantile")
print(json.dumps({
    "probability_aggregator": {
        "c": model.C,
        "threshold": threshold,
        "intercept": model.intercept_[0],
        "coefficients": dict(zip(names, model.coef_[0])),
    },
    "methods": {"probability_aggregator": scores(AGENTS)},
    "baselines": {
        **{f"{agent}_threshold": scores([agent]) for agent in AGENTS},
        **{f"without_{agent}": scores([other for other in AGENTS if other != agent]) for agent in AGENTS},
    },
    "probabilities": {"probability_aggregator": {
        "auc": metrics.roc_auc_score(up[test], probability),
        "brier": metrics.brier_score_loss(up[test], probability),
        "calibration": [{"share_up": share, "mean_probability": mean} for share, mean in zip(shares, means)],
    }},
}))

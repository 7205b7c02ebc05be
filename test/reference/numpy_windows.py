"""Prints each call's windows and controls under the three models, as JSON, by NumPy alone.

usage: numpy_windows.py DATA FACTORS WINDOWS
"""
import csv
import json
import sys
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np

data, factor_file = Path(sys.argv[1]), sys.argv[2]
windows = [tuple(map(int, window.split(":"))) for window in sys.argv[3].split(",")]
sessions = list(csv.DictReader(open(data / "nyse-trading-days.csv")))
place = {session["date"]: at for at, session in enumerate(sessions)}
bells = np.array([f"{session['date']} {session['close_et']}:00" for session in sessions])

closes = {}
for row in csv.DictReader(open(data / "prices.csv")):
    if row["ticker"] not in closes:
        closes[row["ticker"]] = np.full(len(sessions), np.nan)
    if row["date"] in place and row["adj_close"]:
        closes[row["ticker"]][place[row["date"]]] = float(row["adj_close"])
returns = {ticker: np.append(np.nan, close[1:] / close[:-1] - 1) for ticker, close in closes.items()}
market = returns["SPY"]

table = np.full((len(sessions), 4), np.nan)
for line in open(factor_file):
    if line[:8].isdigit():
        table[place[f"{line[:4]}-{line[4:6]}-{line[6:8]}"]] = [float(cell) / 100 for cell in line.split(",")[1:]]
factors, risk_free = table[:, :3], table[:, 3]


def fit(y, regressors, day):
    """The residuals of all days, and the coefficients."""
    x = np.column_stack([np.ones(len(y)), regressors])
    days = np.arange(day - 250, day - 10)
    days = days[np.isfinite(y[days]) & np.isfinite(x[days]).all(axis=1)]
    if len(days) < 120:
        return np.full(len(y), np.nan), np.full(x.shape[1], np.nan)
    coefficients = np.linalg.lstsq(x[days], y[days], rcond=None)[0]
    return y - x @ coefficients, coefficients


def known(values):
    values = values[np.isfinite(values)]
    return values if len(values) >= 120 else np.full(2, np.nan)


results = {"benchmark": {}, "market-model": {}, "factors": {}}
for line in open(data / "transcripts.jsonl"):
    call = json.loads(line)
    released = datetime.fromisoformat(call["released_at"]).astimezone(ZoneInfo("America/New_York"))
    day = int(np.searchsorted(bells, released.strftime("%Y-%m-%d %H:%M:%S"), side="right"))
    own = returns.get(call["ticker"], np.full(len(sessions), np.nan))
    residuals, (_, beta) = fit(own, market, day)
    controls = {
        "momentum": np.prod(1 + known(own[day - 250 : day - 20])) - 1,
        "volatility": np.std(known(own[day - 250 : day - 10]), ddof=1),
        "beta": beta,
    }
    for model, abnormal in zip(results, [own - market, residuals, fit(own - risk_free, factors, day)[0]]):
        cells = dict(controls)
        for first, last in windows:
            name, days = f"{first}_{last}".replace("-", "m"), abnormal[day + first : day + last + 1]
            cells |= {f"car_{name}": days.sum(), f"vol_{name}": days.std(ddof=1)}
        results[model][call["id"]] = {name: None if np.isnan(value) else value for name, value in cells.items()}
print(json.dumps(results))

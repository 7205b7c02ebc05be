"""usage: statsmodels_oracle.py TABLE FORMULA...

Prints statsmodels' fit of each formula, with a dummy for every value of a fixed effect.
"""

import json
import sys
import warnings

import pandas as pd
import statsmodels.formula.api as smf

# The variance of some dummies is negative, and none of them is compared.
warnings.filterwarnings("ignore", "invalid value encountered in sqrt")

table = pd.read_csv(sys.argv[1])
table["year"] = table.return_date.str[:4]
table["month"] = table.return_date.str[:7]


def fit(formula):
    terms, _, absorbed = formula.partition("|")
    effects = absorbed.replace("+", " ").split()
    outcome, *names = terms.replace("~", " ").replace("+", " ").split()
    rows = table.dropna(subset=[outcome, *names, *effects, "ticker", "return_date"])
    clusters = pd.DataFrame({name: pd.factorize(rows[name])[0] for name in ["ticker", "return_date"]})
    right = " + ".join(names + [f"C({effect})" for effect in effects])
    result = smf.ols(f"Q('{outcome}') ~ {right}", rows).fit(
        cov_type="cluster", cov_kwds={"groups": clusters.to_numpy()}, use_t=True
    )
    return {
        "n": int(result.nobs),
        "r_squared": result.rsquared,
        "coefficients": {
            name.lower(): {
                "estimate": result.params[name],
                "standard_error": result.bse[name],
                "t": result.tvalues[name],
                "p": result.pvalues[name],
                "interval": list(result.conf_int().loc[name]),
            }
            for name in names + ([] if effects else ["Intercept"])
        },
    }


print(json.dumps([fit(formula) for formula in sys.argv[2:]]))

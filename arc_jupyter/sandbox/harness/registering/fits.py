"""statsmodels fits as tables of terms, and SciPy's test results as named numbers."""

from __future__ import annotations

import re
import warnings
from typing import Any

import numpy as np
import pandas as pd

_OVERALL = {
    "n": "nobs",
    "df_resid": "df_resid",
    "r_squared": "rsquared",
    "r_squared_adjusted": "rsquared_adj",
    "pseudo_r_squared": "prsquared",
    "f": "fvalue",
    "f_p": "f_pvalue",
    "log_likelihood": "llf",
    "aic": "aic",
    "deviance": "deviance",
    "converged": "converged",
}
_RATIOS = {
    "Logit": "odds_ratio",
    "MNLogit": "odds_ratio",
    "ConditionalLogit": "odds_ratio",
    "Log": "ratio",
    "Poisson": "ratio",
    "NegativeBinomial": "ratio",
    "PHReg": "hazard_ratio",
}
_OF_A_TEST = {
    "statistic": "statistic",
    "slope": "slope",
    "intercept": "intercept",
    "rvalue": "r",
    "stderr": "se",
    "standard_error": "se",
    "df": "df",
    "dof": "df",
    "df_num": "df_num",
    "df_denom": "df_denom",
    "pvalue": "p",
}
# What a test's interval is for, which is seldom its statistic.
_ESTIMATES = {
    "TtestResult": "_estimate",
    "PearsonRResult": "statistic",
    "BinomTestResult": "statistic",
    "OddsRatioResult": "statistic",
    "RelativeRiskResult": "relative_risk",
}


def is_fit(value: Any) -> bool:
    return all(hasattr(type(value), name) or name in dir(value) for name in ("params", "bse", "conf_int"))


def terms_of(fit: Any) -> pd.DataFrame:
    """A row for each term, with 95% limits. Coefficients of logs and log odds come as ratios too."""
    index: pd.Index
    if np.ndim(fit.params) == 2:
        outcomes = list(fit.model._ynames_map.values())[1:]
        names = [_term(name) for name in fit.model.exog_names]
        index = pd.MultiIndex.from_product([outcomes, names], names=["Outcome", "Term"])
    else:
        given = fit.params.index if isinstance(fit.params, pd.Series) else fit.model.exog_names
        index = pd.Index([_term(str(name)) for name in given], name="Term")
    limits = np.asarray(fit.conf_int()).reshape(-1, 2)
    estimate, se, statistic, p = (np.ravel(part, "F") for part in (fit.params, fit.bse, fit.tvalues, fit.pvalues))
    parts = {"estimate": estimate, "SE": se, "low": limits[:, 0], "high": limits[:, 1], "statistic": statistic, "p": p}
    # A mixed model's variances follow its terms, divided by the residual variance. They are given whole in `overall`.
    count = len(fit.fe_params) if hasattr(fit, "fe_params") else len(index)
    terms = pd.DataFrame({name: part[:count] for name, part in parts.items()}, index=index[:count])
    family = getattr(fit.model, "family", None)
    if ratio := _RATIOS.get(type(family.link if family else fit.model).__name__):
        with np.errstate(over="ignore"):
            terms[[ratio, f"{ratio}_low", f"{ratio}_high"]] = np.exp(terms[["estimate", "low", "high"]].to_numpy())
        if type(fit.model).__name__ == "NegativeBinomial":
            terms.iloc[len(fit.model.exog.T) :, -3:] = np.nan  # the dispersion is no log
    return terms


def _term(name: str) -> str:
    """Patsy's C(genus, Treatment("Homo"))[T.Pan]:age is "genus: Pan × age"."""
    factors = re.split(r":(?![^\[]*\])(?![^(]*\))", name)
    for pattern, plain in (
        (r"""Q\(["'](.*?)["']\)""", r"\1"),
        (r"^C\(([^,]*?)(?:,.*)?\)(?=\[)", r"\1"),
        (r"(?<!\))\[(?:T\.)?(.*)\]$|(?<=\))\[T\.(.*)\]$", r": \1\2"),
        (r"\bnp\.", ""),
        (r"^I\((.*)\)$", r"\1"),
    ):
        factors = [re.sub(pattern, plain, factor) for factor in factors]
    return " × ".join(factors)


def overall_of(fit: Any) -> dict[str, Any]:
    found: dict[str, Any] = {"n": len(fit.model.endog)}
    for key, attribute in _OVERALL.items():
        # Which of these a fit has, and can compute, depends on its model and its covariance.
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            try:
                value = getattr(fit, attribute)
            except (AttributeError, NotImplementedError, ValueError):
                continue
        if isinstance(value, (bool, int, float, np.number, np.bool_)) and np.isfinite(value):
            found[key] = value
    if "converged" in (solver := getattr(fit, "mle_retvals", None) or {}):
        found["converged"] = bool(solver["converged"])
    if (groups := getattr(fit.model, "group_labels", None)) is not None:
        found["n_groups"] = len(groups)
    if hasattr(fit, "cov_re"):
        effects = zip(fit.model.data.exog_re_names or [], np.diag(fit.cov_re))  # noqa: B905 - for Python 3.9
        components = zip(fit.model.exog_vc.names, fit.vcomp)  # noqa: B905
        found |= {f"{name} variance": variance for name, variance in (*effects, *components)}
        found["residual variance"] = fit.scale
    return found


def _contrast(test: Any) -> dict[str, Any] | None:
    """What a fit's `t_test` gives. None for several contrasts, which make a table."""
    if np.size(test.effect) > 1:
        return None
    low, high = test.conf_int()[0]
    parts = {
        "estimate": test.effect,
        "SE": test.sd,
        "low": low,
        "high": high,
        "statistic": test.statistic,
        "p": test.pvalue,
    }
    return {key: np.asarray(value).item() for key, value in parts.items()}


def is_test(value: Any) -> bool:
    """Or a bootstrap. A table may have a column of these names."""
    named = hasattr(value, "pvalue") or hasattr(value, "confidence_interval")
    return named and not isinstance(value, (pd.Series, pd.DataFrame))


def parts_of_test(test: Any) -> dict[str, Any] | None:
    """None if it is no test. The parts are arrays if several were made at once."""
    if not is_test(test):
        return None
    if getattr(test, "effect", None) is not None and test.distribution in ("t", "norm"):
        return _contrast(test)
    numbers = {key: getattr(test, name) for name, key in _OF_A_TEST.items() if getattr(test, name, None) is not None}
    parts = {key: np.asarray(value).item() if np.size(value) == 1 else value for key, value in numbers.items()}
    interval = getattr(test, "confidence_interval", None) or getattr(test, "proportion_ci", None)
    if interval is None:
        return parts
    low, high = interval() if callable(interval) else interval
    estimate = {"estimate": getattr(test, name)} if (name := _ESTIMATES.get(type(test).__name__)) else {}
    return estimate | {"low": low, "high": high} | parts

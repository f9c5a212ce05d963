import numpy as np
import pandas as pd


def visits(seed=0, patients=60, each=10):
    """Each patient has a fingerprint in the features, and a coin flip for a label."""
    random = np.random.default_rng(seed)
    who = np.repeat(np.arange(patients), each)
    features = random.normal(size=(patients, 3))[who] + random.normal(scale=0.05, size=(len(who), 3))
    return pd.DataFrame(features.round(3), columns=list("abc")).assign(
        patient_id=[f"P{number:03}" for number in who],
        visit_date=np.tile(pd.date_range("2024-01-15", periods=each, freq="30D"), patients),
        relapse=random.permutation(np.resize(["no", "yes"], patients))[who],
    )

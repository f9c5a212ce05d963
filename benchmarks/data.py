"""How long the profile of a large data file takes. Run: python benchmarks/data.py"""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from arc_jupyter.experiment.user_data import describe_data


def long_table(rows: int) -> pd.DataFrame:
    random = np.random.default_rng(0)
    return pd.DataFrame(random.normal(size=(rows, 6)).round(3), columns=list("abcdef")).assign(
        patient_id=[f"P{number}" for number in random.integers(rows // 10, size=rows)],
        day=pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(1500, size=rows), unit="D"),
        ward=random.choice(["east", "East", "west", "NA"], size=rows),
        score=random.integers(100, size=rows),
    )


def main() -> None:
    tables = {
        "50,000 rows of 10 columns": long_table(50_000),
        "1,000,000 rows of 10 columns": long_table(1_000_000),
        "200 rows of 20,000 columns": pd.DataFrame(np.random.default_rng(0).poisson(20, (200, 20_000))).add_prefix("g"),
    }
    with TemporaryDirectory() as folder:
        for number, (title, table) in enumerate(tables.items()):
            path = Path(folder, f"{number}.csv")
            table.to_csv(path, index=False)
            started = time.process_time()
            profile = describe_data([path])
            print(f"{title}: {time.process_time() - started:.1f} s of processor time, {len(profile):,} characters")


if __name__ == "__main__":
    main()

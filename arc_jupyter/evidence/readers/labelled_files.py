"""SPSS, Stata and SAS files, with their labels and declared missing codes."""

from pathlib import Path
from typing import Any

from arc_jupyter.evidence.readers.data_table import DataTable, call, rows_within

READERS = {
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".por": "read_por",
    ".dta": "read_dta",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
}


def read_labelled(path: Path, most_cells: int | None) -> DataTable:
    import pyreadstat

    reader = READERS[path.suffix.lower()]

    def opening(**options: Any) -> str:
        return f"import pyreadstat\ndata, meta = {call(f'pyreadstat.{reader}', **options)}"

    try:
        declared = {"user_missing": True} if reader == "read_sav" else {}
        _, meta = getattr(pyreadstat, reader)(str(path), metadataonly=True, **declared)
        most_rows = rows_within(most_cells, meta.number_columns)
        table = DataTable.opened(opening(row_limit=most_rows + 1 if most_rows else 0), path)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise ValueError(error) from None
    table.opening = opening()
    table.labels = {name: label for name, label in meta.column_names_to_labels.items() if label}
    table.value_labels = meta.variable_value_labels
    for name, ranges in meta.missing_ranges.items():
        codes = [f"{span['lo']}" if span["lo"] == span["hi"] else f"{span['lo']} to {span['hi']}" for span in ranges]
        table.note(name, f"the file declares {', '.join(codes)} as missing, and they are read as gaps")
    # A column with labels on only some values, such as the ends of a scale, stays numbers.
    named = [name for name, labels in table.value_labels.items() if table.frame[name].dropna().isin(labels).all()]
    table.convert(dict.fromkeys(named, 'data[column].astype("category").map(meta.variable_value_labels[column])'))
    return table

import gzip
import io
import json
import re

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arc_jupyter.errors import BadInput
from arc_jupyter.evidence.readers.data_files import read_table, read_tables, reading_requirements

CLEAN = """site,day,dose,cured
north,2024-01-31,1.5,yes
south,2024-02-01,1200.25,no
north,2024-02-13,,yes
south,2024-03-04,-3.5,
north,2024-03-05,0.25,yes
south,2024-03-06,8.5,no
"""
TABLE = pd.read_csv(io.StringIO(CLEAN), parse_dates=["day"])
RECORDS = json.loads(pd.read_csv(io.StringIO(CLEAN)).to_json(orient="records"))
SAVED = {
    "clean.csv": CLEAN,
    "german.csv": TABLE.to_csv(index=False, sep=";", decimal=",", date_format="%d.%m.%Y").replace("1200", "1.200"),
    "quoted_commas.csv": TABLE.to_csv(index=False, decimal=","),
    "american.csv": TABLE.to_csv(index=False, date_format="%m/%d/%y").replace("1200.25", '"$1,200.25"'),
    "british.csv": TABLE.to_csv(index=False, date_format="%d/%m/%Y"),
    "worded.csv": TABLE.to_csv(index=False, date_format="%b %d, %Y"),
    "compact.csv": TABLE.to_csv(index=False, date_format="%Y%m%d"),
    "serial.csv": TABLE.assign(day=(TABLE.day - pd.Timestamp("1899-12-30")).dt.days).to_csv(index=False),
    "windows.CSV": "\ufeffsep=,\r\n" + CLEAN.replace("\n", "\r\n"),
    "titled.csv": "Trial of 2024,,,\n,,,\n" + CLEAN + ",,,\nExported on a Monday,,,\n",
    "total.csv": CLEAN + "Total,,1207,\n",
    "preamble.csv": "Logger,Serial,Firmware,Interval\nCR1,A7,4.1,60\n\n" + CLEAN,
    "wider_preamble.csv": "TOA5,a,b,c,d,e\n" + CLEAN.replace("cured\n", "cured\n,TS,mg,\n,,Avg,\n"),
    "units.csv": CLEAN.replace("cured\n", "cured\n,,mg,\n"),
    "mac.csv": CLEAN.replace("cured\n", "cured\n,,mg,\n").replace("\n", "\r"),
    "joined.csv": CLEAN.replace("north,2024-02-13", "site,day,dose,cured\n\nnorth,2024-02-13"),
    "spaced.csv": CLEAN.replace(",", " , ").replace("-3.5", "−3.5"),
    "cased.csv": CLEAN.replace("0.25,yes", "0.25,YES"),
    "from_r.csv": TABLE.set_axis(range(1, 7)).to_csv(na_rep="NA"),
    "trailing.csv": CLEAN.replace("\n", ",\n").replace("cured,", "cured"),
    "tabs.txt": CLEAN.replace(",", "\t"),
    "aligned.dat": "# A trial\n" + TABLE.to_string(index=False, na_rep="NA"),
    "commented.dat": "# " + TABLE.to_csv(index=False, sep=" ", na_rep="nan"),
    "records.json": json.dumps(RECORDS),
    "wrapped.json": json.dumps({"version": 2, "rows": RECORDS}),
    "lines.jsonl": "\n".join(map(json.dumps, RECORDS)),
    "split.json": TABLE.astype({"day": str}).to_json(orient="split"),
    "columns.json": json.dumps({name: [row[name] for row in RECORDS] for name in TABLE}),
}


def assert_reads_as(path, expected, monkeypatch):
    """By the reader, and by the code that it hands on, under the file's bare name."""
    table, variables = read_table(path), {"pd": pd}
    monkeypatch.chdir(path.parent)
    exec(table.code(path.name), variables)
    pd.testing.assert_frame_equal(variables["data"], table.frame)
    pd.testing.assert_frame_equal(table.frame.fillna(np.nan), expected, check_dtype=False, check_categorical=False)
    assert table.frame.dtypes.map(lambda dtype: dtype.kind).equals(expected.dtypes.map(lambda dtype: dtype.kind))


@pytest.fixture
def saved(tmp_path):
    def save(text, name="data.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8", newline="")
        return tmp_path / name

    return save


@pytest.mark.parametrize("name", SAVED)
def test_a_text_file_as_people_save_it_is_the_clean_table(name, saved, monkeypatch):
    assert_reads_as(saved(SAVED[name], name), TABLE, monkeypatch)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.xlsx", lambda path: TABLE.to_excel(path, index=False, startrow=2, startcol=1)),
        ("b.xlsx", lambda path: TABLE.to_excel(path, index=False, na_rep="#N/A")),
        ("a.parquet", lambda path: TABLE.set_index("site").to_parquet(path)),
        ("a.feather", TABLE.to_feather),
        ("a.csv.gz", lambda path: path.write_bytes(gzip.compress(CLEAN.encode()))),
        ("a.sav", lambda path: pyreadstat.write_sav(TABLE, path)),
        ("a.dta", lambda path: pyreadstat.write_dta(TABLE, path)),
        ("a.xpt", lambda path: pyreadstat.write_xport(TABLE, path)),
    ],
)
def test_other_formats_give_the_same_table(name, write, tmp_path, monkeypatch):
    write(tmp_path / name)
    assert_reads_as(tmp_path / name, TABLE, monkeypatch)


def test_spss_labels_and_missing_codes_are_applied(tmp_path):
    pyreadstat.write_sav(
        pd.DataFrame({"mood": [2.0, 1, 9, 2], "pain": [1.0, 2, 3, 1]}),
        tmp_path / "a.sav",
        column_labels={"mood": "How do you feel?"},
        variable_value_labels={"mood": {1: "low", 2: "high", 9: "refused"}, "pain": {1: "none", 3: "worst"}},
        missing_ranges={"mood": [9]},
    )

    table = read_table(tmp_path / "a.sav")

    assert table.frame.mood.cat.categories.tolist() == ["low", "high"]
    assert table.frame.mood.cat.codes.tolist() == [1, 0, -1, 1]
    assert table.frame.pain.tolist() == [1, 2, 3, 1]
    assert table.labels == {"mood": "How do you feel?"}
    assert reading_requirements([tmp_path]) == ["pyreadstat"]


def test_statas_lettered_missing_values_are_gaps(tmp_path):
    frame = pd.DataFrame({"income": [10.0, "a", 30.0]})
    pyreadstat.write_dta(frame, tmp_path / "a.dta", missing_user_values={"income": ["a"]})
    assert read_table(tmp_path / "a.dta").frame.income.fillna(-1).tolist() == [10, -1, 30]


@pytest.mark.parametrize(
    ("cells", "levels"),
    [
        ("yes no NA yes", {"yes", "no"}),
        ("yes no None yes", {"yes", "no"}),
        ("Yes yes yes. yes no NO no", {"yes", "no"}),
        ("aspirin None statin N/A", {"aspirin", "None", "statin"}),
        ("DE NA ZA US", {"DE", "NA", "ZA", "US"}),
        ("EMEA NA APAC", {"EMEA", "NA", "APAC"}),
        ("Na K Ca NA", {"Na", "K", "Ca"}),
        ("+ - + ?", {"+", "-"}),
        ("AA Aa aa AA Aa aa", {"AA", "Aa", "aa"}),
        ("01234 98765 00501", {"01234", "98765", "00501"}),
        ("038.9 250.10 250.1 486", {"038.9", "250.10", "250.1", "486"}),
        ("038.9 250.1 007.0", {38.9, 250.1, 7.0}),
    ],
)
def test_gaps_and_spellings_are_told_from_real_levels(cells, levels, saved):
    text = "x,level\n" + "".join(f"{'NA' if at == 1 else at},{cell}\n" for at, cell in enumerate(cells.split()))
    frame = read_table(saved(text)).frame
    assert set(frame.level.dropna()) == levels
    assert frame.x.isna().sum() == 1


def test_a_first_row_of_data_is_not_taken_for_a_header(saved):
    assert read_table(saved("Ann Lee,34,1.5\nBo Chan,51,2.5\nCy Roe,29,0.5\n")).frame.column_2.tolist() == [34, 51, 29]
    assert len(read_table(saved("P001,flu\nP002,gout\nP003,flu\n", "c.csv")).frame) == 3
    assert list(read_table(saved("who,treatment\nAnn,treatment\nBo,control\n", "d.csv")).frame) == ["who", "treatment"]
    assert list(read_table(saved("land,2019,2020\nPeru,1,2\nChad,3,4\n", "b.csv")).frame) == ["land", "2019", "2020"]


def test_quarters_are_dates_and_versions_are_not(saved):
    frame = read_table(saved("x,quarter,version\n1,2020Q4,1.2.10\n2,2021-Q1,1.3.11\n")).frame
    assert (frame.quarter.dt.month.tolist(), frame.version.tolist()) == ([10, 1], ["1.2.10", "1.3.11"])


def test_dates_that_can_be_read_either_way_are_not_guessed(saved):
    table = read_table(saved("x,day\n1,01/02/2024\n2,03/04/2024\n"))
    assert table.frame.day.tolist() == ["01/02/2024", "03/04/2024"]
    assert "day or the month first" in table.doubts["day"].message


def test_each_sheet_is_a_table_and_a_column_chooses_among_them(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame({"k": ["a", "b"], "v": [1, 2]}).to_excel(book, sheet_name="costs", index=False)
        TABLE.to_excel(book, sheet_name="visits", index=False)

    assert [table.sheet for table in read_tables(tmp_path / "a.xlsx")] == ["costs", "visits"]
    assert read_table(tmp_path / "a.xlsx", holding="Cured").sheet == "visits"
    with pytest.raises(BadInput, match="several sheets: costs, visits"):
        read_table(tmp_path / "a.xlsx")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", b"a,b\n1,2\n3,4\n5,6\n7,8\n1,2,3\n", "Expected 2 fields in line 6"),
        ("a.csv", b"a,a\n1,2\n", 'two columns "a"'),
        ("a.csv", b"a,b\nJos\xe9,2\n", "not UTF-8"),
        ("a.csv", b"", "holds no table"),
        ("a.json", b'[{"a": 1},', "line 1"),
        ("a.dta", b"no Stata", "cannot be read"),
        ("a.xlsx", b"no Excel", "cannot be read"),
    ],
)
def test_a_broken_file_is_refused_with_the_cause(name, content, cause, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(BadInput, match=re.escape(cause)):
        read_tables(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("notes.txt", b"She came in, tired.\nHe left, at last.\nNobody knew why.\n"),
        ("raw.dat", bytes(range(256))),
        ("model.sav", b"\x80\x04pickle"),
        ("config.json", b'{"rate": 0.1, "layers": [1, 2]}'),
    ],
)
def test_a_file_of_another_kind_is_no_table(name, content, tmp_path):
    (tmp_path / name).write_bytes(content)
    assert read_tables(tmp_path / name) == []


@settings(max_examples=25)
@given(st.text("ab'\"\\[](){}#;\n column FILE", min_size=1).map(str.strip).filter(bool))
def test_any_column_name_stays_text_in_the_code(tmp_path_factory, name):
    path = tmp_path_factory.mktemp("names") / "it's (FILE).parquet"
    pd.DataFrame({name: [" 1", "2 "], "z": [1, 2]}).to_parquet(path)
    assert read_table(path).frame[name].tolist() == [1, 2]


def test_merged_cells_name_their_columns_and_hold_for_their_rows(tmp_path, monkeypatch):
    book = openpyxl.Workbook()
    for row in (["site", "before", None, "after"], [None, "mass", "bp", "mass", "bp"], ["north", 1.5, 2, 3.5, 4]):
        book.active.append(row)
    book.active.append([None, 5.5, 6, 7.5, 8])
    book.active.append([None, 9.5, 1, 2.5, 3])
    for span in ("A1:A2", "B1:C1", "D1:E1", "A3:A4"):
        book.active.merge_cells(span)
    book.save(tmp_path / "merged.xlsx")
    expected = "site,before mass,before bp,after mass,after bp\nnorth,1.5,2,3.5,4\nnorth,5.5,6,7.5,8\n,9.5,1,2.5,3"
    assert_reads_as(tmp_path / "merged.xlsx", pd.read_csv(io.StringIO(expected)), monkeypatch)


def test_a_first_row_with_gaps_is_no_part_of_the_header(saved):
    frame = read_table(saved("name,dose,\nSmith,,left\nJones,1.5,\nLee,2.5,late\nKim,3.5,late\nRoy,4.5,late\n")).frame
    assert list(frame["name"]) == ["Smith", "Jones", "Lee", "Kim", "Roy"]


@pytest.mark.parametrize("cells", [["1,2", "3", "2,4"], ["25/03/55", "13/04/62", "01/05/85"]])
def test_ticked_options_and_years_of_no_clear_century_stay_text(cells, saved):
    table = read_table(saved(pd.DataFrame({"id": list("abc"), "x": cells}).to_csv(index=False)))
    assert list(table.frame["x"]) == cells and "x" in table.doubts


def test_a_source_below_long_names_is_no_row(saved):
    text = "country,gdp\nSt Kitts and Nevis,1.5\nChad,2.5\nPeru,3.5\n,\nUpdated: 2024,\n"
    assert list(read_table(saved(text)).frame["gdp"]) == [1.5, 2.5, 3.5]

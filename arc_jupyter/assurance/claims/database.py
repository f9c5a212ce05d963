"""Tables in a DuckDB that answers one SELECT at a time, with no files, no network, and limits of time and memory."""

import json
import math
import re
import threading
import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import duckdb
import numpy as np
import pandas as pd

from arc_jupyter.evidence.statistics import holm, p_value

MOST_SECONDS = 10.0
MOST_CHARACTERS = 20_000
MOST_ROWS = 10_000
_LOCKED: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "temp_directory": "",
    "memory_limit": "2GB",
    "threads": 1,  # so that sums and ties come out the same each time
}
# Chance and the clock are not data, and the others can fill memory that DuckDB's limit does not count.
_REFUSED = {"random", "uuid", "uuidv4", "uuidv7", "gen_random_uuid", "now", "today", "getenv", "current_setting"} | {
    *("repeat", "lpad", "rpad", "range", "generate_series", "list_resize", "array_resize", "sleep_ms", "bitstring"),
    *("printf", "format", "bar"),
}
# These errors arise before any row is read. Others may quote a value, which the reader must not see.
_ABOUT_NAMES = (duckdb.ParserException, duckdb.BinderException, duckdb.CatalogException)

Row = tuple[Any, ...]
Sample = list[float]
_NUMBER, _SAMPLE, _GROUPS = "DOUBLE", "DOUBLE[]", "DOUBLE[][]"


class QueryFault(Exception):
    """A query that answers nothing. The message holds no value from the tables."""


@dataclass(frozen=True)
class ParsedQuery:
    functions: set[str]
    constants: set[float]
    constant_columns: set[int]
    """Places in the answer that name no column."""


class Database:
    def __init__(self, tables: Mapping[str, pd.DataFrame], seconds: float = MOST_SECONDS) -> None:
        self._seconds = seconds
        self._connection = duckdb.connect(":memory:", config=_LOCKED)
        for name, table in tables.items():
            if len(table.columns):
                self._connection.register("incoming table", table)
                self._connection.execute(f'CREATE TABLE {quoted(name)} AS FROM "incoming table"')
                self._connection.unregister("incoming table")
        for name, function in FUNCTIONS.items():
            types: list[Any] = [duckdb.sqltype(name) for name in function.takes]
            special: Any = "special"
            returns = duckdb.sqltype(function.returns)
            self._connection.create_function(name, function.callback, types, returns, null_handling=special)
        self._connection.execute("SET enable_external_access = false; SET lock_configuration = true")

    def close(self) -> None:
        self._connection.close()

    def parse(self, sql: str) -> ParsedQuery:
        """Raises QueryFault unless it is one SELECT over the tables alone."""
        if len(sql) > MOST_CHARACTERS:
            raise QueryFault(f"The query is longer than {MOST_CHARACTERS:,} characters.")
        try:
            [(text,)] = self._connection.execute("SELECT json_serialize_sql(?, skip_empty := true)", [sql]).fetchall()
            tree = json.loads(text)
        except (duckdb.Error, RuntimeError, ValueError):
            raise QueryFault("The query cannot be parsed.") from None
        if tree["error"] or len(tree.get("statements", [])) != 1:
            raise QueryFault(f"The query is not one SELECT. {tree.get('error_message', '')[:200]}".strip())
        nodes = list(_nodes(tree))
        functions = {node["function_name"].lower() for node in nodes if "function_name" in node}
        sources = {node["function"]["function_name"].lower() for node in nodes if node.get("type") == "TABLE_FUNCTION"}
        if refused := (functions & _REFUSED) | (sources - {"unnest"}):
            raise QueryFault(f"The function {min(refused)} is not available.")
        if any(node.get("sample") for node in nodes):
            raise QueryFault("A sample of the rows proves nothing.")
        outputs = tree["statements"][0]["node"].get("select_list", [])
        return ParsedQuery(
            functions,
            {value for node in nodes if (value := _constant(node)) is not None},
            {place for place, output in enumerate(outputs) if not any(map(_reads_rows, _nodes(output)))},
        )

    def answer(self, sql: str) -> Row:
        """The query's one row. Rows that all say the same count as one."""
        load_for(sql)
        timer = threading.Timer(self._seconds, self._connection.interrupt)
        timer.start()
        try:
            statements = self._connection.extract_statements(sql)
            if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
                raise QueryFault("The query is not one SELECT.")
            rows = self._connection.execute(statements[0]).fetchmany(MOST_ROWS + 1)
        except duckdb.InterruptException:
            raise QueryFault(f"The query took more than {self._seconds:g} seconds.") from None
        except _ABOUT_NAMES as error:
            raise QueryFault(" ".join(str(error).partition("\n\nLINE")[0].split())[:300]) from None
        except (duckdb.Error, ArithmeticError) as error:
            raise QueryFault(f"The query failed on the rows ({type(error).__name__}).") from None
        finally:
            timer.cancel()
        if not rows:
            raise QueryFault("The query finds no row.")
        if len(rows) > MOST_ROWS or any(row != rows[0] for row in rows[1:]):
            raise QueryFault("The query gives several rows, not one.")
        return rows[0]


@cache
def reserved_words() -> set[str]:
    with duckdb.connect() as connection:
        query = "SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category IN ('reserved', 'type_function')"
        return {word for (word,) in connection.execute(query).fetchall()}


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _nodes(tree: Any) -> Iterator[dict[str, Any]]:
    waiting = [tree]
    while waiting:
        node = waiting.pop()
        if isinstance(node, dict):
            yield node
            waiting += node.values()
        elif isinstance(node, list):
            waiting += node


def _reads_rows(node: dict[str, Any]) -> bool:
    return node.get("type") in ("COLUMN_REF", "STAR", "BASE_TABLE") or node.get("function_name") == "count_star"


def _constant(node: dict[str, Any]) -> float | None:
    literal = node.get("literal") or {}
    try:
        return float(literal.get("text", ""))
    except ValueError:
        return None


@dataclass(frozen=True)
class SqlFunction:
    compute: Callable[..., Any]
    takes: tuple[str, ...]
    is_test: bool = True
    returns: str = _NUMBER

    @property
    def callback(self) -> Callable[..., Any]:
        """DuckDB counts a callback's parameters."""
        by_count: dict[int, Callable[..., Any]] = {
            1: lambda a: self._answer(a),
            2: lambda a, b: self._answer(a, b),
            3: lambda a, b, c: self._answer(a, b, c),
        }
        return by_count[len(self.takes)]

    def _answer(self, *arguments: Any) -> float | list[float] | None:
        if any(argument is None for argument in arguments):
            return None
        with warnings.catch_warnings(action="ignore"):
            result = self.compute(*arguments)
        if self.returns == _SAMPLE:
            return [float(value) for value in result]
        return float(result) if result is not None and math.isfinite(result) else None


def _scipy() -> Any:
    """Its import takes a second, which most audits never need to spend."""
    from scipy import stats

    return stats


def _present(sample: list[float | None]) -> Sample:
    return [value for value in sample if value is not None]


def _pairs(first: list[float | None], second: list[float | None]) -> tuple[Sample, Sample]:
    both = [(a, b) for a, b in zip(first, second, strict=True) if a is not None and b is not None]
    return [a for a, _ in both], [b for _, b in both]


def _paired(compute: Callable[[Sample, Sample], Any]) -> SqlFunction:
    return SqlFunction(lambda a, b: compute(*_pairs(a, b)), (_SAMPLE, _SAMPLE))


def _unpaired(compute: Callable[[Sample, Sample], Any]) -> SqlFunction:
    return SqlFunction(lambda a, b: compute(_present(a), _present(b)), (_SAMPLE, _SAMPLE))


def _of_groups(test: str) -> SqlFunction:
    return SqlFunction(lambda groups: getattr(_scipy(), test)(*map(_present, groups)).pvalue, (_GROUPS,))


def _spearman(first: list[float | None], second: list[float | None]) -> float:
    a, b = (pd.Series(sample, dtype=float).rank() for sample in _pairs(first, second))
    return a.corr(b)


_WITHOUT_SCIPY_STATS = {"paired_t_p", "welch_t_p", "spearman", "holm"}
FUNCTIONS = {
    "paired_t_p": _paired(lambda a, b: p_value("paired t", a, b)),
    "paired_t": _paired(lambda a, b: _scipy().ttest_rel(a, b).statistic),
    "wilcoxon_p": _paired(lambda a, b: p_value("Wilcoxon", a, b)),
    "pearson_p": _paired(lambda a, b: _scipy().pearsonr(a, b).pvalue),
    "spearman_p": _paired(lambda a, b: _scipy().spearmanr(a, b).pvalue),
    "welch_t_p": _unpaired(lambda a, b: p_value("Welch t", a, b)),
    "welch_t": _unpaired(lambda a, b: _scipy().ttest_ind(a, b, equal_var=False).statistic),
    "student_t_p": _unpaired(lambda a, b: _scipy().ttest_ind(a, b).pvalue),
    "student_t": _unpaired(lambda a, b: _scipy().ttest_ind(a, b).statistic),
    "mann_whitney_p": _unpaired(lambda a, b: _scipy().mannwhitneyu(a, b).pvalue),
    "anova_p": _of_groups("f_oneway"),
    "kruskal_p": _of_groups("kruskal"),
    "friedman_p": _of_groups("friedmanchisquare"),
    "fisher_p": SqlFunction(lambda counts: _scipy().fisher_exact(counts).pvalue, (_GROUPS,)),
    "binomial_p": SqlFunction(lambda k, n, p: _scipy().binomtest(round(k), round(n), p).pvalue, (_NUMBER,) * 3),
    "t_p": SqlFunction(lambda t, degrees: 2 * _scipy().t.sf(abs(t), degrees), (_NUMBER,) * 2),
    "chi2_p": SqlFunction(lambda chi2, degrees: _scipy().chi2.sf(chi2, degrees), (_NUMBER,) * 2),
    "spearman": SqlFunction(_spearman, (_SAMPLE,) * 2, is_test=False),
    "t_quantile": SqlFunction(lambda q, degrees: _scipy().t.ppf(q, degrees), (_NUMBER,) * 2, is_test=False),
    "holm": SqlFunction(lambda p: holm(np.array(p, dtype=float)), (_SAMPLE,), is_test=False, returns=_SAMPLE),
}


def load_for(sql: str) -> None:
    """Before a query is timed, so that the import does not count against it."""
    if (FUNCTIONS.keys() - _WITHOUT_SCIPY_STATS).intersection(re.findall(r"\w+", sql.lower())):
        _scipy()


def test_of(function: str) -> str:
    """A test's statistic and its p-value are one test."""
    return function.lower().removesuffix("_p")

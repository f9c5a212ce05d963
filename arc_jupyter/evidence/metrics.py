"""What a metric's name says: its unit, its split and, where the name leaves no doubt, which way is better.

A name is read as a measure and the words that qualify it. What follows the measure changes its meaning, as in
accuracy_rank, unless it is known not to. What comes before it is harmless to a term of art, as in forecast_rmse, but
decides what an everyday word means: fit_time is a cost, and survival_time is not.
"""

import re
from typing import Literal, NamedTuple
from unicodedata import normalize

from arc_jupyter.schema.plan import Metric


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


Direction = Literal["maximize", "minimize", "none"]
_TERMS_OF_ART: dict[Direction, frozenset[str]] = {
    "maximize": word_set(
        "accuracy acc bacc f1 auroc rocauc auprc iou miou ndcg mrr nmi jaccard r2 mcc bleu rouge rougel meteor psnr "
        "ssim silhouette top1 top5 sisdr pesq stoi chrf cider bertscore sharpe hypervolume goodput throughput speedup "
        "trustworthiness npmi elbo kge fps qps iops"
    ),
    "minimize": word_set(
        "logloss mse rmse mae mape smape rmsle nll perplexity wer fid ece brier regret crps mase nrmse wape lpips eer "
        "makespan misclassification nlpd nmse tardiness pehe aic bic runtime walltime wallclock"
    ),
}
COSTS = word_set(
    "time latency duration elapsed seconds secs sec ms mins minutes hours memory mem ram vram rss exectime buildtime"
)
_EVERYDAY: dict[Direction, frozenset[str]] = {
    "maximize": word_set(
        "precision recall auc ap map dice specificity sensitivity tpr tnr ppv npv ari ami kappa reward return success "
        "snr sdr sinr mos tss purity spearman pearson ess concordance hit hits nse solved speed tps rps"
    ),
    "minimize": COSTS
    | word_set(
        "loss error err errors ppl cer inertia cost evals evaluations fpr fnr fdr deviance mismatch violations rmsd "
        "ber bpc collisions ibs rtf forgetting iterations"
    ),
}
_NEUTRAL = word_set(
    "train training test testing val valid validation dev eval evaluation holdout held out cv oof oob id ood metrics "
    "metric mean avg average median max min best final last total overall cumulative peak macro micro weighted "
    "balanced score value rate ratio index coef coefficient corr correlation top at k n num p pct percent % s ms us "
    "ns sec secs seconds mins minutes h hours kb mb gb kib mib gib bytes db usage used"
)
_OF_A_MODEL = word_set(
    "fit predict prediction inference score scoring run running execution exec build compile compute computation "
    "solve solver search query wall clock cpu gpu epoch step batch model roc pr log cross entropy ce bce hinge huber "
    "pinball quantile absolute abs squared square root relative rel standardized normalized percentage l1 l2 "
    "classification regression reconstruction calibration expected generalization estimation approximation forecast "
    "word character bit equal episode episodic eval function constraint cohen cohens task"
)
# Each turns the measure after it into another quantity, or into somebody else's aim.
_TRANSFORMS = word_set(
    "neg negative minus inverse inv reciprocal complement non not un delta change drop gap reduction gain improvement "
    "diff difference decrease increase degradation excess rank ranking ranked std sd stdev stddev stderr sem se var "
    "variance ci iqr range spread standard attack attacker adversary membership discriminator target threshold "
    "required allowed budget to until pvalue saved battery"
)
_TWO_MEANINGS = (
    (COSTS, "episode"),  # to balance a pole for long, or to leave a maze soon
    (word_set("return recall"), "rate"),  # of goods or of patients, too
)
_COUNTED = word_set(
    "tokens samples examples images frames steps iterations iters requests queries ops operations items rows events "
    "transactions messages words records batches episodes updates bytes kb mb gb flops gflops"
)
_OF_WORK = _COUNTED | word_set("token sample example image frame step iteration iter request query epoch batch call")
_ARITHMETIC = re.compile(r"^\W*\d+(\.\d+)?[\s_]*[-−–/]|^[\s(]*[-−–]|[Δδ∆+*×]|\s[-−–/]\s")
DATA_RATE = re.compile(r"(?<![a-z])([mg]b)[_/ ]?(?:per[_ ])?s(?:ec)?\)?$", re.IGNORECASE)
_FRACTIONS = word_set(
    "accuracy acc bacc f1 precision recall auc auroc auprc ap map iou miou dice ndcg mrr nmi specificity sensitivity "
    "tpr tnr ppv npv jaccard"
)
_RESOURCES = COSTS | word_set("runtime walltime wallclock throughput speedup speed bandwidth fps qps tps rps iops")
_SPREADS = word_set("std sd stdev stddev stderr sem se var variance ci")
_UNIT_ENDINGS = {
    "s": "s",
    "sec": "s",
    "secs": "s",
    "seconds": "s",
    "ms": "ms",
    "us": "µs",
    "ns": "ns",
    "minutes": "min",
}
_UNIT_ENDINGS |= {"hours": "h", "kb": "kB", "mb": "MB", "gb": "GB", "db": "dB", "%": "%", "pct": "%", "percent": "%"}
_UNIT_ENDINGS |= {"mbps": "Mbps", "gbps": "Gbps", "h": "h", "mins": "min", "kib": "KiB", "mib": "MiB", "gib": "GiB"}
_UNITS_ANYWHERE = word_set("pct percent ms seconds mins minutes hours")
_SPLITS = {
    "test": word_set("test testing holdout heldout"),
    "validation": word_set("val valid validation dev eval cv oof oob"),
    "train": word_set("train training"),
}
_ENDS_IN_A_RATIO = re.compile(r"[(\[][^)\]]*/[^)\]]*[)\]]$")
_DECIBELS = word_set("snr psnr sdr sisdr sinr")
_CAPITALS = word_set(
    "auc auroc auprc ap mrr nmi ndcg ari ami mcc bleu rouge psnr ssim mse rmse mae mape nll wer fid ece f1 r2 "
    "snr sdr pesq stoi mase tss"
)


class Unit(NamedTuple):
    symbol: str
    quantity: str
    size: float


_SPELLINGS = {
    Unit("ns", "time", 1e-9): "ns nsec nanoseconds ns/op",
    Unit("µs", "time", 1e-6): "µs μs us usec microseconds us/op",
    Unit("ms", "time", 1e-3): "ms msec millisecond milliseconds ms/op",
    Unit("s", "time", 1): "s sec secs second seconds s/op",
    Unit("min", "time", 60): "min mins minute minutes",
    Unit("h", "time", 3600): "h hr hour hours",
    Unit("bytes", "memory", 1): "byte bytes",
    Unit("kB", "memory", 1e3): "kb",
    Unit("MB", "memory", 1e6): "mb",
    Unit("GB", "memory", 1e9): "gb",
    Unit("KiB", "memory", 2**10): "kib",
    Unit("MiB", "memory", 2**20): "mib",
    Unit("GiB", "memory", 2**30): "gib",
    Unit("%", "share", 1): "% percent",
    Unit("dB", "level", 1): "db",
    Unit("×", "ratio", 1): "× x",
}
UNITS = {spelling: unit for unit, spellings in _SPELLINGS.items() for spelling in spellings.split()}
"""By their spellings in lower case."""


_SECONDS = {name: UNITS[name].size for name in ("ns", "us", "µs", "μs", "ms", "s", "sec", "seconds", "min", "h")}
UNIT = rf"(?:[kKMGT]i?B|B)(?:/s)?|{'|'.join(_SECONDS)}|[kKMG]"
_ENDING = re.compile(rf"[\s_(\[]({UNIT})[)\]]?\Z", re.IGNORECASE)


def conversion(name: str, unit: str, kilo: int) -> float | None:
    """What turns a value of the named result into that unit. `kilo` is 1000 or 1024: "kB" is used for both."""
    stated = _ENDING.search(name)
    if not (stated and unit):
        return None
    (size, kind), (printed_size, printed_kind) = _worth(stated[1], kilo), _worth(unit, kilo)
    return size / printed_size if kind and kind == printed_kind else None


def _worth(unit: str, kilo: int) -> tuple[float, str]:
    if unit.lower() in _SECONDS:
        return _SECONDS[unit.lower()], "time"
    match = re.fullmatch(r"([kmgt]?)(i?)(b(?:/s)?)", unit.lower())
    if match is None:
        return 1, ""
    return (1024 if match[2] else kilo) ** " kmgt".index(match[1] or " "), match[3]


def words_of(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", normalize("NFKC", name)).replace("^", "")
    return re.findall(r"[^\W_]+|%", spaced.lower())


def is_per_second(words: list[str]) -> bool:
    return words[-2:-1] == ["per"] and words[-1] in ("s", "sec", "second")


def direction_of(name: str) -> Direction:
    if "↑" in name or "↓" in name:
        return "maximize" if "↑" in name else "minimize"
    words = words_of(name)
    if _ARITHMETIC.search(name) or not _TRANSFORMS.isdisjoint(words):
        return "none"
    if DATA_RATE.search(name):
        return "maximize"
    if is_per_second(words):
        return "maximize" if words[-3:-2] and words[-3] in _COUNTED else "none"
    if words[-2:-1] == ["per"] and words[-1] in _OF_WORK:
        words = words[:-2]
    measure, before = _measure(words)
    if measure in COSTS and "score" in words[len(before) :]:
        return "none"  # a memory score is no cost
    if any(measure in measures and other in words for measures, other in _TWO_MEANINGS):
        return "none"
    if measure == "bandwidth":  # that of a kernel is a setting
        return "maximize" if {"memory", "mem", "network", "disk"} & set(before) else "none"
    for direction, terms in _TERMS_OF_ART.items():
        if measure in terms:
            return direction
    # A known measure may be qualified by another, as in top1_error and mse_loss.
    known = _OF_A_MODEL | _TERMS_OF_ART["minimize"] | {"top1", "top5", "elapsed"}
    if all(word in known or _is_neutral(word) for word in before):
        return next((direction for direction, terms in _EVERYDAY.items() if measure in terms), "none")
    return "none"


def _is_neutral(word: str) -> bool:
    return word in _NEUTRAL or bool(re.fullmatch(r"p?\d+", word))


def _measure(words: list[str]) -> tuple[str, list[str]]:
    """The last word that is not neutral, and those before it. A unit of time alone is a measure too."""
    for position in reversed(range(len(words))):
        if not _is_neutral(words[position]):
            if words[position] in _OF_A_MODEL and words[-1] in COSTS:
                break
            return re.sub(r"^(map|ap|rouge|bleu|ndcg)\d+$", r"\1", words[position]), words[:position]
    return (words[-1], words[:-1]) if words else ("", [])


def _measures_resources(name: str) -> bool:
    """Whether it is a time, a rate or an amount of memory of the computation, and so varies from run to run."""
    words = words_of(name)
    named = not _RESOURCES.isdisjoint(words) or is_per_second(words) or bool(DATA_RATE.search(name))
    return named and direction_of(name) != "none"


def describe_metric(name: str, lowest: float, highest: float, unit: str = "") -> Metric:
    """The metric of that name, whose values lie in the given range."""
    words = words_of(name)
    label = name.strip("↑↓ ") or name
    if rate := DATA_RATE.search(label):
        unit, label = unit or f"{rate[1].upper()}/s", label[: rate.start()].strip("_ (") or label
    elif len(words) > 1 and words[-1] in _UNIT_ENDINGS and "per" not in words and not _ENDS_IN_A_RATIO.search(label):
        unit = unit or _UNIT_ENDINGS[words[-1]]
        label = re.sub(rf"[\s_(\[]*{words[-1]}[)\]]?$", "", label, flags=re.IGNORECASE)
    elif "per" not in words[1:2]:
        unit = unit or next((_UNIT_ENDINGS[word] for word in words[:-1] if word in _UNITS_ANYWHERE), "")
    if label.islower():
        label = " ".join(word.upper() if word in _CAPITALS else word for word in label.split("_"))
    named = set(words)
    if words and words[-1] in _DECIBELS and not named & (_SPREADS | {"linear"}):
        unit = unit or "dB"
    fraction = bool(named & (_FRACTIONS | {"rate", "fpr", "fnr", "top1", "top5"})) or (
        bool(named & {"error", "err"})
        and named <= {"error", "err", "test", "train", "val", "validation", "classification"}
    )
    return Metric(
        name=name,
        label=label.strip() or name,
        direction=direction_of(name),
        unit=unit,
        unit_scale=fraction and not unit and lowest >= 0 and highest <= 1,
        timing=_measures_resources(name),
    )


def split_of(name: str) -> str:
    """The data on which a metric's name says it was measured: test, validation, train, or empty."""
    words = set(words_of(name))
    return next((split for split, spellings in _SPLITS.items() if words & spellings), "")

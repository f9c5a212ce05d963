"""What the names of columns, and the words in them, say about their roles."""

import re
from collections.abc import Iterable
from typing import Literal

from arc_jupyter.errors import BadInput
from arc_jupyter.evidence.metrics import direction_of, word_set, words_of

Role = Literal[
    "condition",
    "factor",
    "dataset",
    "seed",
    "replicate",
    "fold",
    "holdout",
    "step",
    "split",
    "metric",
    "value",
    "deviation",
    "method",
    "setting",
    "status",
    "unit",
    "provenance",
    "ignore",
]
CELL: tuple[Role, ...] = ("condition", "dataset", "factor")
REPLICATES: tuple[Role, ...] = ("seed", "replicate", "fold", "holdout")

# Of several columns that could play a role, the one named first here does.
_USUAL: dict[Role, str] = {
    "condition": "condition method model algorithm algo alg approach variant system framework estimator classifier "
    "regressor learner architecture arch network treatment arm solver library implementation impl engine tool "
    "technique policy agent strategy optimizer optimiser backbone backend config configuration experiment group",
    "dataset": "dataset data task benchmark problem case environment env corpus scenario instance workload game",
    "seed": "seed randomseed randomstate rngseed subject participant patient mouse rat block",
    "replicate": "run repeat repetition rep replicate replication trial animal specimen plot well",
    "fold": "fold folds kfold cvfold outerfold testfold cvsplit",
    "holdout": "resample splitseed",
    "metric": "metric measure variable",
    "value": "value score result mean",
    "split": "split subset partition phase stage set mode",
    "step": "epoch step globalstep trainerglobalstep trainingiteration iteration iter round timestep timesteps "
    "totaltimesteps envsteps episode generation update checkpoint",
    "status": "status state runstatus exitcode returncode",
    "unit": "unit units",
    "provenance": "provenance",
}
_PLACES = {word: (role, place) for role, words in _USUAL.items() for place, word in enumerate(words.split())}
_HYPERPARAMETER = re.compile(
    r"(^| )(lr|learning rate|batch ?size|bs|batch|wd|weight decay|momentum|drop ?out|alpha|beta\d?|gamma|lambda|lam"
    r"|eps|epsilon|eta|tau|c|k|depth|width|layers?|heads|hidden|dim|units|estimators|trees|neighbou?rs|leaves|kernel"
    r"|penalty|reg|l1|l2|degree|components|clusters|temperature|temp|top [kp]|beams?|warmup|epochs|patience|subsample"
    r"|activation|scheduler|block ?size|chunk ?size|(img|image|input|patch|window) size|resolution|threshold"
    r"|smoothing|lora r|lora rank|max iter|max steps|bits)( (size|rate|dim|units|layers|ratio|steps))?$"
)
_OF_THE_CASE = re.compile(
    r"(^| )(n|nb|num)?(n|size|samples|rows|length|len|threads?|cores|workers|procs|processes|nodes|gpus|cpus|jobs"
    r"|particles|elements|items|features|dimensions?|noise|sigma|snr|year|dose|concentration|shots?|fewshot|horizon"
    r"|budget|fraction|severity|level|scale|sparsity|concurrency|clients|platform|device|hardware|language|day|week)$"
)
_NOTE = re.compile(
    r"(^| )(notes?|comments?|remarks?|description|info|message|msg|date|datetime|timestamp|utc|created|updated"
    r"|started|finished|(start|end|finish) time|path|dir|directory|url|uri|link|host|hostname|user|author|commit"
    r"|hash|sha|uuid|pid|tags?|key|token|secret|password|reference|citation)( at)?$|^(column|unnamed) \d+$|^index$"
)
_RUN_NAME = re.compile(
    r"((run|trial|exp|job|file) ?)?(name|id|label)|file|folder( \d+)?|sheet|key \d+|column \d+|unnamed \d+"
)
_OUTCOMES = word_set(
    "score scores value result mean median avg average best final total time loss error err acc accuracy precision "
    "recall auc reward return objective fitness cost gap bias coverage norm flops gflops macs params count em "
    "perf performance speed efficiency rank p pvalue"
)
SPREADS = word_set("std sd stdev stddev stderr sem se ci ci95 deviation")
_METHOD = re.compile(
    r"(?i)(?<![a-z])(ours?|proposed|baseline|control|treated|placebo|vanilla|sv[mcr]|k-?nn|rf|random.?forest|xgb(oost)?"
    r"|l(ight)?gbm|catboost|gbm|mlp|cnn|rnn|lstm|gru|bert|roberta|gpt|llama|resnet|vgg|vit|transformer|logreg|logistic"
    r"|ctrl|sham|untreated|wild.?type|ko|knockout"
    r"|ridge|lasso|ols|tree|bayes|adamw?|sgd|rmsprop|erm|ppo|sac|dqn|td3|arima|numpy|pandas|polars|pytorch|jax"
    r"|(method|model|algo(rithm)?)(?=[ _-]?([a-z]|\d+)$))(?![a-z])"
)
_DATASET = re.compile(
    r"(?i)mnist|cifar|imagenet|svhn|coco|(?<![a-z])(iris|wine|digits|diabetes|adult|cora|citeseer|pubmed|squad|mnli"
    r"|qnli|qqp|mrpc|cola|rte|sst|imdb|mmlu|hellaswag|gsm8k|piqa|winogrande|humaneval|boolq|wikitext|dataset)(?![a-z])"
)
SPLITS = word_set("train training test testing val valid validation dev eval")


def plain(name: str) -> str:
    """What is left of a name when letter case, spaces and punctuation do not count."""
    return "".join(words_of(name))


def find_name(wanted: str, names: Iterable[str], kind: str) -> str:
    known = list(names)
    matches = [name for name in known if name == wanted] or [name for name in known if plain(name) == plain(wanted)]
    if len(matches) != 1:
        raise BadInput(f'There is no {kind} "{wanted}".', f"The {kind}s are: {', '.join(known[:40])}.")
    return matches[0]


def usual_role(name: str) -> Role | None:
    return _usual(name)[0]


def usual_place(name: str) -> int:
    """Among the names that are usual for its role. Any other name comes last."""
    return _usual(name)[1]


def _usual(name: str) -> tuple[Role | None, int]:
    whole = plain(name)
    stem = re.sub(r"(nameorpath|name|id|number|index|idx|num|no|type)$", "", whole)
    return (
        _PLACES.get(whole) or _PLACES.get(stem) or ("seed" if words_of(name)[-1:] == ["seed"] else None, len(_PLACES))
    )


def _spaced(name: str) -> str:
    return " ".join(words_of(re.sub(r"\s*[(\[].*[)\]]$", "", name) or name))


def is_hyperparameter(name: str) -> bool:
    return bool(_HYPERPARAMETER.search(_spaced(name))) and not is_outcome(name)


def describes_the_case(name: str) -> bool:
    """Such as a sample size or a number of threads, which every method faces alike."""
    return bool(_OF_THE_CASE.search(_spaced(name))) and not is_hyperparameter(name) and not is_outcome(name)


def names_subjects(name: str) -> bool:
    subjects = {"subject", "participant", "patient", "mouse", "rat"}
    return usual_role(name) == "seed" and not subjects.isdisjoint(words_of(name))


def may_be_time_point(name: str) -> bool:
    return _spaced(name) in ("time", "time point")


def is_outcome(name: str) -> bool:
    words = words_of(name)
    return direction_of(name) != "none" or not (_OUTCOMES | SPREADS | {"per"}).isdisjoint(words)


def is_note(name: str) -> bool:
    return bool(_NOTE.search(_spaced(name))) and "per" not in words_of(name)


def names_runs(name: str) -> bool:
    return bool(_RUN_NAME.fullmatch(_spaced(name)))


def is_method(name: str) -> bool:
    return bool(_METHOD.search(name))


def is_dataset(name: str) -> bool:
    return bool(_DATASET.search(name))


def deviation_of(name: str, metrics: list[str]) -> str:
    """The metric whose deviation a column such as acc_std holds, if there is one."""

    def rest(text: str) -> list[str]:
        return [word for word in words_of(text) if word not in {"mean", "avg", "average", "standard"} | SPREADS]

    matches = [metric for metric in metrics if rest(metric) == rest(name)]
    return matches[0] if matches else metrics[0] if len(metrics) == 1 and not rest(name) else ""

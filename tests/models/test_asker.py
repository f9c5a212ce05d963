import pytest

from arc_jupyter.errors import StageFailed, Unacceptable
from arc_jupyter.models.asker import prompt_hash, render_material
from arc_jupyter.models.provider import Request
from arc_jupyter.schema.calls import Message, Reply

BAD = [
    ("I would rather chat.", "no JSON object"),
    ("", "empty"),
    ({"grade": "A"}, "score: Field required"),
    ({"score": 11}, "less than or equal to 10"),
    ('<think>perhaps {"score": 1}', "empty"),
    (Reply(text='{"score": 7}', model="m", stop="length"), "cut off"),
]


@pytest.mark.parametrize(("reply", "cause"), BAD)
def test_bad_replies_end_after_three_tries_with_the_step_and_cause(either_sdk, server, reply, cause):
    server.model.answers["judge"] = reply
    with pytest.raises(StageFailed, match=f"test/1/one in 3 tries.*{cause}"):
        either_sdk.ask()
    assert len(server.log) == 3


@pytest.mark.parametrize(
    "reply",
    [
        '<think>maybe {"score": 1}</think>\n{"score": 4}',
        'maybe {"score": 1}</think>{"score": 4}',
        'Here:\n```json\n{"score": 4}\n```',
        ' {"score": 4, "reason": "it prints </think>"}',
    ],
)
def test_thinking_and_fences_around_the_answer_are_ignored(session, server, reply):
    session.settings["executor"] = "openai:m"
    server.model.once("judge", reply)
    assert session.ask(retries=0).score == 4


def test_a_failed_check_goes_back_to_the_model(either_sdk, server):
    def check(verdict):
        if verdict.score == 10:
            raise Unacceptable("Nothing is flawless.")

    server.model.once("judge", {"score": 10})
    assert either_sdk.ask(check=check).score == 7
    assert "Nothing is flawless." in server.model.calls[1].prompt


def test_resuming_pays_for_no_reply_twice(either_sdk, server):
    server.model.once("judge", "junk", "junk", "junk")
    with pytest.raises(StageFailed):
        either_sdk.ask()
    assert either_sdk.ask() == either_sdk.ask()
    assert len(server.log) == either_sdk.spent.calls == 4


def test_a_prompts_hash_is_the_same_on_another_machine_and_differs_with_its_words_or_schema():
    def hashed(system="Score it.", schema=None, **material):
        return prompt_hash(
            Request("step", "executor", system, [Message(role="user", text=render_material(material))], schema)
        )

    here = {"hardware": {"cores": 2}, "log": "Failed in /home/ana/runs/a.py after 1.25 s", "claim": "Ridge wins."}
    there = here | {"hardware": {"cores": 64, "gpus": ["A GPU"]}, "log": "Failed in /tmp/b/a.py after 1e-05 s"}

    assert hashed(**here) == hashed(**there)
    changes = [{}, {"claim": "Lasso wins."}, {"system": "Score it 1 to 5."}, {"schema": {"type": "object"}}]
    assert len({hashed(**here | change) for change in changes}) == len(changes)

"""The sidebar's routes, as tests call them over HTTP."""

import time
from dataclasses import dataclass
from pathlib import Path

import httpx2

from tests.support.studies import new_study

ACTIONS = ("notebook", "decide", "resume", "live", "stop", "settings", "recording", "manuscript", "export", "branch")
READINGS = ("studies", "new", "settings", "details", "manuscript", "comparison")
SETTING_UP = ("new", "readiness", "model", "test-model", "forget-key")


@dataclass
class Server:
    root: Path
    http: httpx2.Client
    models: object

    def post(self, route, **body):
        return self.http.post(route, json=body)

    def listed(self, **query):
        return {study["path"]: study for study in self.http.get("studies", params=query).json()["studies"]}

    def wait_for(self, path, condition):
        while not condition(study := self.listed()[path]):
            time.sleep(0.1)
        return study

    def act(self, route, path):
        details = {"decide": {"id": "any", "action": "approve"}, "live": {"max_tokens": 1000}, "branch": {"after": "1"}}
        return self.post(route, path=path, **details.get(route, {}))


def live_study(server, name):
    executor = server.models.env["ARC_EXECUTOR"]
    return new_study(server.root / name, executor=executor, pause_after="topic_init", max_tokens=1_000_000)

"""The janitor's chart on the lab."""

import json

from support.lab import eventually
from support.node import PROJECT

CHART = PROJECT / "charts/hosthook-janitor"
SETTLING = 5  # The seconds for which a node has to be without its pod.


class Janitor:
    def __init__(self, release, *values):
        self.release, self.lab = release, release.lab
        release.name = "janitor"
        release.install(CHART, *values, wait=False)
        self.await_start()

    def await_start(self):
        self.release.kubectl("rollout", "status", "deployment/janitor", "--timeout=60s")
        eventually(lambda: "watching the DaemonSets" in self.log(), "the janitor to start")

    def log(self):
        return self.release.kubectl(
            "logs", "-l", "app.kubernetes.io/name=hosthook-janitor", "--tail=-1", check=False
        )

    def scale(self, replicas):
        self.release.kubectl("scale", "deployment/janitor", f"--replicas={replicas}")
        eventually(lambda: len(self.release.get("pods")) == replicas, "the janitor's pods")
        if replicas:
            self.await_start()

    def memory(self):
        """The nodes that it remembers, by the DaemonSet's name."""
        nodes = {}
        for each in self.release.get("configmaps", "-l", "hosthook/role=janitor-memory"):
            sighting = json.loads(each["data"]["sighting"])
            nodes.setdefault(sighting["set"]["name"], []).extend(sighting["nodes"])
        return {name: sorted(set(some)) for name, some in nodes.items()}

    def await_memory(self, **nodes):
        expected = {name.replace("_", "-"): some for name, some in nodes.items()}
        eventually(lambda: self.memory() == expected, f"the janitor to remember {expected}")

    def events(self):
        found = self.release.get("events", "-l", "hosthook/role=janitor-event")
        return [
            (each["reason"], each["message"])
            for each in sorted(found, key=lambda each: each["lastTimestamp"])
        ]

    def reasons(self):
        """Nodes whose pods end seconds apart get an Event each."""
        return {reason for reason, _ in self.events()}

    def remove(self):
        self.release.uninstall()
        eventually(lambda: self.release.objects() == self.release.baseline, "the janitor's objects to go")

import itertools
import os

import pytest
from support.janitor import Janitor
from support.lab import Lab
from support.release import Release

numbers = itertools.count()


class Labs:
    """One lab for all the tests. After a failure it starts afresh, so that only one test fails."""

    def __init__(self):
        self.lab = Lab(f"hosthook-e2e-{os.getpid()}", nodes=3)
        self.failures = None

    def get(self, failures):
        if failures != self.failures:
            self.lab.up()
            self.failures = failures
        return self.lab


@pytest.fixture(scope="session")
def labs():
    labs = Labs()
    yield labs
    labs.lab.lab("down")


@pytest.fixture
def lab(labs, request):
    return labs.get(request.session.testsfailed)


@pytest.fixture(params=["helm3", "helm"], ids=["helm3", "helm4"])
def helm(request):
    return request.param


@pytest.fixture
def start_janitor(lab, helm):
    """Takes the chart's values. The janitor has a namespace to itself, and is removed after the test."""
    started = []

    def start(*values):
        started.append(Janitor(Release(lab, helm, f"case-{next(numbers)}"), *values))
        return started[-1]

    yield start
    for janitor in started:
        if janitor.release.get("deployments"):
            janitor.remove()


@pytest.fixture
def release(lab, helm):
    return Release(lab, helm, f"case-{next(numbers)}")

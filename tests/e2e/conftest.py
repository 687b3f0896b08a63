import os

import pytest
from support.lab import Lab


@pytest.fixture(scope="session")
def lab():
    lab = Lab(f"hosthook-e2e-{os.getpid()}", nodes=3)
    try:
        lab.up()
        yield lab
    finally:
        lab.lab("down")

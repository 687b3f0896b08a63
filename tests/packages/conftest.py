import shutil

import pytest
from support.distro import Apt, Dnf
from support.node import cannot_run

PROGRAMS = ("apt-get", "apt-ftparchive", "rpmbuild", "createrepo_c", "dnf", "mksquashfs")


@pytest.fixture(scope="session", autouse=True)
def programs():
    if missing := [name for name in PROGRAMS if not shutil.which(name)]:
        cannot_run(f"{', '.join(missing)} not found; scripts/test-packages installs them")


@pytest.fixture(scope="session", params=[Apt, Dnf], ids=["apt", "dnf"])
def family(request):
    return request.param


@pytest.fixture
def empty_host(family, repository, tmp_path):
    """Each test file has its own `repository`."""
    host = family(tmp_path)
    try:
        host.use(repository)
        yield host
    finally:
        host.unmount_all()

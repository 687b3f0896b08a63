import shutil

import pytest
from support.compare import Comparer
from support.doctor import make_working
from support.network import Network
from support.node import BIN, NET, Node, conflist, script


@pytest.fixture
def node(tmp_path):
    node = Node(tmp_path)
    yield node
    node.unmount_all()
    shutil.rmtree(node.root)


@pytest.fixture
def net(node):
    net = Network(node)
    yield net
    net.close()


@pytest.fixture
def working(node):
    return make_working(node)


@pytest.fixture
def site(node):
    """A node with a bridge network, and snapshots of its files."""
    for name in ("bridge", "host-local", "loopback"):
        node.write(f"{BIN}/{name}", script(name), 0o755)
    node.write(f"{NET}/10-site.conflist", conflist("bridge", name="site"))
    return Comparer(node)


@pytest.fixture
def wired(site, net):
    """The same, and snapshots of its network too."""
    return Comparer(site.node, net)

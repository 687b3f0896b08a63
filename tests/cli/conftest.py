import shutil

import pytest
from support.doctor import make_working
from support.network import Network
from support.node import Node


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

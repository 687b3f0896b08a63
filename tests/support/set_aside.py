"""What an operator can get back with `restore`."""


def ids(node):
    return [record["id"] for record in node.run("restore")["setAside"]]


def restore_all(node):
    for identifier in ids(node):
        node.run("restore", identifier)


def recoverable(node):
    """The texts that are on the node, or that `restore` gives back once their places are cleared.

    It rearranges the node, so call it last.
    """
    found = set(node.texts().values())
    for record in node.run("restore")["setAside"]:
        places = [node.path(line["resolved"]) for line in record["paths"]]
        for _ in places:  # One record may hold several versions of a path.
            for place in places:
                if not place.is_dir():
                    place.unlink(missing_ok=True)
            report = node.run("restore", record["id"], code=(0, 3))
            found.update(node.texts().values())
            if report["exitCode"] == 0:
                break
    return found

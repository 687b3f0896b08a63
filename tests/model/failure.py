"""What the oracle raises when it objects."""


class Failure(Exception):
    """`kind` is the same for all histories that fail in the same way."""

    def __init__(self, kind, detail):
        super().__init__(kind, detail)
        self.kind, self.detail = kind, detail

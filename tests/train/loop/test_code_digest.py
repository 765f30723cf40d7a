"""The digest of user-defined code depends on its behaviour, and on nothing else."""

import pytest

from mincog.train.loop.code_digest import compute_digest

SOURCE = """
RATE = 0.5
def scale(value, offset=0):
    return RATE * value + offset
class Optimizer:
    size = 4
    @staticmethod
    def ask():
        return [scale(value) for value in (1, 2)]
"""


def compute_source_digest(source):
    namespace = {"__name__": "user_module"}
    exec(source, namespace)
    return compute_digest((namespace["Optimizer"],))


@pytest.mark.parametrize(
    ("old_text", "new_text"),
    [("0.5", "0.6"), ("RATE *", "RATE /"), ("=0", "=1"), ("4", "5"), ("2)", "3)")],
    ids=["global constant", "operator", "default argument", "class attribute", "nested constant"],
)
def test_digest_changes_with_behaviour(old_text, new_text):
    assert compute_source_digest(SOURCE.replace(old_text, new_text)) != compute_source_digest(SOURCE)


def test_digest_ignores_comments_and_unrelated_code():
    assert compute_source_digest(f"# A comment.\nSEED = 3\n{SOURCE}") == compute_source_digest(SOURCE)

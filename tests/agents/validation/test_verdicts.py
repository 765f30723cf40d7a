"""The cache of validation results."""

import pytest

from mincog import Evaluator
from mincog.train.evaluation import path_selection

from ..base_module import Base
from ..plain_loop import SHORT_EPISODE, WALKER


def test_verdict_is_reused_until_the_module_changes(tmp_path, monkeypatch):
    class Editable(Base):
        def forward(self, x):
            return self.linear(x)

    monkeypatch.setenv("MINCOG_CACHE_DIR", str(tmp_path))
    Evaluator(WALKER, Editable, **SHORT_EPISODE)
    monkeypatch.setattr(path_selection, "Reference", lambda *_: pytest.fail("validated again"))
    Evaluator(WALKER, Editable, **SHORT_EPISODE)
    Editable.forward = lambda self, x: self.linear(x).clone()  # the same kernel
    with pytest.raises(pytest.fail.Exception, match="validated again"):
        Evaluator(WALKER, Editable, **SHORT_EPISODE)

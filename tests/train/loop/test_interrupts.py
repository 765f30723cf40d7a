"""Ctrl-C stops a run even if a library catches the KeyboardInterrupt."""

import signal

import pytest

import mincog
from mincog.train.loop.interrupts import latch_interrupts
from mincog.train.loop.race import Race

from ..run_helpers import LEGGED_WALKER


@pytest.fixture(autouse=True)
def default_sigint_handler():
    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores SIGINT
    yield
    signal.signal(signal.SIGINT, previous_handler)


def test_error_without_an_interrupt_propagates_unchanged():
    with pytest.raises(ZeroDivisionError), latch_interrupts() as raise_if_interrupted:
        raise_if_interrupted()
        raise ZeroDivisionError
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_custom_sigint_handler_is_not_replaced():
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with latch_interrupts():
        assert signal.getsignal(signal.SIGINT) is signal.SIG_IGN
    assert signal.getsignal(signal.SIGINT) is signal.SIG_IGN


@pytest.mark.parametrize("replacement_error", [None, RuntimeError], ids=["suppressed", "replaced"])
def test_caught_interrupt_still_stops_the_run(tmp_cwd, monkeypatch, replacement_error):
    run_round = Race.run_round

    def run_round_and_catch_interrupt(race):
        run_round(race)
        try:
            signal.raise_signal(signal.SIGINT)
        except KeyboardInterrupt:
            if replacement_error:
                raise replacement_error from None

    monkeypatch.setattr(Race, "run_round", run_round_and_catch_interrupt)
    with pytest.raises(KeyboardInterrupt):
        mincog.evolve(LEGGED_WALKER, quiet=True, generations=5)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler

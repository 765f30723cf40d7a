"""The fixtures of the physics tests."""

import pytest


@pytest.fixture
def robots(reference):
    """The directory of real robots' URDF files."""
    return reference / "robots"

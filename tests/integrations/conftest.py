import json

import pytest

from tests.sandbox.trees import put


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def policy(project):
    """Writes the project's policy."""
    return lambda **keys: put(project / ".safe-agent/policy.json", json.dumps(keys))

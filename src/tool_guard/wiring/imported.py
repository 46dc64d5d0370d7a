"""A host's own permission lists, as `import` reads them."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass
class Imported:
    """`left` names each entry that was not carried over, and `changed` each that now means something else."""

    policy: dict[str, Any] = field(default_factory=dict)
    sources: list[Path] = field(default_factory=list)
    carried: int = 0
    left: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)

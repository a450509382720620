"""What every fork finds imported. Anything else it imports as usual."""

import gc
import importlib
import pkgutil

import tests.core.operating.kills  # noqa: F401

for _, name, _ in pkgutil.iter_modules():
    if name.startswith("nightref"):
        for module in pkgutil.walk_packages(importlib.import_module(name).__path__, f"{name}."):
            if not module.name.endswith("__main__"):
                importlib.import_module(module.name)

# A fork that collected these would have to copy them.
gc.freeze()

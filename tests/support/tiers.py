"""Which tests a run takes: fewer with `--quick`, and more with `--slow`."""

import os
import subprocess
import sys

import pytest

_REFUSED = pytest.StashKey[bool]()


class LeftOut(Exception):
    """Not pytest's own skip, which a library that waits for a process would fail to pass on."""


def leave_out_if_quick():
    if os.environ.get("NIGHTREF_QUICK"):
        raise LeftOut


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="Start no server, and be brief.")
    in_ci = bool(os.environ.get("CI"))
    parser.addoption("--slow", action="store_true", default=in_ci, help="Run the slow tests too.")


def pytest_configure(config):
    config.addinivalue_line("markers", "thorough: --quick runs only its first parameters, if any")
    config.addinivalue_line("markers", "slow: it runs in CI, with --slow, or if its file is named")


def pytest_collection_modifyitems(config, items):
    named = {config.invocation_params.dir / name.partition("::")[0] for name in config.args}
    first_cases = {}

    def is_wanted(item):
        slow, thorough = map(item.get_closest_marker, ("slow", "thorough"))
        if config.option.quick:
            whole = not (slow or thorough)
        else:
            whole = not slow or config.option.slow or item.path in named
        test, _, case = item.nodeid.partition("[")
        return whole or (thorough and case and first_cases.setdefault(test, case) == case)

    config.hook.pytest_deselected(items=[item for item in items if not is_wanted(item)])
    items[:] = filter(is_wanted, items)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """A quick run ends a test as it starts another program, so that no server needs a mark."""
    launch = subprocess.Popen.__init__

    def launch_only_python(self, args, *more, **options):
        if isinstance(args, str | os.PathLike) or str(args[0]) != sys.executable:
            item.stash[_REFUSED] = True
            raise LeftOut(args)
        launch(self, args, *more, **options)

    with pytest.MonkeyPatch.context() as patch:
        if item.config.option.quick:
            patch.setattr(subprocess.Popen, "__init__", launch_only_python)
            patch.setenv("NIGHTREF_QUICK", "1")
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    # A shared fixture raises its first error again, in tests that started nothing.
    left_out = call.excinfo and (_REFUSED in item.stash or call.excinfo.errisinstance(LeftOut))
    if left_out:
        # pytest reports a skip without reading the source of a traceback, which is slow.
        skip = pytest.skip.Exception("It needs a program besides Python.")
        call.excinfo = pytest.ExceptionInfo.from_exception(skip.with_traceback(call.excinfo.tb))
    report = yield
    report.left_out = bool(left_out)
    return report


def pytest_report_teststatus(report):
    return ("left out", "-", "LEFT OUT") if getattr(report, "left_out", False) else None

"""The two bots that `compare` runs, and what can be measured of a process on Linux."""

import os
import platform
import pwd
import re
import subprocess
import sys
from pathlib import Path

SOPEL = "sopel==8.0.4"
ROOT = Path(__file__).parent.parent
# Builds of Python differ by a quarter in speed, so both bots get the same one. Sopel refuses to
# run as root, and another user may not be able to reach root's own.
PYTHON = "/usr/bin/python3" if os.getuid() == 0 else sys.executable


def installed(program, venvs, *requirements):
    """The program, in an environment of its own."""
    venv = venvs / program
    if not (venv / "bin" / program).exists():
        print(f"Installing {program} in {venv}", flush=True)
        subprocess.run([PYTHON, "-m", "venv", "--without-pip", venv], check=True)
        pip = [sys.executable, "-m", "pip", "--python", venv / "bin/python"]
        subprocess.run([*pip, "install", "--quiet", *requirements], check=True)
    return venv / "bin" / program


def resident_mib(pid="self"):
    return int(re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def machine(python=sys.executable):
    version = subprocess.check_output([python, "--version"], text=True).strip()
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (
        f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()},"
        f" {version}, load {os.getloadavg()[0]:.1f}"
    )


class _Bot:
    identity = environment = {}

    def start(self):
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(
                self.command,
                cwd=self.folder,
                # An installed bot has its bytecode, as Sopel does.
                env=os.environ
                | {"HOME": str(self.folder), "PYTHONDONTWRITEBYTECODE": ""}
                | self.environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                **self.identity,
            )

    def stop(self):
        self.process.terminate()
        try:
            self.process.wait(30)
        finally:
            self.process.kill()


class Nightref(_Bot):
    """From this checkout, or from another of its commits."""

    nick, roll = "nightref", "!roll 2d10+5"

    def __init__(self, folder, server, channels, venvs, commit=None):
        self.folder = folder
        folder.mkdir()
        (folder / "nightref.toml").write_text(
            f'data = "data"\n{server.section(*channels)}[limits]\ncommands_per_minute = 0\n'
        )
        source = ROOT
        if commit:
            venvs = venvs / commit
            source = venvs / "source"
            source.mkdir(parents=True, exist_ok=True)
            files = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
            subprocess.run(["tar", "x"], input=files, cwd=source, check=True)
        # An environment that was kept may have been made from another checkout.
        packages = [str(source / folder) for folder in ("core", "adapters", "plugins")]
        self.environment = {"PYTHONPATH": os.pathsep.join(packages)}
        requirements = "-c", source / "constraints.txt", "-e", source
        self.command = [installed("nightref", venvs, *requirements), "run"]


class Sopel(_Bot):
    """With its dice plugin alone, and none of its throttles."""

    nick, roll = "sopel", ".roll 2d10+5"

    def __init__(self, folder, server, channels, venvs):
        self.folder = folder
        folder.mkdir()
        if os.getuid() == 0:
            nobody = pwd.getpwnam("nobody")
            self.identity = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)
        settings = {
            "nick": self.nick,
            "owner": "nobody",
            "host": server.host,
            "port": server.port,
            "use_ssl": False,
            "homedir": folder,
            "logging_level": "WARNING",
            "enable": "dice",
            "channels": "".join(f'\n    "{channel}"' for channel in channels),
            "flood_burst_lines": 10**9,
            **dict.fromkeys(("flood_empty_wait", "flood_max_wait", "flood_penalty_ratio"), 0),
            "antiloop_threshold": 0,
        }
        lines = [f"{key} = {value}\n" for key, value in settings.items()]
        (folder / "default.cfg").write_text("".join(["[core]\n", *lines]))
        self.command = [installed("sopel", venvs, SOPEL), "start", "--config-dir", folder]

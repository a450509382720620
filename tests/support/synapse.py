"""A throw-away Synapse on a free loopback port."""

import base64
import hmac
import json
import re
import secrets
import subprocess
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.support.processes import free_port, missing

PYTHON = Path(__file__).parents[2] / ".venv-synapse" / "bin" / "python"

_PLENTY = {"per_second": 10_000, "burst_count": 10_000}
_NO_LIMITS = {
    "rc_message": _PLENTY,
    "rc_registration": _PLENTY,
    "rc_room_creation": _PLENTY,
    "rc_joins_per_room": _PLENTY,
    "rc_key_requests": _PLENTY,
    "rc_media_create": _PLENTY,
    "rc_presence": {"per_user": _PLENTY},
    "rc_login": dict.fromkeys(("address", "account", "failed_attempts"), _PLENTY),
    "rc_joins": dict.fromkeys(("local", "remote"), _PLENTY),
    "rc_invites": dict.fromkeys(("per_room", "per_user", "per_issuer"), _PLENTY),
}
_direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@dataclass
class User:
    id: str
    password: str
    token: str
    device: str


class Synapse:
    """The server `localhost`. It keeps its port, users and rooms across `stop` and `start`.

    `settings` go into its configuration, and `listeners` among them are added to its own.
    """

    def __init__(self, folder: Path, *, default_limits=False, **settings):
        if not PYTHON.exists():
            missing("Synapse", "run scripts/test, which puts matrix-synapse in .venv-synapse")
        folder.mkdir(parents=True, exist_ok=True)
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.process = None
        self._secret = secrets.token_hex()
        self._log = folder / "synapse.log"
        self._config = folder / "homeserver.yaml"
        self._admin = None
        # Logging each request and collecting garbage would take a quarter of its time.
        (folder / "log.yaml").write_text(json.dumps({"version": 1, "root": {"level": "WARNING"}}))
        listener = {"port": self.port, "bind_addresses": ["127.0.0.1"], "type": "http"}
        config = {
            "server_name": "localhost",
            "public_baseurl": self.url,
            "listeners": [{**listener, "resources": [{"names": ["client"]}]}],
            "database": {"name": "sqlite3", "args": {"database": str(folder / "synapse.db")}},
            "media_store_path": str(folder / "media"),
            "signing_key": f"ed25519 a_test {base64.b64encode(secrets.token_bytes(32)).decode()}",
            "registration_shared_secret": self._secret,
            "macaroon_secret_key": secrets.token_hex(),
            "report_stats": False,
            "trusted_key_servers": [],
            "federation_domain_whitelist": [],
            "send_federation": False,
            "log_config": str(folder / "log.yaml"),
            "gc_thresholds": [100_000, 50, 50],
            "bcrypt_rounds": 4,
            "max_upload_size": "2M",
            **({} if default_limits else _NO_LIMITS),
        }
        config["listeners"] += settings.pop("listeners", [])
        config |= settings
        self._config.write_text(json.dumps(config))  # JSON is YAML

    def start(self):
        with self._log.open("a") as log:
            self.process = subprocess.Popen(
                [PYTHON, "-m", "synapse.app.homeserver", "-c", self._config],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self._config.parent,
            )
        deadline = time.monotonic() + 120
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                self.call("GET", "/_matrix/client/versions")
                return
            except OSError:
                time.sleep(0.1)
        self.stop()
        raise RuntimeError(f"Synapse did not start:\n{self._log.read_text()[-2000:]}")

    def stop(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def call(self, method, path, body=None, token=None):
        data = None if body is None else json.dumps(body).encode()
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        request = urllib.request.Request(self.url + path, data, headers, method=method)
        with _direct.open(request, timeout=60) as response:
            return json.loads(response.read() or "{}")

    def register(self, name, *, admin=False):
        """A new user with this display name. Its id has a suffix, so tests can share a server."""
        endpoint = "/_synapse/admin/v1/register"
        username = re.sub("[^a-z]", "", name.lower()) + secrets.token_hex(3)
        password = secrets.token_urlsafe()
        nonce = self.call("GET", endpoint)["nonce"]
        signed = "\0".join([nonce, username, password, "admin" if admin else "notadmin"])
        body = {
            "nonce": nonce,
            "username": username,
            "displayname": name,
            "password": password,
            "admin": admin,
            "mac": hmac.new(self._secret.encode(), signed.encode(), "sha1").hexdigest(),
        }
        answer = self.call("POST", endpoint, body)
        return User(answer["user_id"], password, answer["access_token"], answer["device_id"])

    def lift_limits(self, user):
        """Let one user send as fast as they like."""
        self._admin = self._admin or self.register("admin", admin=True)
        endpoint = f"/_synapse/admin/v1/users/{user.id}/override_ratelimit"
        self.call("POST", endpoint, {"messages_per_second": 0}, self._admin.token)

    def section(self, user, name="home"):
        """The configuration of a bot that logs in as this user."""
        return (
            f'[matrix.{name}]\nhomeserver = "{self.url}"\n'
            f'user = "{user.id}"\npassword = "{user.password}"\n'
        )


@contextmanager
def federation(folder: Path):
    """Two servers that federate with each other, over TLS on loopback, and with no other."""
    key, certificate = folder / "tls.key", folder / "tls.crt"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=127.0.0.1"
    subprocess.run(
        [*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True
    )
    ports = free_port(), free_port()
    names = [f"127.0.0.1:{port}" for port in ports]
    listener = {"bind_addresses": ["127.0.0.1"], "type": "http", "tls": True}
    servers = [
        Synapse(
            folder / str(port),
            server_name=name,
            listeners=[{**listener, "port": port, "resources": [{"names": ["federation"]}]}],
            tls_private_key_path=str(key),
            tls_certificate_path=str(certificate),
            federation_verify_certificates=False,
            federation_domain_whitelist=names,
            ip_range_blacklist=[],  # its whitelist is not applied to a name that is an address
            send_federation=True,
            rc_federation={"sleep_limit": 10_000, "reject_limit": 10_000, "concurrent": 100},
        )
        for port, name in zip(ports, names, strict=True)
    ]
    try:
        with ThreadPoolExecutor() as pool:
            list(pool.map(Synapse.start, servers))
        yield servers
    finally:
        for server in servers:
            if server.process:
                server.stop()

"""Debian's nginx with TLS, in front of the page."""

from tests.support.irc_servers import Server, program


class Nginx(Server):
    """`location` is the manual's block."""

    def __init__(self, folder, location):
        super().__init__(folder)
        self._location = location

    def start(self):
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        (self.folder / "nginx.conf").write_text(f"""
            daemon off;
            master_process off;
            pid nginx.pid;
            events {{}}
            http {{
                access_log off;
                {" ".join(f"{kind}_temp_path {self.folder / kind};" for kind in kinds)}
                server {{
                    listen {self.host}:{self.port} ssl;
                    ssl_certificate {self.ca_file};
                    ssl_certificate_key {self._key};
                    {self._location}
                }}
            }}
        """)
        command = [program("nginx"), "-p", self.folder, "-c", "nginx.conf", "-e", "stderr"]
        self._launch(command, self._listening)

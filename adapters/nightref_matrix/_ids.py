"""Matrix ids and server names."""

import ipaddress
import re
from urllib.parse import urlsplit

SERVER_NAME = r"(?:[A-Za-z0-9.-]+|\[[0-9A-Fa-f:.]+\])(?::[0-9]{1,5})?"
USER_ID = re.compile(rf"@[^\s:]+:{SERVER_NAME}")


def localpart(user: str) -> str:
    return user[1:].partition(":")[0]


def server_of(user: str) -> str:
    return user.partition(":")[2]


def is_loopback(url: str) -> bool:
    try:
        host = urlsplit(url).hostname or ""
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False

"""Phase 1: fetch the URL in the first argument to the file in `out` that the second names.

A third argument, `given`, says that the user gave the URL, so that its own host may be a private one.
"""

import ipaddress
import socket
import sys
from http.client import HTTPException
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import BaseHandler, Request, build_opener

MAX_BYTES = 20 * 2**30


def is_public_https(scheme: str, host: str) -> bool:
    """An address that the user did not give may not lead into the user's own network. Raises OSError.

    With https, a name that changes its address after this look fails on the certificate.
    """
    return scheme == "https" and all(
        ipaddress.ip_address(place[4][0]).is_global for place in socket.getaddrinfo(host, None)
    )


class Admission(BaseHandler):
    """Sees the first request and every redirect before anything is sent."""

    def __init__(self, given_hosts: list[str]) -> None:
        self.given_hosts = given_hosts

    def default_open(self, request: Request) -> None:
        address = urlsplit(request.full_url)
        host = address.hostname or ""
        if not (host in self.given_hosts or is_public_https(address.scheme, host)):
            sys.exit(
                f"{request.full_url} was not fetched, as it is not an https address on a public host. "
                "To allow it, give that address yourself: in the question, in guidance, or by editing the plan."
            )


if __name__ == "__main__":
    url, name, *given = sys.argv[1:]
    try:
        opener = build_opener(Admission([urlsplit(url).hostname or ""] if given else []))
        request = Request(url, headers={"User-Agent": "arc-jupyter"})
        with opener.open(request, timeout=60) as response, Path("out", name).open("wb") as file:
            while chunk := response.read(2**20):
                file.write(chunk)
                if file.tell() > MAX_BYTES:
                    sys.exit(f"{url} is larger than {MAX_BYTES // 2**30} GB.")
            if response.length:
                sys.exit(f"{url} broke off with {response.length} bytes still to come.")
    except (OSError, ValueError, HTTPException) as error:
        sys.exit(f"{url} could not be fetched: {error}")

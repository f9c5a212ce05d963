"""The rule for an address that the user did not give: it may not lead into the user's own network, at any hop."""

import ipaddress
import socket


def is_public_https(scheme: str, host: str) -> bool:
    """With https, a name that changes its address after this look fails on the certificate. Raises OSError."""
    return scheme == "https" and all(
        ipaddress.ip_address(place[4][0]).is_global for place in socket.getaddrinfo(host, None)
    )

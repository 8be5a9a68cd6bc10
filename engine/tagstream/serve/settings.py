"""Who may use a server, and how much."""

import ipaddress
from dataclasses import dataclass

from tagstream.errors import TagstreamError

MB = 1 << 20


@dataclass(frozen=True)
class Settings:
    token: str | None = None
    #: Other sites whose pages may call the server, each as "https://host[:port]".
    origins: tuple[str, ...] = ()
    #: WebSockets and uploads open at once in one process.
    max_streams: int = 4096
    max_message: int = MB
    max_upload: int = 128 * MB
    idle_seconds: float = 300

    def __post_init__(self) -> None:
        for name in ("max_streams", "max_message", "max_upload", "idle_seconds"):
            if not 0 < getattr(self, name) < 2**40:
                raise TagstreamError(f"{name} must be a positive number of ordinary size.")
        if self.token is not None and not (self.token.strip() and self.token.isascii()):
            raise TagstreamError("The token must be ASCII and not empty.")


def is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.lower() == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def check_exposure(host: str, settings: Settings) -> None:
    if settings.token is None and not is_loopback(host):
        raise TagstreamError(
            f"Other machines can reach {host!r}, so it needs a token: "
            "set TAGSTREAM_TOKEN or give --token."
        )

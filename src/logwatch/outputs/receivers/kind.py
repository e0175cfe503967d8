"""What a kind of receiver declares about itself, and what it is given to word a request."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple
from urllib.parse import quote

from logwatch.model.incident import Incident

AlertEvent = Literal["failed", "revised", "recovered", "cleared", "test"]


class Notice(NamedTuple):
    """One change to an incident that a receiver should hear of."""

    event: AlertEvent
    incident: Incident
    earlier: int = 0
    """How many failures of the same job with the same cause the receiver has heard of lately."""


class Reporter:
    """The daemon that sends an alert: its host's name, and links to its status page."""

    def __init__(self, host: str, page_url: str | None) -> None:
        self.host = host
        self._page_url = page_url and page_url.replace("{host}", host).rstrip("/")

    def link(self, incident_id: str | None = None) -> str | None:
        """Return the URL of an incident, or of the whole page. There is none if readers cannot reach the page."""
        if not self._page_url:
            return None
        return f"{self._page_url}/incidents/{quote(incident_id, safe='')}" if incident_id else f"{self._page_url}/"


class ReceiverFlag(NamedTuple):
    """A flag that sets up one receiver of a kind without a config file."""

    name: str
    help: str


class ReceiverKind(NamedTuple):
    name: str
    """The value of `type` in the config."""
    outbox: Literal["events", "digests", "firing"]
    """How alerts are batched and paced, which also decides what `body` is given.

    `events` gives one `Notice` a request, and suits a program. `digests` gives one or many, and suits people.
    `firing` gives Alertmanager's `Posting`s.
    """
    body: Callable[[Sequence[Any], Reporter], object]
    """Returns what to post as JSON."""
    flag: ReceiverFlag | None = None
    """It takes a URL if `public_urls` is set, and otherwise the name of a file that holds the URL."""
    public_urls: bool = False
    """Whether its URLs are the plain addresses of several instances. Otherwise it has one URL, which is a secret."""
    request_url: Callable[[str], str] = str
    """Turns a configured URL into the one to post to."""
    permanent_errors: frozenset[str] = frozenset()
    """Response bodies which mean that a retry is useless, even if the status invites one."""

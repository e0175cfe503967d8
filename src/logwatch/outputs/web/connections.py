"""Bounds the server's connections, so that idle clients cannot take the descriptors that logs and alerts need."""

import asyncio
from collections.abc import Callable

MAX_CONNECTIONS = 64
FIRST_REQUEST_SECONDS = 10.0
# This is longer than the usual scrape interval, so that Prometheus keeps its connection.
KEEP_ALIVE_SECONDS = 75.0
_ACCEPTED_AT_ONCE, _KERNEL_BACKLOG = 8, 2048


class Connections:
    """Closes a connection that is late with its next request, and the longest idle one when there are too many."""

    def __init__(self) -> None:
        self._deadlines: dict[asyncio.Transport, asyncio.TimerHandle] = {}
        """The connection whose last request is oldest comes first."""

    async def listen(self, handler: Callable[[], asyncio.Protocol], host: str | None, port: int) -> asyncio.Server:
        loop = asyncio.get_running_loop()
        # asyncio accepts up to `backlog` connections before we see any, so that number must be small.
        server = await loop.create_server(lambda: _Tracked(handler(), self), host, port, backlog=_ACCEPTED_AT_ONCE)
        for listener in server.sockets:
            # Connections that wait in the kernel cost us no descriptor, and a short queue would make clients retry.
            with listener.dup() as same_socket:
                same_socket.listen(_KERNEL_BACKLOG)
        return server

    def opened(self, transport: asyncio.Transport) -> None:
        if len(self._deadlines) >= MAX_CONNECTIONS:
            self._abort(next(iter(self._deadlines)))
        self._allow(transport, FIRST_REQUEST_SECONDS)

    def requested(self, transport: asyncio.Transport | None) -> None:
        """Note a whole request. Single bytes do not count, or a client could trickle them for ever."""
        if transport in self._deadlines:
            self.closed(transport)
            self._allow(transport, KEEP_ALIVE_SECONDS)

    def closed(self, transport: asyncio.Transport) -> None:
        if deadline := self._deadlines.pop(transport, None):
            deadline.cancel()

    def _allow(self, transport: asyncio.Transport, seconds: float) -> None:
        self._deadlines[transport] = asyncio.get_running_loop().call_later(seconds, self._abort, transport)

    def _abort(self, transport: asyncio.Transport) -> None:
        self.closed(transport)
        # An orderly close would wait for a client that never reads its response.
        transport.abort()


class _Tracked(asyncio.Protocol):
    """Passes everything on to aiohttp, which has no hook for a connection that sends nothing."""

    _transport: asyncio.Transport

    def __init__(self, handler: asyncio.Protocol, connections: Connections) -> None:
        self._handler, self._connections = handler, connections

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        assert isinstance(transport, asyncio.Transport)
        self._transport = transport
        self._connections.opened(transport)
        self._handler.connection_made(transport)

    def connection_lost(self, error: Exception | None) -> None:
        self._connections.closed(self._transport)
        self._handler.connection_lost(error)

    def data_received(self, data: bytes) -> None:
        self._handler.data_received(data)

    def eof_received(self) -> bool | None:
        return self._handler.eof_received()

    def pause_writing(self) -> None:
        self._handler.pause_writing()

    def resume_writing(self) -> None:
        self._handler.resume_writing()

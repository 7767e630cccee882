"""Prometheus metrics, and the health check. Every label is a word of ours, never one that an app chose."""

from collections.abc import Callable, Iterator
from itertools import accumulate
from typing import Any

from prometheus_client import CollectorRegistry, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector
from prometheus_client.twisted import MetricsResource
from twisted.protocols.policies import WrappingFactory
from twisted.web.resource import Resource
from twisted.web.server import Request, Site

from appduct import __version__
from appduct.core.audit import DURATION_BOUNDS
from appduct.daemon.app_socket import AppSockets
from appduct.daemon.clock import SteadyClock
from appduct.daemon.logs import Failures
from appduct.protocol.contract import Health
from appduct.system.no_delay import QuietNoDelay


class _QuietSite(Site):
    displayTracebacks = False

    def log(self, request: object) -> None:
        """A scrape is not news."""


class _FewAtOnce(WrappingFactory[Any]):
    """A new connection takes the place of the oldest, so idle ones cannot keep a scrape out."""

    def __init__(self, site: Site, most: int) -> None:
        super().__init__(site)  # type: ignore[no-untyped-call]
        self._most = most

    def buildProtocol(self, addr: Any) -> Any:
        for oldest in list(self.protocols)[: 1 - self._most]:
            oldest.transport.abortConnection()
        return super().buildProtocol(addr)


class _HealthResource(Resource):
    def __init__(self, health: Callable[[], Health]) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._health = health

    def render_GET(self, request: Request) -> bytes:
        problems = self._health().problems
        request.setResponseCode(503 if problems else 200)
        request.setHeader("content-type", "text/plain; charset=utf-8")
        return "".join(f"{line}\n" for line in problems or ["ok"]).encode(errors="replace")


class _DaemonCollector(Collector):
    def __init__(self, sockets: AppSockets, failures: dict[str, Failures], clock: SteadyClock) -> None:
        self._sockets, self._failures, self._clock = sockets, failures, clock

    def collect(self) -> Iterator[Metric]:
        sessions, stats = self._sockets.sessions, self._sockets.stats
        build = GaugeMetricFamily("appduct_build_info", "The running version.", labels=["version"])
        build.add_metric([__version__], 1)
        yield build

        states = GaugeMetricFamily("appduct_sessions", "Sessions, by state.", labels=["state"])
        states.add_metric(["pending"], len(sessions.links.by_id))
        states.add_metric(["active"], len(sessions.active))
        states.add_metric(["suspended"], len(sessions.by_id) - len(sessions.active))
        yield states

        calls = CounterMetricFamily("appduct_calls", "Tool calls, by outcome.", labels=["outcome"])
        durations = HistogramMetricFamily(
            "appduct_call_duration_seconds", "How long tool calls took, by outcome.", labels=["outcome"]
        )
        bounds = [*map(str, DURATION_BOUNDS), "+Inf"]
        for outcome, taken in stats.calls.items():
            calls.add_metric([outcome], sum(taken.counts))
            durations.add_metric(
                [outcome], list(zip(bounds, accumulate(taken.counts), strict=True)), taken.total
            )
        yield from (calls, durations)

        closes = CounterMetricFamily("appduct_closes", "App sockets closed, by reason.", labels=["reason"])
        for reason, count in stats.closes.items():
            closes.add_metric([reason], count)
        failed = CounterMetricFamily("appduct_failed_writes", "Failed writes, by file.", labels=["file"])
        for file, failures in self._failures.items():
            failed.add_metric([file], failures.count)
        yield from (closes, failed)

        yield CounterMetricFamily("appduct_events_taken", "Events taken from apps.", stats.events_taken)
        yield CounterMetricFamily(
            "appduct_events_evicted", "Events that left a full buffer.", sessions.budgets["event"].evicted
        )
        yield GaugeMetricFamily(
            "appduct_event_buffer_bytes", "Bytes of retained events.", sessions.budgets["event"].used
        )
        yield GaugeMetricFamily(
            "appduct_unclaimed_sockets", "Sockets yet to claim.", len(self._sockets.unclaimed)
        )
        yield GaugeMetricFamily("appduct_timers", "Timers that are set.", self._clock.timers_set)


def metrics_site(
    sockets: AppSockets,
    failures: dict[str, Failures],
    clock: SteadyClock,
    health: Callable[[], Health],
    most_connections: int | None,
) -> WrappingFactory[Any]:
    registry = CollectorRegistry()
    registry.register(_DaemonCollector(sockets, failures, clock))
    ProcessCollector(registry=registry)
    root = Resource()
    root.putChild(b"metrics", MetricsResource(registry))
    root.putChild(b"healthz", _HealthResource(health))
    site = _QuietSite(root, timeout=30)  # type: ignore[no-untyped-call]
    site.noisy = False
    wrapping = _FewAtOnce(site, most_connections) if most_connections else WrappingFactory(site)
    wrapping.protocol = QuietNoDelay
    return wrapping

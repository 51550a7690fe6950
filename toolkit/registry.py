"""Find the installed plugins. One that is broken, or clashes with another, harms only those who use it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib.metadata import EntryPoint, entry_points
from typing import Generic, TypeVar

import pluggy

from toolkit import hookspecs
from toolkit.errors import InputError, one_line, suggest
from toolkit.specs import ClassifierSpec, DatasetSpec, MetricSpec, ReaderSpec

S = TypeVar("S", ClassifierSpec, DatasetSpec, ReaderSpec, MetricSpec)


@dataclass(frozen=True)
class BrokenPlugin:
    plugin: str
    cause: str


class Catalogue(Generic[S]):
    """The specs of one kind, by name in any letter case."""

    def __init__(self, kind: str, spec_type: type[S], failures: list[BrokenPlugin]) -> None:
        self.kind = kind
        self.spec_type: type[S] = spec_type
        self._failures = failures
        self._claims: dict[str, list[tuple[S, str]]] = {}

    def add(self, spec: S, plugin: str) -> None:
        self._claims.setdefault(spec.name.lower(), []).append((spec, plugin))

    def entries(self) -> list[tuple[S, str]]:
        """Each usable spec, with the plugin that it came from."""
        return [claims[0] for claims in self._claims.values() if len(claims) == 1]

    def __iter__(self) -> Iterator[S]:
        return (spec for spec, _ in self.entries())

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._claims

    def __getitem__(self, name: str) -> S:
        claims = self._claims.get(name.lower())
        if not claims:
            failed = "".join(
                f" The plugin {each.plugin} did not load: {each.cause}" for each in self._failures
            )
            raise InputError(f"There is no {self.kind} named '{name}'. {suggest(name, self._claims)}{failed}")
        if len(claims) > 1:
            raise InputError(self._describe_clash(name))
        return claims[0][0]

    def clashes(self) -> list[BrokenPlugin]:
        return [
            BrokenPlugin(plugin, self._describe_clash(name))
            for name, claims in self._claims.items()
            if len(claims) > 1
            for _, plugin in claims
        ]

    def _describe_clash(self, name: str) -> str:
        plugins = " and ".join(plugin for _, plugin in self._claims[name.lower()])
        return f"The {self.kind} name '{name}' is claimed by {plugins}. Uninstall one, or rename its {self.kind}."


class Registry:
    """Everything that the given entry points register; by default, the installed ones."""

    def __init__(self, points: Iterable[EntryPoint] | None = None) -> None:
        self._failures: list[BrokenPlugin] = []
        self.classifiers = Catalogue("classifier", ClassifierSpec, self._failures)
        self.datasets = Catalogue("dataset", DatasetSpec, self._failures)
        self.readers = Catalogue("reader", ReaderSpec, self._failures)
        self.metrics = Catalogue("metric", MetricSpec, self._failures)
        self.catalogues: list[Catalogue] = [self.classifiers, self.datasets, self.readers, self.metrics]
        for point in sorted(
            entry_points(group="toolkit") if points is None else points, key=lambda p: p.name
        ):
            plugin = f"{point.dist.name}:{point.name}" if point.dist else point.name
            try:
                self._register(point, plugin)
            except (Exception, SystemExit) as error:
                self._failures.append(BrokenPlugin(plugin, one_line(error)))

    @property
    def broken(self) -> list[BrokenPlugin]:
        return self._failures + [clash for catalogue in self.catalogues for clash in catalogue.clashes()]

    def _register(self, point: EntryPoint, plugin: str) -> None:
        # A manager for each plugin, so that a hook that raises cannot stop the calls to the others.
        manager = pluggy.PluginManager("toolkit")
        manager.add_hookspecs(hookspecs)
        manager.register(point.load(), name=plugin)
        manager.check_pending()
        found = []
        for catalogue in self.catalogues:
            hook = getattr(manager.hook, f"toolkit_register_{catalogue.kind}s")
            for specs in hook():
                for spec in specs:
                    if not (isinstance(spec, catalogue.spec_type) and isinstance(spec.name, str)):
                        expected = catalogue.spec_type.__name__
                        raise TypeError(f"{hook.name} must return a list of named {expected}, not {spec!r}")
                    found.append((catalogue, spec))
        if not found:
            raise ValueError("it registers nothing; mark its toolkit_register_* functions with @hookimpl")
        for catalogue, spec in found:
            catalogue.add(spec, plugin)

"""Settings: entries that several claims share. A claim gets its own copy of each that it is `within`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from fqi_verify.errors import InputError, suggestion
from fqi_verify.files import excerpt, printable
from fqi_verify.language.claim import Claim, Origin
from fqi_verify.language.denoting.abbreviations import heading
from fqi_verify.language.source import canonical

MAX_SETTINGS = 100  # that one claim is within, directly or not

_TABLES, _LISTS = ("given", "constants", "let", "notation"), ("draw", "assume", "using", "macros")
_OWN = ("show", "steps", "expect", "corrects")
_PROSE = ("title", "source", "states", "partial", "cited", "todo")


@dataclass(frozen=True, eq=False)
class Setting:
    """`entries` is its table, checked. `visible` are the settings of its file, for its own `within`."""

    name: str
    entries: Mapping[str, Any]
    within: tuple[str, ...]
    origin: Origin
    visible: "Settings"

    def place(self, key: str = "") -> str:
        return self.origin.place(self.name, key)


Settings = Mapping[str, Setting | InputError]
# The macros of the text that a claim needs: from its table, its place, its LaTeX and its own definitions.
Macros = Callable[[Mapping[str, Any], Origin, Sequence[str], Sequence[str]], Sequence[str]]


def setting(name: str, table: object, origin: Origin, visible: Settings) -> Setting:
    if not isinstance(table, Mapping):
        raise InputError(f"{origin.place(name)}: a setting is a table, with a header such as [setting.mine].")
    for key in filter(table.__contains__, _OWN):
        raise InputError(f"{origin.place(name, key)}: `{key}` belongs to a claim, not to a setting.")
    return _part(name, {**table, "show": ""}, origin, visible)


def claim_within(
    name: str, table: Mapping[str, Any], origin: Origin, visible: Settings, macros: Macros | None = None
) -> Claim:
    """The claim of a table, with the entries of its settings before its own."""
    if "within" not in table:
        return _claim(name, table, origin, macros)
    own = _part(name, table, origin, visible)
    parts = _in_order(own, {}, ())
    merged: dict[str, Any] = {key: {} for key in _TABLES} | {key: [] for key in _LISTS}
    places: dict[str, str] = {}
    declared: dict[str, Setting] = {}
    for part in parts:
        for key, label, value in _entries(part):
            place = part.place(f"{key} {label}") + printable(f", for claim {name}") * (part is not own)
            if key in _LISTS:
                merged[key].append(value)
                places[f"{key} {len(merged[key])}"] = place
            elif (
                key != "notation"
                and (first := declared.setdefault(canonical(heading(label)[0]), part)) is not part
            ):
                cause = f"duplicate name {heading(label)[0]!r}: the setting {first.name} declares it too."
                raise InputError(f"{place}: {cause}")
            else:
                merged[key][label] = value
                places[f"{key} {label}"] = place
    return _claim(name, _single_values(own, {}) | merged, replace(origin, places=places), macros)


def _claim(name: str, table: Mapping[str, Any], origin: Origin, macros: Macros | None) -> Claim:
    formulas = {key: value for key, value in table.items() if key not in _PROSE}
    if macros and (texts := [text for text in _strings(formulas) if "\\" in text]):
        try:
            needed = macros(table, origin, texts, list(_strings(table.get("macros"))))
        except ValueError as error:
            raise InputError(f"{origin.place(name)}: {error}") from None
        origin = replace(origin, macros=tuple(needed))
    return Claim.from_table(name, table, origin)


def _strings(value: object) -> Iterator[str]:
    pending = [value]
    for each in pending:
        if isinstance(each, str):
            yield each
        elif isinstance(each, Mapping | list | tuple):
            pending += each.items() if isinstance(each, Mapping) else each


def _part(name: str, table: Mapping[str, Any], origin: Origin, visible: Settings) -> Setting:
    within = table.get("within", [])
    names = [within] if isinstance(within, str) else within
    if not (isinstance(names, list) and all(isinstance(each, str) for each in names)):
        raise InputError(
            f"{origin.place(name, 'within')}: expected the name of a setting, or a list of them."
        )
    rest = {key: value for key, value in table.items() if key != "within"}
    checked = Claim.from_table(name, rest, replace(origin, is_partial=True))
    return Setting(name, {key: getattr(checked, key) for key in rest}, tuple(names), origin, visible)


def _parents(part: Setting) -> Iterator[Setting]:
    for name in part.within:
        found = part.visible.get(name)
        if found is None:
            advice = suggestion(name, part.visible) or " Declare it as [setting.NAME], or `import` its file."
            raise InputError(f"{part.place('within')}: there is no setting {excerpt(name)}.{advice}")
        if isinstance(found, InputError):
            raise InputError(f"{part.place('within')}: the setting {excerpt(name)} cannot be used.\n{found}")
        yield found


def _in_order(part: Setting, done: dict[Setting, None], open_: tuple[Setting, ...]) -> dict[Setting, None]:
    """Each setting once, after those that it is within."""
    if part in open_:
        cycle = " within ".join(each.name for each in (*open_[open_.index(part) :], part))
        cause = f"these settings form a cycle: {excerpt(cycle, 200)}. It closes at {open_[-1].place()}."
        raise InputError(f"{part.place('within')}: {cause}")
    if len(done) + len(open_) > MAX_SETTINGS:
        raise InputError(f"{open_[0].place('within')}: more than the limit of {MAX_SETTINGS} settings.")
    if part not in done:
        for parent in _parents(part):
            _in_order(parent, done, (*open_, part))
        done[part] = None
    return done


def _entries(part: Setting) -> Iterator[tuple[str, str, str]]:
    for key in _TABLES:
        yield from ((key, label, value) for label, value in part.entries.get(key, {}).items())
    for key in _LISTS:
        yield from ((key, str(i), value) for i, value in enumerate(part.entries.get(key, ()), 1))


def _single_values(part: Setting, known: dict[Setting, dict[str, Any]]) -> dict[str, Any]:
    """The keys that hold one value. A part's own replaces that of its settings, which must else agree."""
    if part not in known:
        own = {key: value for key, value in part.entries.items() if key not in (*_TABLES, *_LISTS)}
        found: dict[str, Any] = {}
        for parent in _parents(part):
            for key, value in _single_values(parent, known).items():
                if found.setdefault(key, value) != value and key not in (*own, "title", "source"):
                    cause = f"its settings disagree on `{key}`. Give that key here."
                    raise InputError(f"{part.place('within')}: {cause}")
        known[part] = found | own
    return known[part]

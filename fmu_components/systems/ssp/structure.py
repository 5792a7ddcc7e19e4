"""What an SSD says, with its nested systems flattened: components, connectors, connections and bound values."""

from typing import NamedTuple
from xml.etree.ElementTree import Element

from ...core.errors import InputError, at
from ...engine.ports import qualified
from .archive import Member
from .bindings import Bound, read_bindings
from .transformations import Definitions, Kind

MAX_ELEMENTS = 100_000
MAX_DEPTH = 50


class End(NamedTuple):
    """A connector, and who has it: a component, a system, or a signal dictionary."""

    owner: str
    name: str

    def __str__(self) -> str:
        return qualified(*self)


class Structure:
    """Names within nested systems have dots. The top system has no name."""

    def __init__(self, ssd: Member) -> None:
        self.fmus: dict[str, Member] = {}
        self.systems: set[str] = set()
        self.connectors: dict[End, tuple[str, Kind]] = {}
        """Each with its kind, such as input."""
        self.connections: list[tuple[End, End, Element]] = []
        self.values: list[tuple[str, Bound]] = []
        """By hierarchical name. Later ones override earlier ones."""
        self._elements = 0
        self.root, self.top = self._read_file(ssd, "", 0)

    def _read_file(self, ssd: Member, path: str, depth: int) -> tuple[Element, Element]:
        root = ssd.xml()
        if (top := root.find("{*}System")) is None:
            raise InputError(f"{ssd.path.name} has no System")
        self._read_system(top, ssd, Definitions(root), path, {}, depth)
        return root, top

    def _read_system(
        self,
        system: Element,
        ssd: Member,
        definitions: Definitions,
        path: str,
        dictionaries: dict[str, str],
        depth: int,
    ) -> None:
        if depth > MAX_DEPTH:
            raise InputError(f"its systems are nested more than {MAX_DEPTH} deep")
        self.systems.add(path)
        self._read_connectors(system, definitions, path)
        own = (each.attrib["name"] for each in system.iterfind("{*}SignalDictionaries/{*}SignalDictionary"))
        dictionaries = {**dictionaries, **{name: f"the dictionary {qualified(path, name)}" for name in own}}
        owners = {"": path}
        for element in system.iterfind("{*}Elements/*"):
            name = owners[element.attrib["name"]] = qualified(path, element.attrib["name"])
            self._elements += 1
            if self._elements > MAX_ELEMENTS:
                raise InputError(f"it has more than {MAX_ELEMENTS} elements")
            if element.tag.rpartition("}")[2] == "System":
                self._read_system(element, ssd, definitions, name, dictionaries, depth + 1)
            elif element.tag.endswith("SignalDictionaryReference"):
                owners[element.attrib["name"]] = dictionaries[element.attrib["dictionary"]]
            else:
                self._read_component(element, ssd, definitions, name, depth)
        for connection in system.iterfind("{*}Connections/{*}Connection"):
            ends = [_end(connection, side, owners) for side in ("start", "end")]
            self.connections.append((ends[0], ends[1], connection))
        self._bind(system, ssd, None, path)  # after the parts, since an outer binding overrides theirs

    def _read_component(self, element: Element, ssd: Member, definitions: Definitions, name: str, depth: int) -> None:
        source, demand = element.get("source", ""), element.get("implementation", "any")
        suffix = source.lower().rpartition(".")[2]
        kind = element.get("type", {"ssd": "definition", "ssp": "package", "fmu": "sharedlibrary"}.get(suffix, ""))
        if not source or (kind := kind.rpartition("-")[2]) not in ("definition", "package", "sharedlibrary"):
            raise InputError(f"{name} is neither an FMU nor a system, which is all that is supported")
        if demand not in ("any", "CoSimulation"):
            raise InputError(f"{name} demands {demand}, and only CoSimulation can be run")
        member = ssd.beside(source)
        if kind == "sharedlibrary":
            if name in self.fmus:
                raise InputError(f"two components are named {name}. Rename one")
            self.fmus[name] = member
            self._read_connectors(element, definitions, name)
        else:
            self._read_file(member if kind == "definition" else member.within("SystemStructure.ssd"), name, depth + 1)
        self._bind(element, ssd, member, name)

    def _read_connectors(self, owner: Element, definitions: Definitions, path: str) -> None:
        for connector in owner.iterfind("{*}Connectors/{*}Connector"):
            kind = definitions.kind(next(iter(connector), None))
            self.connectors[End(path, connector.attrib["name"])] = (connector.get("kind", "unspecified"), kind)

    def _bind(self, owner: Element, ssd: Member, component: Member | None, path: str) -> None:
        with at(f"the parameters of {path or 'the system'}"):
            self.values += [(qualified(path, name), bound) for name, bound in read_bindings(owner, ssd, component)]


def _end(connection: Element, side: str, owners: dict[str, str]) -> End:
    element, name = connection.get(f"{side}Element", ""), connection.attrib[f"{side}Connector"]
    if element not in owners:
        raise InputError(f"a connection names the element {element}, which its system lacks")
    if connection.get(f"{side}Indices"):
        # SSP 2.0 does not say whether they count from 0 or from 1, so any reading could be silently wrong.
        raise InputError(f"the connection to {qualified(owners[element], name)} has indices. Connect the whole array")
    return End(owners[element], name)

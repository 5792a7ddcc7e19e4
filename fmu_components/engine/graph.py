"""Ordering things that depend on each other."""

from collections.abc import Hashable, Iterable, Iterator
from typing import TypeVar

Node = TypeVar("Node", bound=Hashable)


def groups(nodes: Iterable[Node], edges: Iterable[tuple[Node, Node]]) -> list[list[Node]]:
    """The strongly connected groups, each after those with an edge to it. Edges to other nodes are ignored.

    Within a group the nodes follow the edges as far as a loop allows. This is Kosaraju's algorithm.
    """
    followers: dict[Node, list[Node]] = {node: [] for node in nodes}
    drivers: dict[Node, list[Node]] = {node: [] for node in followers}
    for start, end in edges:
        if start in followers and end in followers:
            followers[start].append(end)
            drivers[end].append(start)
    seen: set[Node] = set()
    order = [node for root in reversed(followers) for node in _finished(root, followers, seen)][::-1]
    place = {node: index for index, node in enumerate(order)}
    seen.clear()
    found = (sorted(_finished(root, drivers, seen), key=place.__getitem__) for root in order)
    return [group for group in found if group]


def _finished(root: Node, neighbours: dict[Node, list[Node]], seen: set[Node]) -> Iterator[Node]:
    """A depth-first walk over what has not been seen, which yields each node after all that it leads to."""
    path = [] if root in seen else [(root, iter(neighbours[root]))]
    seen.add(root)
    while path:
        for node in path[-1][1]:
            if node not in seen:
                seen.add(node)
                path.append((node, iter(neighbours[node])))
                break
        else:
            yield path.pop()[0]


def loops(nodes: Iterable[Node], edges: Iterable[tuple[Node, Node]]) -> list[list[Node]]:
    """The groups in which something goes round."""
    edges = list(edges)
    selfish = {start for start, end in edges if start == end}
    return [group for group in groups(nodes, edges) if len(group) > 1 or group[0] in selfish]


def downstream(roots: Iterable[Node], edges: Iterable[tuple[Node, Node]]) -> set[Node]:
    """The roots, and all that they lead to."""
    followers: dict[Node, list[Node]] = {}
    for start, end in edges:
        followers.setdefault(start, []).append(end)
    reached = set(queue := list(roots))
    for node in queue:
        queue += (new := set(followers.get(node, ())) - reached)
        reached |= new
    return reached

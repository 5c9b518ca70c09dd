"""MM-Tag's Algorithm 1 in plain Python, one sequence and one leaf at a time: the oracle."""

import math
from dataclasses import dataclass
from functools import cache


@dataclass
class Edge:
    label: int
    prior: float
    mean: float = 0.0
    visits: int = 0
    child: "Node | None" = None


@dataclass
class Node:
    state: object
    value: float
    edges: list[Edge]


def legal_moves(count, bans):
    """A function of (last label or None, squares left) that lists the moves with a legal end."""

    def allowed(key, *at):
        return key not in bans or bans[key][at] == 0

    @cache
    def moves(last, left):
        return [
            label
            for label in range(count if left else 0)
            if (allowed("start", label) if last is None else allowed("transition", last, label))
            and (allowed("end", label) if left == 1 else moves(label, left - 1))
        ]

    return moves


def plain_search(step, length, count, moves, simulations, exploration=1.0, reuse=False, draws=None):
    """The labels and visit counts. `step(state, label)` gives (next state, policy, value).

    The first state is `step(None, None)`. Without `reuse`, each position gets a fresh tree.
    """

    def expand(parent, label, position):
        state, policy, value = step(parent, label)
        legal = moves(label, length - position)
        total = 0.0
        for move in legal:
            total += policy[move]
        edges = [Edge(move, policy[move] / total if total else 1 / len(legal)) for move in legal]
        favourite = max(legal, key=lambda move: policy[move], default=None)
        return Node(state, value, sorted(edges, key=lambda edge: edge.label != favourite))

    def simulate(node, position):
        if not node.edges:
            return node.value
        bonus = exploration * math.sqrt(sum(edge.visits for edge in node.edges))
        edge = max(node.edges, key=lambda edge: edge.mean + bonus * edge.prior / (1 + edge.visits))
        if edge.child is None:
            edge.child = expand(node.state, edge.label, position + 1)
            value = edge.child.value
        else:
            value = simulate(edge.child, position + 1)
        edge.visits += 1
        edge.mean += (value - edge.mean) / edge.visits
        return value

    labels, visits = [], []
    root = expand(None, None, 0)
    for position in range(length):
        for _ in range(simulations - sum(edge.visits for edge in root.edges)):
            simulate(root, position)
        counts = {edge.label: edge.visits for edge in root.edges}
        visits.append([counts.get(label, 0) for label in range(count)])
        if draws is None:
            played = max(root.edges, key=lambda edge: (edge.visits, edge.mean))
        else:
            tickets = [edge for edge in root.edges for _ in range(edge.visits)]
            played = tickets[int(draws[position] * simulations)]
        labels.append(played.label)
        root = played.child if reuse else expand(root.state, played.label, position + 1)
    return labels, visits

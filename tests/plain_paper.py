"""The paper's search in plain Python, drawing the same random numbers as the engine.

It copies a position for each move and values it from scratch, as Eq. 2 reads.
"""

import math
from dataclasses import dataclass, field

from gugo_engine import Count
from oracle import BAN, members, tables_of

DRAWS = 48


class SplitMix64:
    def __init__(self, seed):
        self.state = seed

    def below(self, count):
        self.state = z = (self.state + 0x9E3779B97F4A7C15) % 2**64
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
        return ((z ^ z >> 31) >> 32) * count >> 32


@dataclass
class Position:
    pieces: dict
    playable: list  # squares
    value: float = 0.0


@dataclass
class Node:
    """With the statistics of the move into it."""

    position: Position
    mean: float = 0.0
    visits: int = 0
    untried: list | None = None
    children: dict = field(default_factory=dict)


class PlainPaper:
    def __init__(self, scores, items, engine, has_legal_end):
        self.scores = scores.tolist()
        self.n, self.width = scores.shape
        self.counts = [clue for clue in items if isinstance(clue, Count)]
        self.tables = [
            table
            for clue in items
            if not isinstance(clue, Count)
            for table in tables_of(clue, self.n, self.width)
        ]
        self.has_legal_end = has_legal_end
        vars(self).update(engine._settings)
        self.random = SplitMix64(self.seed)

    def evaluate(self, pieces):
        """Eq. 2."""
        if any(self.scores[square][label] == BAN for square, label in pieces.items()):
            return BAN
        total = 0.0
        for squares, table in self.tables:
            if all(square in pieces for square in squares):
                total += table[tuple(pieces[square] for square in squares)]
        for clue in self.counts:
            counted = [pieces[square] in members(clue.label) for square in sorted(pieces)]
            if clue.runs:
                counted = [now and not (k and counted[k - 1]) for k, now in enumerate(counted)]
            if clue.at_most is not None and sum(counted) > clue.at_most:
                total += clue.weight * (sum(counted) - clue.at_most)
            if len(pieces) == self.n and sum(counted) < clue.at_least:
                total += clue.weight * (clue.at_least - sum(counted))
        return total

    def beside(self, one, two):
        if self.neighborhood == "sequence":
            return abs(one - two) == 1
        side = math.ceil(math.sqrt(self.n))
        return abs(one // side - two // side) <= 1 and abs(one % side - two % side) <= 1

    def start(self):
        first = {"left_to_right": [0], "right_to_left": [self.n - 1]}
        return Position({}, first.get(self.order, list(range(self.n))))

    def after(self, position, move):
        slot, label = divmod(move, self.width)
        square = position.playable[slot]
        pieces = {**position.pieces, square: label}
        playable = list(position.playable)
        playable[slot] = playable[-1]
        playable.pop()
        if self.order != "jump":
            playable = [square + (1 if self.order == "left_to_right" else -1)]
        elif self.neighbors_only:
            playable = playable if position.pieces else []
            near = [other for other in range(self.n) if self.beside(square, other)]
            playable += [other for other in near if other not in pieces and other not in playable]
        return Position(pieces, playable, self.evaluate(pieces))

    def moves(self, position):
        return len(position.playable) * self.width

    def legal(self, position):
        every = {move: self.after(position, move) for move in range(self.moves(position))}
        return {move: after for move, after in every.items() if after.value != BAN}

    def random_move(self, position):
        for _ in range(DRAWS):
            after = self.after(position, self.random.below(self.moves(position)))
            if after.value != BAN:
                return after
        legal = list(self.legal(position).values())
        return legal[self.random.below(len(legal))] if legal else None

    def rollout(self, path):
        position = path[-1].position
        while len(position.pieces) < self.horizon and (after := self.random_move(position)):
            position = after
        self.backpropagate(path, position.value)

    def backpropagate(self, path, value):
        self.low, self.high = min(self.low, value), max(self.high, value)
        for node in path[1:]:
            node.visits += 1
            node.mean += (value - node.mean) / node.visits

    def expand(self, path):
        node = path[-1]
        count = self.moves(node.position)
        if node.untried is None:
            first = self.random.below(count)
            while math.gcd(step := 1 + self.random.below(count), count) != 1:
                pass
            node.untried = [(first + k * step) % count for k in range(count)]
        expanded = False
        while node.untried and not (expanded and self.single_candidate):
            move = node.untried.pop(0)
            after = self.after(node.position, move)
            if after.value != BAN:
                node.children[move] = Node(after)
                self.rollout([*path, node.children[move]])
                expanded = True
        return expanded

    def best_children(self, node):
        """Eq. 1."""
        children = list(node.children.values())
        scale = 1 / (self.high - self.low) if self.high > self.low else 1
        bonus = self.exploration / len(children) * math.sqrt(sum(c.visits for c in children))
        scores = [(c.mean - self.low) * scale + bonus / (1 + c.visits) for c in children]
        return [child for child, s in zip(children, scores, strict=True) if s == max(scores)]

    def simulate(self, root):
        path = [root]
        while len(path[-1].position.pieces) < self.horizon:
            if self.expand(path):
                return
            if not path[-1].children:
                break
            ties = self.best_children(path[-1])
            if len(ties) > 1 and not self.single_candidate:
                for child in ties:
                    self.rollout([*path, child])
                return
            path.append(ties[self.random.below(len(ties)) if len(ties) > 1 else 0])
        self.backpropagate(path, path[-1].position.value)

    def log_prior(self, square, label):
        row = self.scores[square]
        mass = 0.0
        for score in row:
            mass += math.exp(score - max(row))
        return row[label] - (max(row) + math.log(mass))

    def play(self, root, mean):
        """Eq. 3, in logarithms."""
        legal = self.legal(root.position).items()
        children = [root.children.get(move) or Node(after, mean) for move, after in legal]
        least = min(child.mean for child in children)

        def confidence(child):
            value = child.mean if least > 0 else child.mean - least + 1
            return math.log(value) / self.tau + self.log_prior(
                *[*child.position.pieces.items()][-1]
            )

        ranked = sorted(children, key=confidence, reverse=True)
        return next(child for child in ranked if self.has_legal_end(child.position.pieces))

    def lift(self, node, amount):
        for child in node.children.values():
            child.mean += amount
            self.lift(child, amount)

    def run(self):
        """The moves, as {square: label} in the order played."""
        root = Node(self.start())
        self.low, self.high = math.inf, -math.inf
        for played in range(self.n):
            depth = min(self.n - played, self.max_depth or self.n)
            self.horizon = played + depth
            for _ in range(self.simulations):
                self.simulate(root)
            total = 0.0
            for child in root.children.values():
                total += child.mean * child.visits
            mean = total / sum(child.visits for child in root.children.values())
            gain = (mean - root.position.value) / depth if self.horizon < self.n else 0
            root = self.play(root, mean)
            if self.reuse_tree and root.untried is not None:
                self.lift(root, gain)
                self.low, self.high = self.low + gain, self.high + gain
            else:
                root = Node(root.position)
                self.low, self.high = math.inf, -math.inf
        return root.position.pieces

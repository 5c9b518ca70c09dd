"""Small seeded corpora in which it is known what there is to learn."""

import random

PEOPLE = [["Ada"], ["Bruno", "Vale"], ["Cleo", "Marsh"], ["Dov"]]
PLACES = [["Oslo"], ["Port", "Elm"], ["Quito"]]
FRAMES = ["{P} left {L} today", "we met {P} in {L} .", "{L} is cold , says {P}", "nobody came ."]


def entities(count, seed=0):
    """Words with IOB2 labels."""
    rng, fragments, labels = random.Random(seed), [], []
    for _ in range(count):
        words, tags = [], []
        for slot in rng.choice(FRAMES).split():
            if slot in ("{P}", "{L}"):
                name, kind = (
                    (rng.choice(PEOPLE), "PER") if "P" in slot else (rng.choice(PLACES), "LOC")
                )
                words += name
                tags += [f"B-{kind}"] + [f"I-{kind}"] * (len(name) - 1)
            else:
                words.append(slot)
                tags.append("O")
        fragments.append(words)
        labels.append(tags)
    return fragments, labels


def reports(count, seed=0):
    """Sentences: an aim, some steps, then a result, which is worded just as a step is."""
    rng, fragments, labels = random.Random(seed), [], []
    for _ in range(count):
        steps = rng.randint(1, 4)
        things = rng.choices(["the soil", "a leaf", "two roots"], k=steps + 2)
        fragments.append([f"We ask about {things[0]}.", *(f"Then {t} dried." for t in things[1:])])
        labels.append(["AIM", *["STEP"] * steps, "RESULT"])
    return fragments, labels


def echoes(count, seed=0):
    """A word "same" has the label from two places back, which no chain can know."""
    rng, fragments, labels = random.Random(seed), [], []
    for _ in range(count):
        words, tags = [], []
        for place in range(10):
            echo = place >= 2 and rng.random() < 0.75
            tags.append(tags[-2] if echo else rng.choice("XYZ"))
            words.append("same" if echo else tags[-1].lower())
        fragments.append(words)
        labels.append(tags)
    return fragments, labels


def trips(count, seed=0):
    """Two towns far apart among other words: the first is FROM and the second TO."""
    rng, fragments, labels = random.Random(seed), [], []
    for _ in range(count):
        before, between, after = (["so"] * rng.randint(least, 14) for least in (0, 3, 0))
        towns = rng.choices(["Oslo", "Quito", "Lima"], k=2)
        fragments.append([*before, towns[0], *between, towns[1], *after])
        kinds = iter(["B-FROM", "B-TO"])
        labels.append(["O" if word == "so" else next(kinds) for word in fragments[-1]])
    return fragments, labels


def stories(count, seed=0):
    """Documents with two new names each, whose types only their first mentions show."""
    rng, fragments, labels, groups = random.Random(seed), [], [], []
    for story in range(count):
        person, place = ("".join(rng.choices("bcdfgklm", k=7)).title() for _ in range(2))
        again = [["we", "saw", name, "."] for name in rng.sample([person, place], 2)]
        rows = [["Mr", person, "came", "."], ["to", place, "by", "bus"], *again]
        kinds = {person: "B-PER", place: "B-LOC"}
        fragments += rows
        labels += [[kinds.get(word, "O") for word in row] for row in rows]
        groups += [story] * len(rows)
    return fragments, labels, groups

"""A check in a rule turns a wrong span into the right one, and a check on the record finds a sum.

A made-up model takes any number for part of a card, so it runs on into the expiry year. Only the
right 16 digits pass Luhn's check.
"""

import timeit

from gugo_engine import FunctionTagger, Rules


def likes_numbers(words):
    return [[0.1, 0.35, 0.55] if word.isdigit() else [0.98, 0.01, 0.01] for word in words]


tagger = FunctionTagger(likes_numbers, ["O", "B-CARD", "I-CARD"])
rules = Rules.parse("""
[[span]]
type = "CARD"
regex = '(\\d{4} ){3,}\\d{4}'
check = "luhn"
""")
text = "please charge 4111 1111 1111 1111 2027 today"
for title, given in ("Alone", None), ("Checked", rules):
    print(f"{title}:", *tagger.tag([text], rules=given)[0].fields["CARD"])
    seconds = min(timeit.repeat(lambda own=given: tagger.tag([text], rules=own), number=20)) / 20
    print(f"  in {1e6 * seconds:.0f} microseconds")


def unsure_of_amounts(words):
    """The last number looks like the total, but it is the cash that was handed over."""
    numbers = [k for k, word in enumerate(words) if word.isdigit()]
    rows = {k: [0.3, 0.45, 0.25] for k in numbers} | {numbers[-1]: [0.3, 0.1, 0.6]}
    return [rows.get(k, [0.98, 0.01, 0.01]) for k in range(len(words))]


def adds_up(tagged):
    items, totals = (tagged.fields.get(name, []) for name in ("ITEM", "TOTAL"))
    return len(totals) == 1 and sum(map(int, items)) == int(totals[0])


receipts = FunctionTagger(unsure_of_amounts, ["O", "B-ITEM", "B-TOTAL"])
(found,) = receipts.tag(["tea 3 cake 4 sum 7 cash 20"], check=adds_up)
print("Receipt:", found.fields, f"after {found.labelings_checked} labelings")

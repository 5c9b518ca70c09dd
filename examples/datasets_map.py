"""Label a Hugging Face dataset in several processes. Needs `pip install datasets`.

Labelers and engines pickle, so `map` hands them to its workers as it would any argument.
"""

from importlib.resources import files

from datasets import Dataset

from gugo_engine import Engine, Labeler, read_corpus


def add_labels(batch, labeler):
    # The processes already use the cores, so each one searches on a single thread.
    return {"labels": labeler.predict(batch["fragments"], search=Engine(threads=1))}


if __name__ == "__main__":
    data = files("gugo_engine") / "data"
    train = read_corpus(data / "recipes_train.jsonl")
    labeler = Labeler(encoder=None).fit(train.fragments, train.labels)

    recipes = read_corpus(data / "recipes_test.jsonl").fragments * 50
    labeled = Dataset.from_dict({"fragments": recipes}).map(
        add_labels, fn_kwargs={"labeler": labeler}, batched=True, batch_size=100, num_proc=2
    )

    for fragment, label in zip(labeled[0]["fragments"], labeled[0]["labels"], strict=True):
        print(f"{label:12}{fragment}")
    same = list(labeled["labels"]) == labeler.predict(recipes)
    print(f"{len(labeled)} recipes labeled; the same as in one process: {same}")

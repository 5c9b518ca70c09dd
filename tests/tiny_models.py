"""A small BERT with random weights, built on the spot so that tests need no download."""

import string
from pathlib import Path

SPECIALS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
CHARACTERS = string.ascii_lowercase + string.digits
VOCABULARY = [*SPECIALS, *CHARACTERS, *string.punctuation, *(f"##{c}" for c in CHARACTERS)]


def tiny_tokenizer(folder, limit=64):
    """A lower-casing WordPiece tokenizer that spells each word out, a token a character."""
    from transformers import BertTokenizerFast

    Path(folder).mkdir(parents=True, exist_ok=True)
    (Path(folder) / "vocab.txt").write_text("\n".join(VOCABULARY) + "\n")
    tokenizer = BertTokenizerFast.from_pretrained(str(folder), model_max_length=limit)
    tokenizer.save_pretrained(str(folder))
    return tokenizer


def tiny_config(limit=64, **more):
    from transformers import BertConfig

    return BertConfig(
        vocab_size=len(VOCABULARY),
        hidden_size=32,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=32,
        max_position_embeddings=limit,
        **more,
    )


def tiny_encoder(folder, limit=64, seed=0):
    """Saves an encoder that reads `limit` tokens at once, and returns its name."""
    import torch
    from transformers import BertModel

    tiny_tokenizer(folder, limit)
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        model = BertModel(tiny_config(limit))
    # Faint positions let a network tell words apart from a few examples.
    model.embeddings.position_embeddings.weight.data *= 0.1
    model.save_pretrained(str(folder))
    return str(folder)


def spelling_model(folder, labels, letters=None):
    """Gives a subword the label whose index `letters` has for it, and label 0 otherwise."""
    import torch
    from transformers import BertForTokenClassification

    tiny_tokenizer(folder)
    config = tiny_config(id2label=dict(enumerate(labels)))
    config.num_hidden_layers = 0
    model = BertForTokenClassification(config).requires_grad_(False)
    embeddings = model.bert.embeddings
    embeddings.position_embeddings.weight.zero_()
    embeddings.token_type_embeddings.weight.zero_()
    columns = [(letters or {}).get(token, 0) for token in VOCABULARY]
    embeddings.word_embeddings.weight.copy_(torch.eye(32)[columns])
    model.classifier.weight.copy_(torch.eye(32)[: len(labels)])
    model.classifier.bias.zero_()
    model.save_pretrained(folder)
    return folder

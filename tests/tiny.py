"""Tiny models, made on the spot."""

import random

import torch
import transformers as tf
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors

import toy

FILLER = "the a film plot cast was is and it i this not very dog ran story hello thanks label input".split()  # noqa: SIM905
WORDS = [*FILLER, *toy.SWAPS, *toy.LABELS]
MARKS = list(".,!?:'")


def _bert_tokenizer():
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS, *MARKS]
    core = Tokenizer(models.WordPiece({word: n for n, word in enumerate(vocabulary)}, unk_token="[UNK]"))
    core.normalizer, core.pre_tokenizer = normalizers.BertNormalizer(), pre_tokenizers.BertPreTokenizer()
    core.post_processor, core.decoder = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2)), decoders.WordPiece()
    specials = {f"{name}_token": f"[{name.upper()}]" for name in ("pad", "unk", "cls", "sep", "mask")}
    return tf.PreTrainedTokenizerFast(tokenizer_object=core, model_max_length=64, **specials)


def _bert_config(tokenizer, **options):
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
    return tf.BertConfig(vocab_size=len(tokenizer), max_position_embeddings=64, **sizes, **options)


def _save(folder, model, tokenizer):
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def classifier(folder, labels=("NEGATIVE", "POSITIVE"), *, seed=0, reverse=False):
    """A BERT with a window of 64 that has learnt `toy.keywords`; with `reverse`, its first output is positive."""
    torch.manual_seed(seed)
    rng, tokenizer = random.Random(seed), _bert_tokenizer()
    model = tf.BertForSequenceClassification(_bert_config(tokenizer, id2label=dict(enumerate(labels)))).eval()
    optimiser = torch.optim.Adam(model.parameters(), lr=5e-3)
    for _ in range(120):
        words = [rng.choices([*FILLER, *MARKS, "x"], k=rng.randint(1, 12)) for _ in range(32)]
        words = [[*row, *rng.choices(list(toy.SWAPS), k=rng.randint(0, 2))] for row in words]
        texts = [" ".join(rng.sample(row, len(row))) for row in words]
        gold = torch.tensor(toy.keywords(texts).argmax(1) ^ reverse)
        model(**tokenizer(texts, padding=True, return_tensors="pt"), labels=gold).loss.backward()
        optimiser.step()
        optimiser.zero_grad()
    return _save(folder, model, tokenizer)


def masked_lm(folder):
    torch.manual_seed(0)
    tokenizer = _bert_tokenizer()
    return _save(folder, tf.BertForMaskedLM(_bert_config(tokenizer)), tokenizer)


def t5(folder):
    torch.manual_seed(0)
    sentinels = [f"<extra_id_{n}>" for n in range(100)]
    pieces = ["<pad>", "</s>", "<unk>", "▁", "s", *MARKS, *(f"▁{word}" for word in WORDS), *sentinels]
    core = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], unk_id=2))
    core.pre_tokenizer, core.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
    specials = {"pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>", "additional_special_tokens": sentinels}
    tokenizer = tf.PreTrainedTokenizerFast(tokenizer_object=core, **specials)
    sizes = {"d_model": 16, "d_kv": 8, "d_ff": 32, "num_layers": 2, "num_heads": 2}
    config = tf.T5Config(vocab_size=len(pieces), decoder_start_token_id=0, **sizes)
    return _save(folder, tf.T5ForConditionalGeneration(config), tokenizer)


def causal_lm(folder):
    """A GPT-2 over bytes, with a window of 256."""
    torch.manual_seed(0)
    end = "<|endoftext|>"
    vocabulary = {piece: n for n, piece in enumerate([end, *sorted(pre_tokenizers.ByteLevel.alphabet())])}
    core = Tokenizer(models.BPE(vocabulary, []))
    core.pre_tokenizer, core.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    tokenizer = tf.PreTrainedTokenizerFast(tokenizer_object=core, bos_token=end, eos_token=end)
    sizes = {"n_positions": 256, "n_embd": 16, "n_layer": 1, "n_head": 2}
    config = tf.GPT2Config(vocab_size=len(vocabulary), bos_token_id=0, eos_token_id=0, **sizes)
    return _save(folder, tf.GPT2LMHeadModel(config), tokenizer)

"""Random models with the architectures of the study's, small enough to train in seconds."""

import json
import re

import torch
import transformers as tf
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

from diacritics.text.letters import ALPHABET
from diacritics.text.punctuation import PUNCTUATION

CHAT = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
TEXT = {
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 4,
    "num_attention_heads": 2,
    "num_key_value_heads": 1,
    "head_dim": 16,
    "initializer_range": 0.2,
    "pad_token_id": 0,
    "eos_token_id": 1,
}
GEMMA = TEXT | {
    "hidden_size_per_layer_input": 8,
    "global_head_dim": 16,
    "sliding_window": 8,
    "num_kv_shared_layers": 2,
    "layer_types": ["sliding_attention", "full_attention"] * 2,
    "final_logit_softcapping": 3.0,
}
QWEN = TEXT | {
    "linear_key_head_dim": 8,
    "linear_value_head_dim": 8,
    "linear_num_key_heads": 2,
    "linear_num_value_heads": 2,
}
TOWER = {"hidden_size": 16, "intermediate_size": 32}


def make_tokenizer(texts, size=600):
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=size,
        special_tokens=["<pad>", "<|im_end|>", "<|im_start|>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(texts, trainer)
    return tf.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, pad_token="<pad>", eos_token="<|im_end|>", chat_template=CHAT
    )


def make_sentencepiece_tokenizer(texts, size=400, byte_fallback=True):
    """As Gemma's and Llama's: ▁ for a space and before the text, and bytes for the characters that it lacks."""
    tokenizer = Tokenizer(models.BPE(unk_token="<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme="first")
    specials = ["<pad>", "<|im_end|>", "<|im_start|>", "<unk>"]
    tokenizer.train_from_iterator(
        texts, trainers.BpeTrainer(vocab_size=size, special_tokens=specials, show_progress=False)
    )
    trained = json.loads(tokenizer.to_str())["model"]
    names = [*trained["vocab"], *(f"<0x{byte:02X}>" for byte in range(256 * byte_fallback))]
    vocabulary = {name: trained["vocab"].get(name, place) for place, name in enumerate(names)}
    merges = list(map(tuple, trained["merges"]))
    tokenizer.model = models.BPE(vocabulary, merges, unk_token="<unk>", byte_fallback=byte_fallback)
    tokenizer.decoder = decoders.Sequence([decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse()])
    return tf.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, pad_token="<pad>", eos_token="<|im_end|>", unk_token="<unk>", chat_template=CHAT
    )


def make_unigram_tokenizer(texts):
    """As T5's: ▁ before each word, and </s> after the text. Its pieces are listed, since training is not repeatable."""
    words = sorted({word for text in texts for word in re.findall(r"\w+", text)})
    pieces = ["<pad>", "</s>", "<unk>", *f"▁{ALPHABET}{PUNCTUATION}", *(f"▁{word}" for word in [*PUNCTUATION, *words])]
    tokenizer = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], unk_id=2))
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
    tokenizer.post_processor = processors.TemplateProcessing(single="$A </s>", special_tokens=[("</s>", 1)])
    return tf.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, pad_token="<pad>", eos_token="</s>", unk_token="<unk>"
    )


def make_model(kind, vocabulary, **changes):
    torch.manual_seed(0)
    gemma = GEMMA | {"vocab_size": vocabulary, "vocab_size_per_layer_input": vocabulary} | changes
    qwen = QWEN | {"vocab_size": vocabulary} | changes
    if kind == "bert":
        sizes = {name: TEXT[name] for name in ("hidden_size", "intermediate_size", "num_attention_heads")}
        return tf.BertModel(tf.BertConfig(vocab_size=vocabulary, num_hidden_layers=2, **sizes))
    if kind == "t5":
        sizes = {"d_model": 32, "d_kv": 16, "d_ff": 64, "num_heads": 2, "num_layers": 4, "num_decoder_layers": 2}
        config = tf.T5Config(vocab_size=vocabulary, decoder_start_token_id=0, dropout_rate=0.0, **sizes | changes)
        return tf.T5ForConditionalGeneration(config)
    if kind == "bart":
        sizes = {"layers": 3, "attention_heads": 2, "ffn_dim": 64}
        sizes = {f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in sizes.items()}
        ids = {"pad_token_id": 0, "eos_token_id": 1, "bos_token_id": 1, "decoder_start_token_id": 1}
        return tf.BartForConditionalGeneration(tf.BartConfig(vocab_size=vocabulary, d_model=32, **sizes, **ids))
    if kind == "gemma":
        return tf.Gemma4ForCausalLM(tf.Gemma4TextConfig(**gemma))
    if kind == "qwen":
        return tf.Qwen3_5ForCausalLM(tf.Qwen3_5TextConfig(**qwen))
    if kind == "gemma-wrapper":
        heads = {"num_hidden_layers": 1, "num_attention_heads": 2}
        vision = TOWER | heads | {"num_key_value_heads": 2, "head_dim": 8, "position_embedding_size": 16}
        audio = heads | {"hidden_size": 16, "subsampling_conv_channels": [8, 4], "output_proj_dims": 16}
        config = tf.Gemma4Config(text_config=gemma, vision_config=vision, audio_config=audio)
        return tf.Gemma4ForConditionalGeneration(config)
    vision = TOWER | {"depth": 1, "num_heads": 2, "out_hidden_size": 32, "num_position_embeddings": 16}
    return tf.Qwen3_5ForConditionalGeneration(tf.Qwen3_5Config(text_config=qwen, vision_config=vision))

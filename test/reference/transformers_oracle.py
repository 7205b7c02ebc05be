"""What transformers makes of a model. Reads a list of {"task": NAME, ...arguments}, and prints their results."""
import functools
import json
import sys

import torch
import transformers as hf
from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, processors, trainers

LABELS = ["positive", "neutral", "negative"]
OPENING = '{"label": "'
BRIDGE = '", "rationale": "'
WORDS = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
TEMPLATE = (
    "{{ bos_token }}{% if date_string is not defined %}{% set date_string = strftime_now('%d %b %Y') %}{% endif %}"
    "Today: {{ date_string }}</s>{% for m in messages %}<s>{{ m.role }}\n\n{{ m.content | trim }}</s>{% endfor %}"
    "{% if add_generation_prompt %}<s>assistant\n\n{% endif %}"
)


def classify(model, sentences):
    tokenizer = hf.AutoTokenizer.from_pretrained(model)
    network = hf.AutoModelForSequenceClassification.from_pretrained(model, dtype=torch.float32)
    labels = [label.lower() for _, label in sorted(network.config.id2label.items())]
    rows = (network(**tokenizer(text, return_tensors="pt")).logits[0].softmax(0) for text in sentences)
    return [{"probabilities": dict(zip(labels, row.tolist()))} for row in rows]


def attend(model, sentences):
    """Each sentence comes with its words' spans. Gives every word's attention to every word."""
    tokenizer = hf.AutoTokenizer.from_pretrained(model)
    network = hf.AutoModelForSequenceClassification.from_pretrained(model, attn_implementation="eager")
    results = []
    for text, spans in sentences:
        encoded = tokenizer(text, return_tensors="pt", return_offsets_mapping=True)
        offsets = encoded.pop("offset_mapping")[0].tolist()
        shares = torch.cat(network(**encoded, output_attentions=True).attentions).mean((0, 1))
        # The space before a word is part of it in RoBERTa, even where it is a token of its own.
        ends = [end for _, end in offsets]
        words = [[at for at, own in enumerate(ends) if start + (text[start - 1:start] != " ") <= own <= end and own] for start, end in spans]
        results.append([[shares[row][:, column].sum(1).mean().item() for column in words] for row in words])
    return results


def unused_weights(model):
    _, report = hf.AutoModelForSequenceClassification.from_pretrained(model, output_loading_info=True)
    return [str(name) for names in report.values() for name in names]


def judge(model, messages, greedy_tokens):
    tokenizer = hf.AutoTokenizer.from_pretrained(model)
    network = hf.AutoModelForCausalLM.from_pretrained(model, dtype=torch.float32)
    encode = lambda text: tokenizer(text, add_special_tokens=False, return_tensors="pt").input_ids
    # Labels of one token all follow the same tokens.
    last_logits = functools.cache(lambda ids, count: network(torch.tensor([ids]), logits_to_keep=count).logits[0])
    answers = []
    for message in messages:
        prompt = tokenizer.apply_chat_template(
            [{"role": "user", "content": message}], add_generation_prompt=True, tokenize=False, date_string="26 Jul 2024") + OPENING
        start = encode(prompt).shape[1]
        scores = []
        for label in LABELS:
            ids = encode(prompt + label)
            logprobs = last_logits(tuple(ids[0, :-1].tolist()), ids.shape[1] - start).log_softmax(1)
            scores.append(logprobs.gather(1, ids[0, start:, None]).sum())
        probabilities = torch.stack(scores).softmax(0)
        answer = {"probabilities": dict(zip(LABELS, probabilities.tolist())), "promptTokens": start}
        if greedy_tokens:
            ids = encode(prompt + LABELS[probabilities.argmax()] + BRIDGE)
            written = network.generate(ids, max_new_tokens=greedy_tokens, do_sample=False)
            answer["greedy"] = tokenizer.decode(written[0, ids.shape[1]:])
        answers.append(answer)
    return answers


def tokenize(model, texts, bert):
    if bert:
        return hf.BertTokenizer.from_pretrained(model)(texts).input_ids
    # The model's own file: AutoTokenizer swaps in its class's rule for splitting digits from spaces.
    return [encoded.ids for encoded in Tokenizer.from_file(f"{model}/tokenizer.json").encode_batch(texts)]


def tiny_tokenizer(corpus, roberta):
    core = Tokenizer(models.BPE())
    if roberta:
        core.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        core.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0), add_prefix_space=False)
    else:
        core.normalizer = normalizers.NFC()
        core.pre_tokenizer = pre_tokenizers.Sequence([
            pre_tokenizers.Split(Regex(WORDS), "isolated"), pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)])
    core.decoder = decoders.ByteLevel()
    core.train_from_iterator(corpus, trainers.BpeTrainer(
        vocab_size=500, special_tokens=["<s>", "<pad>", "</s>"], initial_alphabet=pre_tokenizers.ByteLevel.alphabet(), show_progress=False))
    tokenizer = hf.PreTrainedTokenizerFast(tokenizer_object=core, bos_token="<s>", eos_token="</s>", pad_token="<pad>", chat_template=TEMPLATE)
    tokenizer.add_tokens(["EUR"])
    return tokenizer


def make(folder, corpus, family, config, dtype="float32", shard="1GB"):
    """A tiny checkpoint in which every number is random, biases and norms included."""
    torch.manual_seed(0)
    tiny_tokenizer(corpus, family == "roberta").save_pretrained(folder)
    kind = hf.AutoModelForSequenceClassification if family == "roberta" else hf.AutoModelForCausalLM
    network = kind.from_config(hf.AutoConfig.for_model(
        family, vocab_size=512, hidden_size=64, intermediate_size=96, num_hidden_layers=2, num_attention_heads=4, **config))
    for name, tensor in network.named_parameters():
        tensor.normal_(1 if name.lower().endswith("norm.weight") else 0, 0.03 if "embed_tokens" in name or "lm_head" in name else 0.2)
    network.to(getattr(torch, dtype)).save_pretrained(folder, max_shard_size=shard)


if __name__ == "__main__":
    hf.logging.set_verbosity_error()
    torch.set_grad_enabled(False)
    jobs = json.load(sys.stdin)
    tasks = {task.__name__: task for task in (classify, attend, unused_weights, judge, tokenize, make)}
    json.dump([tasks[job.pop("task")](**job) for job in jobs], sys.stdout)

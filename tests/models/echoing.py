"""vLLM's reply to a request for a prompt's log-probabilities, computed by plain transformers."""

import torch

from tests.models.scripted import Reply, fails
from tests.models.tiny import reference


def echoes(name, window=None):
    tokenizer, network = reference(name)

    def reply(call):
        assert call.path == "/v1/completions" and call.body["echo"] and call.body["logprobs"] == 1
        ids = tokenizer.encode(call.prompt) if isinstance(call.prompt, str) else call.prompt
        if window and len(ids) >= window:
            return fails(400, f"This model's maximum context length is {window} tokens")
        table = network(torch.tensor([ids])).logits[0].log_softmax(-1)
        values = [None, *(table[at, token].item() for at, token in enumerate(ids[1:]))]
        logprobs = {"tokens": [tokenizer.decode([token]) for token in ids], "token_logprobs": values}
        return Reply({"choices": [{"text": tokenizer.decode(ids), "logprobs": logprobs, "finish_reason": "length"}]})

    return reply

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
        tops = [
            {str(one): row[one].item() for one in (own, int(row.argmax()))}
            for row, own in zip(table, ids[1:], strict=False)
        ]
        tokens = [tokenizer.decode([token]) for token in ids]
        logprobs = {"tokens": tokens, "token_logprobs": values, "top_logprobs": [None, *tops]}
        return Reply({"choices": [{"text": tokenizer.decode(ids), "logprobs": logprobs, "finish_reason": "length"}]})

    return reply

"""Pre-trains a tiny Llama on a mixture of web text and code, in which the share of code rises.

python pretrain_mixture.py WEB CODE TOKENIZER_JSON VOCABULARY_SIZE END_OF_TEXT_ID CHECKPOINT STEPS

It runs under torchrun too. Start it again, on any number of processes, and it goes on where it was.
"""

import os
import sys
from pathlib import Path

import torch
import transformers
from torch import distributed

import millrace

web, code, tokenizer, words, end_of_text, path, steps = sys.argv[1:]
checkpoint, on_gpu = Path(path), torch.cuda.is_available()
device = torch.device(f"cuda:{os.environ.get('LOCAL_RANK', 0)}" if on_gpu else "cpu")
if "RANK" in os.environ:
    distributed.init_process_group("nccl" if on_gpu else "gloo")

loader = millrace.load(
    {web: 1, code: [(0, 0.2), (50, 1)]},
    batch_size=8,
    tokenizer=millrace.Tokenizer(tokenizer),
    pack=millrace.Packing(64, separator=int(end_of_text), whole=True, overlong="cut"),
    steps=int(steps),
)

torch.manual_seed(0)
sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
network = transformers.LlamaForCausalLM(transformers.LlamaConfig(vocab_size=int(words), **sizes)).to(device)
optimizer = torch.optim.AdamW(network.parameters(), 0.003)
if checkpoint.exists():
    saved = torch.load(checkpoint, map_location=device)
    network.load_state_dict(saved["network"])
    optimizer.load_state_dict(saved["optimizer"])
    loader.load_state_dict(saved["loader"])
model = torch.nn.parallel.DistributedDataParallel(network) if distributed.is_initialized() else network

for step, batch in enumerate(loader.torch(device) if loader.epoch == 0 else (), loader.state_dict()["step"] + 1):
    # The model finds the documents from position_ids, unless it is given a cache or an attention_mask.
    inputs = {"position_ids": batch["position_ids"], "labels": batch["labels"], "use_cache": False}
    share_of_loss = model(batch["tokens"], **inputs, num_items_in_batch=batch.global_tokens).loss
    optimizer.zero_grad()
    (share_of_loss * loader.world_size).backward()  # DDP averages over the ranks.
    optimizer.step()
    if step % 20 == 0 and loader.rank == 0:
        state = {"network": network.state_dict(), "optimizer": optimizer.state_dict(), "loader": loader.state_dict()}
        torch.save(state, checkpoint.with_suffix(".new"))
        checkpoint.with_suffix(".new").replace(checkpoint)
        share = loader.statistics().sources[code].share
        print(f"step {step}: {share:.0%} code so far, loss {share_of_loss.item() * loader.world_size:.6f}")

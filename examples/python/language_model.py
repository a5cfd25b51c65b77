"""Trains a small language model on the `text` of JSON Lines, tokenised and packed on the way.

python language_model.py CORPUS TOKENIZER_JSON VOCABULARY_SIZE END_OF_TEXT_ID
"""

import sys

import torch
from torch import nn

import millrace

corpus, tokenizer, words, end_of_text = sys.argv[1], sys.argv[2], int(sys.argv[3]), int(sys.argv[4])
packing = millrace.Packing(64, separator=end_of_text)
loader = millrace.load(corpus, batch_size=8, tokenizer=millrace.Tokenizer(tokenizer), pack=packing)

embedding, memory, head = nn.Embedding(words, 32), nn.GRU(32, 32, batch_first=True), nn.Linear(32, words)
optimizer = torch.optim.Adam(nn.ModuleList([embedding, memory, head]).parameters(), 0.01)

for epoch in range(3):
    losses = []
    for batch in loader.torch():
        tokens, documents = batch["tokens"], batch["segment_ids"]
        # A token is predicted only from its own document. Padding is in none, and has the number 0.
        counted = (documents[:, 1:] == documents[:, :-1]) & (documents[:, 1:] > 0)
        scores = head(memory(embedding(tokens[:, :-1]))[0])
        loss = nn.functional.cross_entropy(scores[counted], tokens[:, 1:][counted], reduction="sum")
        optimizer.zero_grad()
        (loss / counted.sum().clamp(min=1)).backward()
        optimizer.step()
        losses.append((loss.item(), counted.sum().item()))
    print(f"epoch {epoch + 1}: loss {sum(total for total, _ in losses) / sum(count for _, count in losses):.3f}")

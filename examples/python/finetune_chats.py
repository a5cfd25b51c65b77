"""Fine-tunes a model on chats, which are packed whole. Only the assistant's turns are learned.

python finetune_chats.py MODEL CHATS OUTPUT [LEARNING_RATE]

It runs under torchrun too. Start it again, on any number of processes, and it goes on from its last checkpoint.
"""

import sys
from functools import partial
from pathlib import Path

import transformers

import millrace

name, chats, output, rate = *sys.argv[1:4], float(sys.argv[4]) if len(sys.argv) > 4 else 2e-5
tokenizer = transformers.AutoTokenizer.from_pretrained(name)
packing = millrace.Packing(256, whole=True)
load = partial(millrace.load, chats, 4, chat=millrace.Chat(tokenizer), pack=packing, validation_split=0.05)

arguments = transformers.TrainingArguments(output, num_train_epochs=3, learning_rate=rate, save_steps=50, report_to=[])
trainer = millrace.transformers.Trainer(
    transformers.AutoModelForCausalLM.from_pretrained(name),
    arguments,
    train_dataset=load(),
    eval_dataset=load(split="validation", shuffle=False),
)
trainer.train(resume_from_checkpoint=any(Path(output).glob("checkpoint-*")))
print(f"\nloss on the held-out chats {trainer.evaluate()['eval_loss']:.3f}")

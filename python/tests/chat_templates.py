"""Chat templates in the styles of some families of models, and a tokenizer for them."""

import json

import tokenizers
import transformers

CALLS = "{% for call in m.tool_calls or [] %}<call>{{ call.function | tojson }}</call>{% endfor %}"
TOOLS = "{% if tools %}You may call {{ tools | tojson }}\n{% endif %}"

# Each has its template, and its end token.
STYLES = {
    "chatml": (
        TOOLS + "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content or '' }}" + CALLS + "<|im_end|>\n"
        "{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}",
        "<|im_end|>",
    ),
    "tagged": (
        "{% for m in messages %}<|im_start|>{{ m.role + '\n' }}{% if m.role == 'assistant' %}{% generation %}"
        "{{ m.content }}" + CALLS + "{% endgeneration %}{% else %}{{ m.content }}{% endif %}<|im_end|>\n{% endfor %}",
        "<|im_end|>",
    ),
    "llama": (
        "<s>{% for m in messages %}<|start_header_id|>{{ m.role }}<|end_header_id|>\n\n{{ m.content | trim }}"
        + CALLS
        + "<|eot_id|>{% endfor %}"
        "{% if add_generation_prompt %}<|start_header_id|>assistant<|end_header_id|>\n\n{% endif %}",
        "<|eot_id|>",
    ),
    "gemma": (
        "<s>{% for m in messages %}<start_of_turn>{{ 'model' if m.role == 'assistant' else 'user' }}{{ '\n' }}"
        "{% if m.content is string %}{{ m.content | trim }}{% else %}{% for part in m.content %}{{ part.text }}"
        "{% endfor %}{% endif %}" + CALLS + "<end_of_turn>\n{% endfor %}"
        "{% if add_generation_prompt %}<start_of_turn>model\n{% endif %}",
        "<end_of_turn>",
    ),
    # The system's message moves to the last question, so a chat's start is not the start of its continuation.
    "mistral": (
        "{% set last = (messages | selectattr('role', 'eq', 'user') | list)[-1] %}<s>{% for m in messages %}"
        "{% if m.role == 'assistant' %}{% if m.content %} {{ m.content | trim }}{% endif %}" + CALLS + "</s>"
        "{% elif m.role != 'system' %}[INST] {% if m is sameas last and messages[0].role == 'system' %}"
        "{{ messages[0].content + '\n\n' }}{% endif %}{{ m.content }}[/INST]{% endif %}{% endfor %}",
        "</s>",
    ),
}
SPECIAL = "<s> </s> [INST] [/INST] <|im_start|> <|im_end|> <|start_header_id|> <|end_header_id|> <|eot_id|>"
SPECIAL += " <start_of_turn> <end_of_turn>"


def tokenizer_with(template):
    own = tokenizers.ByteLevelBPETokenizer()
    text = ["user assistant system model the answer is\n\n question " + json.dumps({"name": "f"})] * 9
    own.train_from_iterator(text, 330, show_progress=False, special_tokens=SPECIAL.split())
    return transformers.PreTrainedTokenizerFast(tokenizer_object=own._tokenizer, chat_template=template)

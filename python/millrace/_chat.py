"""Conversations in the layouts that they are stored in, as the messages that a chat template takes."""

import json
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, NamedTuple

IGNORED_LABEL = -100

Message = dict[str, Any]

_SHAREGPT_ROLES = {"human": "user", "gpt": "assistant", "chatgpt": "assistant", "bard": "assistant"}
_SHAREGPT_ROLES |= {"bing": "assistant", "observation": "tool", "function_response": "tool"}
_ROLES = ("system", "developer", "user", "assistant", "tool", "function", "ipython")


@dataclass(frozen=True)
class Chat:
    """Turns conversations into `input_ids`, with a `transformers` tokenizer's own chat template.

    `labels` has the tokens of each assistant turn and its end token, and -100 everywhere else. It reads OpenAI's
    `messages` with `tools`, ShareGPT's `conversations`, and `prompt` with `completion`, unless `column` names another.
    `template_arguments` go to `apply_chat_template`.
    """

    tokenizer: Any
    column: str | None = None
    _: KW_ONLY
    template_arguments: Mapping[str, Any] = field(default_factory=dict)

    @property
    def _columns(self) -> list[str]:
        """Those that it may read."""
        own = [self.column] if self.column else ["messages", "conversations", "prompt", "completion"]
        return [*own, "system", "tools"]


class Conversation(NamedTuple):
    messages: list[Message]
    learned: list[int]
    """The numbers of the messages that the model is to learn."""

    tools: list[Any] | None


def conversation_of(record: Mapping[str, Any], column: str | None) -> Conversation:
    """Raises ValueError if the record is none."""
    names = [column] if column else ["messages", "conversations"]
    stored = next((record[name] for name in names if record.get(name)), None)
    context: list[Message] = []
    if stored is not None:
        turns = _messages(_parsed(stored))
    elif not column and record.get("prompt") is not None and record.get("completion") is not None:
        context, turns = _turns_of(record["prompt"], "user"), _turns_of(record["completion"], "assistant")
    else:
        wanted = repr(column) if column else "'messages', 'conversations', or 'prompt' with 'completion'"
        raise ValueError(f"there is no chat in {wanted}; the row has {[name for name in record if name[:2] != '__']}")
    system = record.get("system")
    if isinstance(system, str) and system and all(each["role"] != "system" for each in context + turns):
        context.insert(0, {"role": "system", "content": system})
    learned = [
        number
        for number, turn in enumerate(turns, len(context))
        if turn["role"] == "assistant" and turn.get("weight") != 0
    ]
    messages = context + turns
    if not any(_has_content(messages[number]) for number in learned):
        raise ValueError("the chat has no assistant turn with anything to learn from")
    return Conversation(messages, learned, _parsed(record.get("tools")) or None)


def _has_content(message: Message) -> bool:
    return bool(text_of(message["content"]).strip() or message.get("tool_calls") or message.get("function_call"))


def text_of(content: Any) -> str:
    return "".join(part["text"] for part in content) if isinstance(content, list) else content or ""


def _parsed(value: Any) -> Any:
    """A table may hold JSON as text."""
    return json.loads(value) if isinstance(value, str | bytes) and value else value


def without_nulls(value: Any) -> Any:
    """Returns a table's value as it was before the table gave each struct every field that any has."""
    if isinstance(value, list):
        return list(map(without_nulls, value))
    if isinstance(value, dict):
        return {key: without_nulls(each) for key, each in value.items() if each is not None}
    return value


def _turns_of(value: Any, role: str) -> list[Message]:
    return [{"role": role, "content": value}] if isinstance(value, str) else _messages(_parsed(value))


def _messages(turns: Any) -> list[Message]:
    if not isinstance(turns, list) or not all(isinstance(turn, dict) for turn in turns):
        raise ValueError("a chat is a list of messages, each with a role and its content")
    return list(map(_message, turns))


def _message(turn: Mapping[str, Any]) -> Message:
    message = {{"from": "role", "value": "content"}.get(key, key): value for key, value in turn.items()}
    role = str(message.get("role")).strip().lower()
    if role == "function_call":
        calls = json.loads(message.get("content") or "[]")
        functions = [{"type": "function", "function": call} for call in (calls if isinstance(calls, list) else [calls])]
        return {"role": "assistant", "content": None, "tool_calls": functions}
    role = _SHAREGPT_ROLES.get(role, "assistant" if role == "model" else role)
    if role not in _ROLES:
        raise ValueError(f"the role {message.get('role')!r} is none of {list(_ROLES)}, so it may be the assistant's")
    content = message.get("content")
    if isinstance(content, list):
        if not all(isinstance(part, dict) and isinstance(part.get("text"), str) for part in content):
            raise ValueError("a message has a part that is not text")
    elif not isinstance(content, str) and (content is not None or not message.keys() & {"tool_calls", "function_call"}):
        raise ValueError(f"the content of a message of the {role} is {json.dumps(content, default=str)[:40]}, not text")
    return message | {"role": role, "content": content}

"""Finds the assistant's turns in the text that a chat template gives, whatever the template is.

A turn's content is replaced by a mark, and the chat is rendered again. What stays the same is not the assistant's.
"""

import bisect
import hashlib
import json
from collections.abc import Sequence
from typing import Any

from millrace._chat import IGNORED_LABEL, Chat, Conversation, Message, text_of

_MARK = "Zq7mIllRaCe0MaRk3xJ"
_QUESTION: Message = {"role": "user", "content": "?"}
_ANSWER: Message = {"role": "assistant", "content": _MARK}
_UNCERTAIN = "the template does not show for certain which tokens are the assistant's"

Span = tuple[int, int]


class Labeller:
    """Tries a template out when it is made, and raises ValueError if that cannot give labels."""

    def __init__(self, chat: Chat) -> None:
        self._tokenizer, self._arguments = chat.tokenizer, dict(chat.template_arguments)
        if not getattr(self._tokenizer, "is_fast", False):
            raise ValueError("Chat takes a transformers tokenizer that has a tokenizer.json, since it needs offsets")
        if not self._arguments.get("chat_template") and not self._tokenizer.chat_template:
            raise ValueError("the tokenizer has no chat template; set its chat_template")
        added = filter(str.strip, self._tokenizer.get_added_vocab())
        self._special = sorted(added, key=len, reverse=True)
        head, *tails = self._render([_QUESTION, _ANSWER], None).split(_MARK)
        if len(tails) != 1:
            raise ValueError(f"{_UNCERTAIN}: it does not give the assistant's content once, as it is")
        self._end = self._special_at(tails[0]) or tails[0].rstrip()
        if not self._end:
            raise ValueError(f"{_UNCERTAIN}: it has no token that ends a turn, so a model could not learn to stop")
        self._in_header = {token for token in self._special if token in head and token != self._end.lstrip()}
        # What lies between the generation prompt and the content, such as a space, is for the model to give.
        prompt = self._tried([_QUESTION], asks=True)
        lead = head.removeprefix(prompt) if prompt and head.startswith(prompt) else ""
        self._lead = lead if lead.isspace() or prompt != self._tried([_QUESTION]) else ""
        parts = [{**each, "content": [{"type": "text", "text": each["content"]}]} for each in (_QUESTION, _ANSWER)]
        self._takes_parts = self._tried(parts) == head + _MARK + tails[0]
        arguments = json.dumps({_MARK: 1})
        call = {"id": "a" * 9, "type": "function", "function": {"name": "f", "arguments": arguments}}
        with_text, with_none = (
            self._tried([_QUESTION, {"role": "assistant", "content": content, "tool_calls": [call]}])
            for content in ("", None)
        )
        self._takes_arguments_as_text = arguments in with_text + with_none
        self._takes_none = bool(with_none) and "None" not in with_none

    def digest(self) -> str:
        """Returns a hash of all that decides the tokens."""
        own = json.loads(self._tokenizer.backend_tokenizer.to_str()) | {"truncation": None, "padding": None}
        parts = [own, self._tokenizer.chat_template, self._tokenizer.special_tokens_map, self._arguments]
        return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()

    def _render(self, messages: Sequence[Message], tools: Any, asks: bool = False) -> str:
        options = self._arguments | {"tokenize": False, "add_generation_prompt": asks}
        text: str = self._tokenizer.apply_chat_template(list(messages), **({"tools": tools} | options))
        return text

    def _tried(self, messages: Sequence[Message], tools: Any = None, asks: bool = False) -> str:
        """Returns nothing if the template refuses these messages."""
        try:
            return self._render(messages, tools, asks)
        except Exception:
            return ""

    def _special_at(self, text: str) -> str:
        """Returns the special token that a text begins with, and any space before it."""
        token = next(filter(text.lstrip().startswith, self._special), None)
        return text[: text.index(token) + len(token)] if token else ""

    def _end_at(self, text: str) -> str:
        """Returns the end of a turn that a text begins with. The beginning of the next turn is none."""
        token = self._end if text.startswith(self._end) else self._special_at(text)
        return "" if token.lstrip() in self._in_header else token

    def _fitted(self, message: Message) -> Message:
        """A template that expects another form would print Python's own text of it."""
        content = message["content"]
        keeps = self._takes_parts if isinstance(content, list) else self._takes_none
        fitted = message | {"content": content if keeps else text_of(content)}
        if message.get("tool_calls") and not self._takes_arguments_as_text:
            fitted["tool_calls"] = list(map(_with_parsed_arguments, message["tool_calls"]))
        return fitted

    def label(self, conversation: Conversation) -> tuple[list[int], list[int]]:
        """Returns the ids that `apply_chat_template` gives, and their labels."""
        chat = conversation._replace(messages=list(map(self._fitted, conversation.messages)))
        text = self._render(chat.messages, chat.tools)
        spans = self._plain_spans(chat, text) or [self._span_of(number, chat, text) for number in chat.learned]
        encoded = self._tokenizer(text, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
        ids, offsets = encoded["input_ids"], encoded["offset_mapping"]
        labels, ends = [IGNORED_LABEL] * len(ids), [end for _, end in offsets]
        for start, end in spans:
            first, last = bisect.bisect_right(ends, start), bisect.bisect_left(ends, end)
            # A token may take the space before a turn, or the header's token the space that it begins with.
            if first < len(ids) and text[offsets[first][0] : start].strip():
                if text[start : ends[first]].strip():
                    raise ValueError(f"{_UNCERTAIN}: one token holds both a part of a turn and of its header")
                first += 1
            if last >= len(ids) or text[end : ends[last]].strip():
                raise ValueError(f"{_UNCERTAIN}: no token ends where a turn does")
            # The bytes of one character may be several tokens.
            last = bisect.bisect_right(ends, ends[last]) - 1
            labels[first : last + 1] = ids[first : last + 1]
        return ids, labels

    def _plain_spans(self, chat: Conversation, text: str) -> list[Span]:
        """Returns the turns if each is just its content, perhaps trimmed, and else none. It renders the chat once."""
        if any(chat.messages[number].get("tool_calls") for number in chat.learned):
            return []
        marked = [each | {"content": _MARK} if n in chat.learned else each for n, each in enumerate(chat.messages)]
        head, *tails = self._tried(marked, chat.tools).split(_MARK)
        if len(tails) != len(chat.learned) or not text.startswith(head) or any(map(_has_more, marked)):
            return []
        spans, at = [], len(head)
        for number, tail in zip(chat.learned, tails, strict=True):
            content = text_of(chat.messages[number]["content"])
            shown = next((each for each in (content, content.strip()) if text.startswith(each + tail, at)), None)
            if shown is None or not (end := self._end_at(tail)):
                return []
            spans.append((at - len(self._lead) * text.endswith(self._lead, 0, at), at + len(shown) + len(end)))
            at += len(shown) + len(tail)
        return spans if at == len(text) else []

    def _span_of(self, number: int, chat: Conversation, text: str) -> Span:
        """Finds a turn that has more than its content, such as tool calls or reasoning."""
        before, after = chat.messages[:number], chat.messages[number + 1 :]
        head, tail = _around_mark(self._tried([*before, _ANSWER, *after], chat.tools))
        if tail is None:
            # The later messages need the real turn, so they are left out, and must not change what came before.
            head, tail = _around_mark(self._tried([*before, _ANSWER], chat.tools))
            so_far = self._tried(chat.messages[: number + 1], chat.tools)
        else:
            so_far = text
        ending = self._end_at(tail or "")
        rest = (tail or "")[len(ending) :]
        if not ending or not so_far.endswith(rest) or not text.startswith(so_far[: len(so_far) - len(rest)]):
            raise ValueError(f"{_UNCERTAIN}: it is not known where message {number} ends")
        start, end = self._start_of(head, before, chat.tools, text), len(so_far) - len(rest)
        turn = text[start:end]
        if start is None or not turn.endswith((self._end.lstrip(), *self._special)):
            raise ValueError(f"{_UNCERTAIN}: message {number} has no clear beginning, or no end token")
        for call in chat.messages[number].get("tool_calls") or ():
            if call.get("function", call).get("name", "") not in turn:
                raise ValueError(f"the template leaves out the tool calls of message {number}")
        return start, end

    def _start_of(self, head: str, before: Sequence[Message], tools: Any, text: str) -> int | None:
        """A turn begins after its generation prompt, if the template has one, and else where plain content would."""
        prompt = self._tried(before, tools, asks=True)
        is_prompt = prompt and (prompt != self._tried(before, tools) or prompt == head.rstrip())
        return next((len(each) for each in (prompt if is_prompt else "", head) if each and text.startswith(each)), None)


def _has_more(message: Message) -> bool:
    return message["content"] == _MARK and bool(message.get("reasoning_content") or message.get("thinking"))


def _around_mark(text: str) -> tuple[str, str | None]:
    head, *tails = text.split(_MARK)
    return (head, tails[0]) if len(tails) == 1 else ("", None)


def _with_parsed_arguments(call: dict[str, Any]) -> dict[str, Any]:
    function = call.get("function", {})
    if not isinstance(function.get("arguments"), str):
        return call
    return call | {"function": function | {"arguments": json.loads(function["arguments"] or "{}")}}

"""The objects and the messages of the protocol of docs/reference/protocol.md."""

from __future__ import annotations

import functools
import io
import json
import math
import os
import sys
from collections.abc import Callable
from typing import Any, ClassVar, NoReturn

Message = dict[str, Any]

SCHEDULER_HANDLE = 0
# The output between two messages is truncated at this number of characters.
MAX_OUTPUT_LENGTH = 1_000_000


class PolicyError(Exception):
    """An invalid query or decision, or a call of fail."""


class RemoteObject:
    """An object of schedlab. Its __dict__ holds the attributes that schedlab has sent, and it requests the others."""

    _handle: int
    _type: str
    _key: int
    # The host sets this function.
    _request_attribute: ClassVar[Callable[[RemoteObject, str], Any]]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return RemoteObject._request_attribute(self, name)

    def __setattr__(self, name: str, value: object) -> None:
        # The assignment would not rewind with the run.
        raise PolicyError(f"cannot assign to .{name} of a {self._type}: store state in the dict s.memory")

    def __repr__(self) -> str:
        label = self.__dict__.get("id") or self.__dict__.get("name")
        return f"<{self._type} {label}>" if label else f"<{self._type}>"

    def __reduce__(self) -> NoReturn:
        hint = "store job.id" if self._type == "job" else "it is valid only during one call"
        raise PolicyError(f"s.memory contains a {self._type}: {hint}")


@functools.total_ordering
class KeyedObject(RemoteObject):
    """A job or a node. Jobs are ordered by arrival, and nodes by index."""

    def __eq__(self, operand: object) -> bool:
        return isinstance(operand, KeyedObject) and self._key == operand._key and self._type == operand._type

    def __lt__(self, operand: KeyedObject) -> bool:
        return self._key < operand._key

    def __hash__(self) -> int:
        return self._key


def decode_object(members: Message) -> Message | RemoteObject:
    if "_type" not in members:
        return members
    remote_object = KeyedObject() if "_key" in members else RemoteObject()
    object.__setattr__(remote_object, "__dict__", members)
    return remote_object


def encode_value(value: Any) -> str:
    """Returns value as JSON. It is faster than json.dumps for small values, and writes infinity as 1e999."""
    if value is None:
        return "null"
    if type(value) is int:
        return str(value)
    if isinstance(value, RemoteObject):
        return f'{{"_handle":{value._handle}}}'
    if isinstance(value, float):
        if math.isnan(value):
            raise PolicyError("nan cannot be an argument or a result")
        return float.__repr__(value).replace("inf", "1e999")
    if isinstance(value, (list, tuple, range)):
        return "[" + ",".join(map(encode_value, value)) + "]"
    if isinstance(value, (str, int)):
        return json.dumps(value)
    if hasattr(value, "tolist"):  # A scalar or an array of numpy or torch.
        return encode_value(value.tolist())
    raise PolicyError(f"a {type(value).__name__} cannot be an argument or a result")


class OutputBuffer(io.StringIO):
    """Replaces sys.stdout and sys.stderr. Its size is bounded, even if a policy prints in an infinite loop."""

    def write(self, text: str, /) -> int:
        if self.tell() < MAX_OUTPUT_LENGTH:
            super().write(text)
        return len(text)

    def pop_lines(self) -> list[str]:
        lines = self.getvalue().splitlines()
        self.seek(0)
        self.truncate()
        return lines


class Connection:
    """The pipes to schedlab."""

    def __init__(self) -> None:
        # The protocol moves to private descriptors, so that a native library's output cannot corrupt it.
        self.reader = os.fdopen(os.dup(0), "rb")
        self.writer = os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self.output = OutputBuffer()
        sys.stdout = sys.stderr = self.output
        self.decoder = json.JSONDecoder(object_hook=decode_object)
        self.policy_path = ""
        # The Tracer of tracer.py, once the debugger has sent that file.
        self.tracer: Any = None

    def send_message(self, members: str) -> None:
        """Buffers a message, given as its JSON without the braces. The next receive_message flushes it."""
        if self.output.tell():
            members += ',"output":' + json.dumps(self.output.pop_lines())
        self.writer.write(f"{{{members}}}\n".encode())

    def receive_message(self) -> Message:
        self.writer.flush()
        line = self.reader.readline()
        if not line:
            raise EOFError("schedlab has closed the connection")
        message: Message = self.decoder.raw_decode(line.decode())[0]
        return message

    def find_caller_line(self) -> int:
        """Returns the innermost line of the policy's file on the call stack, or 0."""
        frame = sys._getframe(2)
        while frame.f_code.co_filename != self.policy_path and frame.f_back is not None:
            frame = frame.f_back
        return frame.f_lineno if frame.f_code.co_filename == self.policy_path else 0

    def receive_reply(self, error_type: type[BaseException]) -> Message:
        reply = self.receive_message()
        while "trace" in reply:
            self.send_message(self.tracer.reply_to_query(reply["trace"]))
            reply = self.receive_message()
        if "error" in reply:
            raise error_type(reply["error"])
        return reply

"""Runs a Python policy for schedlab, over the JSON-lines protocol of docs/reference/protocol.md."""

from __future__ import annotations

import ast
import base64
import json
import linecache
import math
import os
import pickle
import signal
import sys
import traceback
import types
from collections.abc import Callable
from typing import Any, NoReturn

from schedlab_analysis import check_entry_points, list_local_modules, list_read_param_names
from schedlab_connection import SCHEDULER_HANDLE, Connection, Message, PolicyError, RemoteObject, encode_value
from schedlab_scheduler import Scheduler

# s.memory is validated once in as many calls as its serialized form has multiples of this number of bytes.
VALIDATED_BYTES_PER_CALL = 256


class Memory:
    """The s.memory of the run that made the last call."""

    def __init__(self) -> None:
        self.serialized = ""
        # It is None until the policy reads it.
        self.content: dict[Any, Any] | None = None
        self.calls_until_validation = 0

    def replace_content(self, serialized: str) -> None:
        self.serialized, self.content = serialized, None

    def get_content(self) -> dict[Any, Any]:
        if self.content is None:
            self.content = pickle.loads(base64.b64decode(self.serialized)) if self.serialized else {}
        return self.content

    def serialize_content(self) -> str:
        try:
            return base64.b64encode(pickle.dumps(self.get_content())).decode()
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            raise PolicyError(f"s.memory contains a value that cannot be pickled: {error}") from error

    def validate_content(self) -> None:
        """Raises an error if the content cannot be pickled. The amortized cost is independent of its size."""
        self.calls_until_validation -= 1
        if self.calls_until_validation < 0:
            self.calls_until_validation = len(self.serialize_content()) // VALIDATED_BYTES_PER_CALL


def raise_policy_error(*args: object) -> NoReturn:
    raise PolicyError("fail: " + " ".join(map(str, args)))


class Host:
    """Loads the policy, and executes the calls of schedlab."""

    def __init__(self) -> None:
        self.connection = Connection()
        self.scheduler = Scheduler(self.connection)
        self.memory = Memory()
        self.path = ""
        self.function: Callable[..., Any] = raise_policy_error
        self.function_name = ""
        self.definition_line = 0
        RemoteObject._request_attribute = self.get_attribute

    def get_attribute(self, remote_object: RemoteObject, name: str) -> Any:
        is_scheduler = remote_object._handle == SCHEDULER_HANDLE
        if is_scheduler and name == "memory":
            value: Any = self.memory.get_content()
        else:
            self.connection.send_message(f'"op":"get","object":{remote_object._handle},"name":{json.dumps(name)}')
            reply = self.connection.receive_reply(AttributeError)
            if "is_method" in reply:
                value = self.scheduler.add_method(name)
            elif is_scheduler and isinstance(reply["value"], list):
                value = reply["value"]
                self.scheduler.add_list(name, value)
            else:
                return reply["value"]
        remote_object.__dict__[name] = value  # It is constant for the rest of the call.
        return value

    def parse_seconds(self, duration: str | float) -> Any:
        self.connection.send_message(f'"op":"seconds","args":[{encode_value(duration)}]')
        return self.connection.receive_reply(PolicyError)["value"]

    def load_script(self, message: Message) -> str:
        self.path, source = message["path"], message.get("source", "")
        self.connection.policy_path = self.path
        # A traceback shows the loaded text, even after the file has been edited.
        linecache.cache[self.path] = (len(source), None, source.splitlines(keepends=True), self.path)
        sys.argv = [self.path]
        policy_directory = os.path.dirname(os.path.abspath(self.path))
        sys.path.insert(0, policy_directory)
        # A cached module would hide an edit within the same second.
        sys.dont_write_bytecode = True
        module = sys.modules["__policy__"] = types.ModuleType("__policy__")
        namespace = vars(module)
        namespace.update(__file__=self.path, params=message["params"], math=math)
        namespace.update(seconds=self.parse_seconds, fail=raise_policy_error)
        tree = ast.parse(source, self.path)
        exec(compile(tree, self.path, "exec", dont_inherit=True), namespace)  # noqa: S102 - It is the user's policy.
        defined_names = [entry["name"] for entry in message["signatures"] if callable(namespace.get(entry["name"]))]
        if not defined_names:
            return '"op":"return"'
        self.function_name, self.function = defined_names[0], namespace[defined_names[0]]
        self.definition_line = getattr(getattr(self.function, "__code__", None), "co_firstlineno", 1)
        check_entry_points(tree, defined_names)
        members = {
            "op": "return",
            "name": self.function_name,
            "line": self.definition_line,
            "params": list_read_param_names(tree),
            "modules": list_local_modules(policy_directory),
        }
        return json.dumps(members)[1:-1]

    def call_function(self, message: Message) -> str:
        args = message["args"]
        if "memory" in message:
            self.memory.replace_content(message["memory"])
        self.scheduler.begin_call(message)
        if "for_each" in message:
            return_value = [self.function(job, *args) for job in self.scheduler.list_by_name[message["for_each"]]]
        else:
            if args[0]._handle == SCHEDULER_HANDLE:
                self.scheduler.attach_object(args[0])
            is_traced = "trace" in message
            return_value = (
                self.connection.tracer.trace_call(message["trace"], *args) if is_traced else self.function(*args)
            )
        members = '"op":"return","value":' + encode_value(None if self.function_name == "schedule" else return_value)
        if self.memory.content is not None:
            self.memory.validate_content()
            members += ',"uses_memory":true'
        return members

    def load_tracer(self, message: Message) -> str:
        namespace: dict[str, Any] = {}
        exec(message["source"], namespace)  # noqa: S102 - It is tracer.py.
        self.connection.tracer = namespace["Tracer"](self, message["trace"].get("attributes", []))
        return '"op":"return","value":' + encode_value(self.connection.tracer.list_statement_lines())

    def execute_command(self, message: Message) -> str:
        if message["op"] == "call":
            return self.call_function(message)
        if message["op"] == "save":
            return f'"op":"return","value":"{self.memory.serialize_content()}"'
        if message["op"] == "load_tracer":
            return self.load_tracer(message)
        return self.load_script(message)

    def describe_error(self, error: BaseException) -> str:
        # The frames of the host have the name "<string>". A syntax error has only those and one of ast.parse.
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename != "<string>"]
        policy_lines = [frame.lineno for frame in frames if frame.filename == self.path]
        description = str(error) if isinstance(error, PolicyError) else f"{type(error).__name__}: {error}"
        members = {"op": "error", "message": description, "line": self.definition_line}
        if policy_lines:
            formatted_frames = "".join(traceback.StackSummary.from_list(frames).format()).rstrip()
            members.update(line=policy_lines[-1], traceback="Traceback (most recent call last):\n" + formatted_frames)
        elif isinstance(error, SyntaxError):
            members.update(line=error.lineno, message=f"{type(error).__name__}: {error.msg}")
        return json.dumps(members)[1:-1]

    def serve_commands(self) -> None:
        while True:
            try:
                message = self.connection.receive_message()
            except (EOFError, BrokenPipeError):
                return
            try:
                reply = self.execute_command(message)
            except BaseException as error:  # noqa: BLE001 - sys.exit and the interrupt at a timeout are errors too.
                reply = self.describe_error(error)
            self.connection.send_message(reply)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.default_int_handler)
    Host().serve_commands()

"""Reports the execution of a Python policy to the debugger. host.py loads it at the first traced call."""

from __future__ import annotations

import ast
import functools
import json
import linecache
import reprlib
import sys
import traceback
from collections.abc import Callable
from types import CodeType, FrameType
from typing import Any

Message = dict[str, Any]

# The values of tracing.EventKind, tracing.MaxFrames and tracing.MaxValueLength.
STATEMENT, LAMBDA, RETURN, FAILURE = range(4)
MAX_FRAMES = 50
MAX_VALUE_LENGTH = 400

# These frames are shown as part of the function that contains them.
COMPREHENSION_NAMES = {"<listcomp>", "<setcomp>", "<dictcomp>", "<genexpr>"}


class AbortedError(BaseException):
    """Ends a call at the debugger's request. `except Exception` does not catch it."""


class SourceIndex:
    """Maps the interpreter's line events to the statements of a source text."""

    def __init__(self, source: str) -> None:
        self.statement_by_line: dict[int, int] = {}
        # The first and the last line of the body of each for loop that has more than one line.
        self.body_by_loop_line: dict[int, tuple[int, int]] = {}
        self.single_line_loops: set[int] = set()
        self.lambda_lines: set[int] = set()
        self.index_node(ast.parse(source), is_in_function=False)
        self.statement_lines = set(self.statement_by_line.values())

    def index_node(self, node: ast.AST, is_in_function: bool) -> None:
        is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        if isinstance(node, (ast.stmt, ast.ExceptHandler)) and is_in_function and not is_docstring:
            lines = range(node.lineno, (node.end_lineno or node.lineno) + 1)
            self.statement_by_line.update(dict.fromkeys(lines, node.lineno))
        if isinstance(node, (ast.For, ast.While)) and node.body[0].lineno == node.lineno:
            self.single_line_loops.add(node.lineno)
        elif isinstance(node, ast.For):
            self.body_by_loop_line[node.lineno] = (node.body[0].lineno, node.body[-1].end_lineno or 0)
        elif isinstance(node, ast.Lambda):
            self.lambda_lines.add(node.lineno)
        for child in ast.iter_child_nodes(node):
            self.index_node(child, is_in_function or isinstance(node, ast.FunctionDef))

    def list_event_lines(self, previous_line: int, line: int) -> list[int]:
        """Returns the Statement events between two statements of a frame. A for loop has one after each assignment."""
        if line == previous_line and line not in self.single_line_loops:
            return []
        if line < previous_line <= self.body_by_loop_line.get(line, (0, 0))[1]:
            return []
        is_new_iteration = self.body_by_loop_line.get(previous_line, (0, 0))[0] == line
        return [previous_line, line] if is_new_iteration else [line]


def is_remote_object(value: object) -> bool:
    return "_handle" in getattr(value, "__dict__", ())


class ValueFormatter(reprlib.Repr):
    """Formats a value in bounded time. Inside a container, it abbreviates <job C> to C."""

    def __init__(self) -> None:
        super().__init__()
        self.maxlevel = 3
        self.maxlist = self.maxtuple = self.maxset = self.maxdict = self.maxdeque = 30
        self.maxstring = self.maxother = self.maxlong = MAX_VALUE_LENGTH

    def repr1(self, x: Any, level: int) -> str:
        if level < self.maxlevel and is_remote_object(x):
            return repr(x).strip("<>").split(" ", 1)[-1]
        return super().repr1(x, level)

    def describe_variable(self, name: str, value: object, attribute_names: list[str]) -> Message:
        variable: Message = {"name": name, "value": self.repr(value)[:MAX_VALUE_LENGTH], "fields": []}
        for attribute_name in attribute_names if is_remote_object(value) else ():
            attribute = getattr(value, attribute_name, None)
            if attribute is not None and not callable(attribute):
                variable["fields"].append(self.describe_variable(attribute_name, attribute, []))
        return variable


class StackFrame:
    """A call of one of the policy's functions, with the variables of its active comprehensions."""

    def __init__(self, frame: FrameType, line: int) -> None:
        self.code, self.line, self.globals = frame.f_code, line, frame.f_globals
        self.locals = dict(frame.f_locals)

    def is_unassigned(self, error: Exception) -> bool:
        local_names = self.code.co_varnames + self.code.co_cellvars
        return isinstance(error, NameError) and any(f"'{name}'" in str(error) for name in local_names)


@functools.lru_cache(maxsize=100)
def compile_expression(expression: str) -> CodeType:
    return compile(expression, "<expression>", "eval", dont_inherit=True)


class Tracer:
    """Sends the events of a call, and answers the debugger's queries while the call is suspended."""

    def __init__(self, host: Any, attribute_names: list[str]) -> None:
        self.host, self.attribute_names = host, attribute_names
        self.index = SourceIndex("".join(linecache.getlines(host.path)))
        self.formatter = ValueFormatter()
        # It is None if every line is required.
        self.required_lines: set[int] | None = None
        self.depth = 0
        # The line of the event in progress, or 0.
        self.event_line = 0
        self.is_evaluating = False
        # The name and the result of a function that has returned since the previous event.
        self.last_return: tuple[str, object] | None = None
        # The frames of a call that has ended, outermost first, each with its last line.
        self.final_frames: list[tuple[FrameType, int]] = []

    def list_statement_lines(self) -> list[int]:
        return sorted(self.index.statement_lines | self.index.lambda_lines)

    def trace_call(self, options: Message, *args: Any) -> Any:
        """Calls the policy's entry point with args."""
        self.required_lines = set(options["lines"]) if "lines" in options else None
        self.depth, self.last_return, self.final_frames = 0, None, []
        sys.settrace(self.trace_frame)
        try:
            try:
                return_value = self.host.function(*args)
            finally:
                sys.settrace(None)
        except (AbortedError, KeyboardInterrupt):
            raise
        except BaseException as error:
            self.last_return, self.final_frames = None, list(traceback.walk_tb(error.__traceback__))
            self.send_final_event(FAILURE)
            raise
        self.send_final_event(RETURN)
        return return_value

    def trace_frame(self, frame: FrameType, _event: str, _arg: Any) -> Callable[..., Any] | None:
        code = frame.f_code
        if code.co_filename != self.host.path or code.co_name in COMPREHENSION_NAMES or self.is_evaluating:
            return None
        self.depth += 1
        previous_line, last_event_line = 0, code.co_firstlineno

        def trace_line(_frame: FrameType, event: str, arg: Any) -> Callable[..., Any]:
            nonlocal previous_line, last_event_line
            if event == "return":
                self.depth -= 1
                self.last_return = (code.co_name.strip("<>"), arg)
                if self.depth == 0:
                    self.final_frames = [(frame, last_event_line)]
            elif event == "line" and code.co_name != "<lambda>":
                line = self.index.statement_by_line.get(frame.f_lineno, frame.f_lineno)
                for event_line in self.index.list_event_lines(previous_line, line):
                    last_event_line = event_line
                    self.send_event(STATEMENT, event_line, self.depth)
                previous_line = line
            elif event == "line" and not previous_line:
                previous_line = code.co_firstlineno
                kind = LAMBDA if previous_line in self.index.statement_lines else STATEMENT
                self.send_event(kind, previous_line, self.depth)
            return trace_line

        return trace_line

    def send_event(self, kind: int, line: int, depth: int) -> None:
        if self.required_lines is None or line in self.required_lines:
            self.event_line = line
            self.host.connection.send_message(f'"op":"event","kind":{kind},"line":{line},"depth":{depth}')
            try:
                self.host.connection.receive_reply(AbortedError)
            finally:
                self.event_line = 0
        self.last_return = None

    def send_final_event(self, kind: int) -> None:
        frames = self.list_frames()
        if frames:
            self.send_event(kind, frames[0].line, len(frames))

    def list_frames(self) -> list[StackFrame]:
        """Returns the frames of the policy's file, innermost first."""
        frames: list[StackFrame] = []
        for frame, line in self.final_frames or reversed(list(traceback.walk_stack(sys._getframe()))):
            if frame.f_code.co_filename != self.host.path:
                continue
            if frame.f_code.co_name in COMPREHENSION_NAMES and frames:
                frames[-1].locals.update(frame.f_locals)
                frames[-1].line = line
            else:
                frames.append(StackFrame(frame, line))
        if frames and self.event_line:
            frames[-1].line = self.event_line
        return frames[::-1]

    def describe_frames(self) -> list[Message]:
        descriptions = []
        for frame_index, frame in enumerate(self.list_frames()[:MAX_FRAMES]):
            values = {name: value for name, value in frame.locals.items() if name.isidentifier()}
            if frame_index == 0 and self.last_return:
                values[self.last_return[0] + "()"] = self.last_return[1]
            variables = [self.formatter.describe_variable(*pair, self.attribute_names) for pair in values.items()]
            descriptions.append(
                {"function": frame.code.co_name.strip("<>"), "line": frame.line, "variables": variables}
            )
        return descriptions

    def evaluate_expression(self, query: Message) -> Message:
        frame, expression = self.list_frames()[query["frame"]], query["expression"]
        try:
            value = eval(compile_expression(expression), frame.globals | frame.locals)
            if query["name"] == "test":
                return {"is_true": bool(value)}
        except Exception as error:  # noqa: BLE001 - The debugger shows any error.
            return {"error": f"{type(error).__name__}: {error}", "is_unassigned": frame.is_unassigned(error)}
        sent_names = [name for name in getattr(value, "__dict__", ()) if not name.startswith("_")]
        attribute_names = list(dict.fromkeys(sent_names + self.attribute_names))
        return {"variable": self.formatter.describe_variable(expression, value, attribute_names)}

    def reply_to_query(self, query: Message) -> str:
        """Returns the members of the reply to query."""
        self.is_evaluating = True
        try:
            if query["name"] == "frames":
                result: Message = {"frames": self.describe_frames()}
            elif query["name"] == "depth":
                result = {"depth": self.depth}
            else:
                result = self.evaluate_expression(query)
        except Exception as error:  # noqa: BLE001 - A query must not fail the policy's call.
            result = {"error": f"{type(error).__name__}: {error}"}
        finally:
            self.is_evaluating = False
        return '"op":"return","value":' + json.dumps(result)

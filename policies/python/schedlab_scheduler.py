"""The methods and the lists of s, with the results that schedlab sends in advance."""

from __future__ import annotations

import functools
import json
from collections.abc import Callable
from typing import Any

from schedlab_connection import (
    SCHEDULER_HANDLE,
    Connection,
    KeyedObject,
    Message,
    PolicyError,
    RemoteObject,
    encode_value,
)


class QueryCache:
    """The results of s.fits and s.earliest that schedlab has sent in advance. Jobs are identified by their handles."""

    def __init__(self) -> None:
        # The jobs that fit now, and have been neither started nor reserved.
        self.fitting_handles: set[int] = set()
        # The jobs that may fit. A start or a first reservation never adds one. It is None if any job may fit.
        self.candidate_handles: set[int] | None = None
        # The member "earliest" of a message, until the next decision.
        self.earliest: Message | None = None
        # The jobs that this call has started or reserved.
        self.decided_handles: set[int] = set()

    def update_from(self, message: Message) -> None:
        if "fitting" in message:
            self.fitting_handles = set(message["fitting"]) - self.decided_handles
            self.candidate_handles = self.fitting_handles | self.decided_handles
            self.earliest = message.get("earliest")

    def record_decision(self, job_handle: int) -> None:
        self.decided_handles.add(job_handle)
        self.fitting_handles.clear()
        self.earliest = None
        if self.candidate_handles is not None:
            self.candidate_handles.add(job_handle)

    def invalidate_results(self) -> None:
        self.fitting_handles.clear()
        self.candidate_handles = self.earliest = None


class Scheduler:
    """The methods and the lists of s. A decision that is known to be valid is sent without waiting for a reply."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.cache = QueryCache()
        # The methods that the policy has used, and the copies of the lists that it has read.
        self.method_by_name: dict[str, Callable[..., Any]] = {}
        self.list_by_name: dict[str, list[RemoteObject]] = {}
        # s, and the elements of those lists.
        self.object_by_handle: dict[int, RemoteObject] = {}
        # The handle of each job of s.queue, by its id(). This is faster than reading the attributes of a RemoteObject.
        self.queued_handles: dict[int, int] = {}

    def begin_call(self, message: Message) -> None:
        for change in message.get("changes", ()):
            elements = self.list_by_name.setdefault(change["list"], [])
            for index in reversed(change.get("removed", ())):
                element = self.object_by_handle.pop(elements.pop(index)._handle)
                self.queued_handles.pop(id(element), None)
            for insertion in change.get("added", ()):
                self.insert_element(change["list"], insertion["index"], insertion["value"])
        self.cache.invalidate_results()
        self.cache.decided_handles.clear()
        self.apply_updates(message)

    def attach_object(self, scheduler: RemoteObject) -> None:
        """Adds the methods and a copy of each list to the value of s of a new call."""
        self.object_by_handle[SCHEDULER_HANDLE] = scheduler
        attributes = scheduler.__dict__
        attributes.update(self.method_by_name)
        for name, elements in self.list_by_name.items():
            attributes[name] = elements.copy()

    def insert_element(self, list_name: str, index: int, element: RemoteObject) -> None:
        self.list_by_name[list_name].insert(index, element)
        self.object_by_handle[element._handle] = element
        if list_name == "queue":
            self.queued_handles[id(element)] = element._handle

    def add_list(self, name: str, elements: list[RemoteObject]) -> None:
        for replaced_element in self.list_by_name.get(name, ()):
            self.queued_handles.pop(id(replaced_element), None)
        self.list_by_name[name] = []
        for index, element in enumerate(elements):
            self.insert_element(name, index, element)

    def add_method(self, name: str) -> Callable[..., Any]:
        generic_method = functools.partial(self.invoke_method, name)
        self.method_by_name[name] = getattr(self, "call_" + name, generic_method)
        return self.method_by_name[name]

    def apply_updates(self, message: Message) -> None:
        for update in message.get("updated", ()):
            self.object_by_handle[update["_handle"]].__dict__.update(update)
        self.cache.update_from(message)

    def request_result(self, name: str, args: tuple[Any, ...], kwargs: Message) -> Any:
        line = self.connection.find_caller_line()
        members = f'"op":"invoke","name":"{name}","line":{line},"args":{encode_value(args)}'
        if kwargs:
            pairs = (f"{json.dumps(key)}:{encode_value(value)}" for key, value in kwargs.items())
            members += ',"kwargs":{' + ",".join(pairs) + "}"
        self.connection.send_message(members)
        reply = self.connection.receive_reply(PolicyError)
        self.apply_updates(reply)
        return reply["value"]

    def invoke_method(self, name: str, /, *args: Any, **kwargs: Any) -> Any:
        """Calls a method that may change the result of any query."""
        job = args[0] if args else kwargs.get("job")
        if name in ("start", "reserve") and isinstance(job, RemoteObject):
            self.cache.record_decision(job._handle)
        self.cache.invalidate_results()
        return self.request_result(name, args, kwargs)

    def call_fits(self, job: Any, *args: Any, **kwargs: Any) -> Any:
        cache, handle = self.cache, self.queued_handles.get(id(job))
        if handle is None or args or kwargs:
            return self.invoke_method("fits", job, *args, **kwargs)
        if cache.candidate_handles is not None and handle not in cache.candidate_handles:
            return False
        if handle in cache.fitting_handles:
            return True
        does_fit = self.request_result("fits", (job,), {})
        if does_fit and cache.candidate_handles is not None and handle not in cache.decided_handles:
            cache.fitting_handles.add(handle)
        return does_fit

    def call_earliest(self, job: Any, *args: Any, **kwargs: Any) -> Any:
        cache, handle = self.cache, self.queued_handles.get(id(job))
        if handle is None or args or kwargs:
            return self.request_result("earliest", (job, *args), kwargs)
        if cache.earliest is not None and cache.earliest["job"] == handle:
            return cache.earliest["at"]
        start_time = self.request_result("earliest", (job,), {})
        if cache.earliest is None and cache.candidate_handles is not None and handle not in cache.decided_handles:
            cache.earliest = {"job": handle, "at": start_time}
        return start_time

    def call_start(self, job: Any, *args: Any, **kwargs: Any) -> Any:
        handle = self.queued_handles.get(id(job))
        # Only a reply updates the free resources of the nodes.
        if handle not in self.cache.fitting_handles or args or kwargs or "node_list" in self.list_by_name:
            return self.invoke_method("start", job, *args, **kwargs)
        self.cache.record_decision(handle)
        self.object_by_handle[SCHEDULER_HANDLE].__dict__.pop("free", None)
        return self.send_notification("start", handle, "")

    def call_reserve(self, job: Any, *args: Any, **kwargs: Any) -> Any:
        earliest, handle = self.cache.earliest, self.queued_handles.get(id(job))
        if earliest is None or earliest["job"] != handle or args != (earliest["at"],) or kwargs:
            return self.invoke_method("reserve", job, *args, **kwargs)
        self.cache.record_decision(earliest["job"])
        self.cache.update_from(earliest)
        return self.send_notification("reserve", earliest["job"], "," + encode_value(earliest["at"]))

    def call_explain(self, job: Any, text: Any) -> Any:
        if self.cache.candidate_handles is None or not isinstance(job, KeyedObject) or not isinstance(text, str):
            return self.request_result("explain", (job, text), {})
        return self.send_notification("explain", job._handle, "," + json.dumps(text))

    def send_notification(self, method_name: str, job_handle: int, extra_args: str) -> None:
        """Calls a method of s without a reply. extra_args is the JSON after the job, with a leading comma."""
        encoded_args = f'[{{"_handle":{job_handle}}}{extra_args}]'
        line = self.connection.find_caller_line()
        self.connection.send_message(f'"op":"notify","name":"{method_name}","line":{line},"args":{encoded_args}')

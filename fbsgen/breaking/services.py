"""Compares rpc services. Their names are on the wire, as the paths of methods."""

from fbsgen import ir
from fbsgen.breaking.context import Context


def compare_services(context: Context) -> None:
    for name, old in context.old.services.items():
        new = context.new.services.get(name)
        if new is None:
            if old.file not in context.old.extern:
                message = f"the service '{name}' is removed"
                context.report("rpc-removed", old.span, message)
            continue
        calls = {call.name: call for call in new.calls}
        for was in old.calls:
            label = f"'{new.name}.{was.name}'"
            if was.name in calls:
                _compare_calls(was, calls[was.name], label, context)
            else:
                context.report("rpc-removed", new.span, f"{label} is removed")


def _compare_calls(old: ir.Call, new: ir.Call, label: str, context: Context) -> None:
    messages = {
        "request": (old.request, new.request),
        "response": (old.response, new.response),
    }
    for role, (was, now) in messages.items():
        if context.is_another_type(was, now):
            message = f"{label} changes its {role} from '{was.name}' to '{now.name}'"
            context.report("rpc-changed", new.span, message)
        else:
            context.pair(was, now)
    if old.streaming != new.streaming:
        change = f"its streaming from {old.streaming} to {new.streaming}"
        context.report("rpc-changed", new.span, f"{label} changes {change}")

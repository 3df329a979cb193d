"""The rules. Their ids are public, and docs/guides/breaking-changes.md has a line for each."""

from fbsgen.diagnostics import Rule

# The effect of each change that breaks stored data or calls between programs.
_WIRE = {
    "field-removed": "the next field added takes its slot, and reads its old data; mark it deprecated instead",
    "field-moved": "old data holds it at the old place, where something else is now read",
    "field-slot-reused": "old data may hold the retired field's values in this slot",
    "field-revived": "old data may hold it with any type or default that it ever had; add a new field instead",
    "field-renamed": "stored JSON has the old name, and a new meaning would look the same; if it is only a new name, add // fbsgen: ignore[field-renamed]",
    "field-type-changed": "the same bytes are read as another type",
    "field-default-changed": "a default is not stored, so data that omits the field changes its value",
    "field-optionality-changed": "data that omits the field reads as null with one version, and as a number with the other",
    "required-added": "old data without the field no longer verifies",
    "required-removed": "old readers refuse new data without the field",
    "key-changed": "vectors are sorted for one version, so the other's searches miss",
    "hash-changed": "the same text hashes to a number that stored data does not hold",
    "nested-changed": "bytes that one version writes are not what the other verifies and reads",
    "struct-layout-changed": "a struct has no vtable, so old and new data are read at the wrong offsets",
    "enum-type-changed": "stored values are read at another width or sign",
    "enum-value-changed": "stored numbers come to mean another member",
    "enum-value-removed": "old data holds a number with no name, which a later member may take",
    "union-member-removed": "old data holds a member that can no longer be read",
    "union-member-changed": "a stored tag comes to mean another type",
    "member-renamed": "stored JSON has the old name, and a new meaning would look the same; if it is only a new name, add // fbsgen: ignore[member-renamed]",
    "table-removed": "data with this table as its root can no longer be read",
    "root-type-changed": "stored buffers start with the old root table",
    "file-identifier-changed": "the versions disagree on the identifier, so verifying refuses stored buffers",
    "rpc-removed": "old clients call a method that no longer exists",
    "rpc-changed": "old clients and new servers disagree on the messages of the call",
    "not-compared": "a change in it would go unseen; keep it with the old version, or ignore this rule",
}
# The effect of each change that only breaks Python code.
_SOURCE = {
    "field-deprecated": "code that uses the field stops working, and objects leave it out",
    "enum-kind-changed": "code that uses the values as members or as flags stops working",
    "type-renamed": "code that uses the old class stops working",
    "type-moved": "code that imports it from the old module stops working",
    "type-removed": "code that uses the class stops working",
}

RULES = {
    id_: Rule(id_, kind, effect)
    for kind, effects in (("wire", _WIRE), ("source", _SOURCE))
    for id_, effect in effects.items()
}

# A name that changes only in case or underscores keeps its meaning, so the rules for
# renames have a milder form, under the same ids.
RESPELT = {
    id_: Rule(id_, "source", "code and JSON that use the old name stop working")
    for id_ in ("field-renamed", "member-renamed")
}

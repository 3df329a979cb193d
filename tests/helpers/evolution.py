"""Changes that turn the text of a random schema into a later version of it."""

import re


def with_field(text, table, type_):
    """Append the field `added` to a table, with an id if its other fields have them."""
    body = re.search(rf"table {table} [^}}]*", text)[0]
    ids = [int(number) for number in re.findall(r"id: (\d+)", body)]
    attribute = f"(id: {max(ids) + 1})" if ids else ""
    return text.replace(body, f"{body} added:{type_} {attribute};\n")


def with_member(text, union, type_):
    """Append the member `Added` to a union."""
    return re.sub(rf"(union {union} [^}}]*)", rf"\1, Added:{type_} ", text)

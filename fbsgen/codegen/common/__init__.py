"""What the kinds of output share: identifiers, literals, templates and layout."""

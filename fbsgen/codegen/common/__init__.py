"""What both kinds of output share: identifiers, literals and line wrapping."""

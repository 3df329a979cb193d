"""From a binary schema (`.bfbs`) to the IR, through the checks of a parsed one."""

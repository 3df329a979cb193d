"""The language server, which needs the extra `fbsgen[lsp]`. Internal.

`server` speaks the protocol, and `session` has a handler for each message. `workspace`
holds what the editor has told us, and a `snapshot` of it answers one request. Each
feature has a module of its own, and gets all its facts from the frontend.
"""

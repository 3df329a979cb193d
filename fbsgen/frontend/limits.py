"""The limits that commands.md and schema-language.md in docs/reference state."""

MAX_FILE_BYTES = 8 * 1024 * 1024
MAX_BINARY_FILE_BYTES = 32 * 1024 * 1024
MAX_JSON_BYTES = 2048 * 1024 * 1024
# A pipe or a device may never end, and all that it gives has to be held in memory.
MAX_PIPED_BYTES = 256 * 1024 * 1024
MAX_OUTPUT_FILE_BYTES = 256 * 1024 * 1024
MAX_INCLUDE_DEPTH = 256
MAX_NAME_LENGTH = 1024
MAX_NESTING = 64
MAX_ARRAY_LENGTH = 65_535
MAX_STRUCT_ALIGNMENT = 32
MAX_VECTOR_ALIGNMENT = 4096
MAX_STRUCT_BYTES = 2**31 - 1
# A vtable holds its own size and its table's in 16 bits each.
MAX_TABLE_BYTES = 65_535
MAX_TABLE_SLOTS = (65_535 - 4) // 2

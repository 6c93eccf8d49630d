"""Reading clang's IR: `module` finds its parts, `code` a function's instructions."""

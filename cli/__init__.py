"""The `nasnoise` command."""

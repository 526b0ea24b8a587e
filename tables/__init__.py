"""The shipped tables. See README.md beside this file."""

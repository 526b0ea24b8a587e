"""The manual's tables of results. Each function that `write_tables.py` lists gives one."""

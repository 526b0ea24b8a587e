"""Turns results into the arrays that the statistics read, and finds what is missing."""

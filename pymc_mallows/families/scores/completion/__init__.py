"""Utilities given an answer, under any score family."""

"""Finding a posterior's modes in warm-up, and moving between them afterwards."""

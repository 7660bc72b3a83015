"""Looking after an installation and what it has written."""

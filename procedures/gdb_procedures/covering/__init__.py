"""One weighted set-cover engine: choose columns of least total cost that cover every row."""

"""A result as a page of HTML, for a file or a notebook."""

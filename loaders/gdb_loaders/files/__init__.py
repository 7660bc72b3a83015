"""Graphs in files. The readers are imported on use, as they load pyarrow."""

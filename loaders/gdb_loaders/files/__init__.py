"""Edge lists, CSV and PACE files. The readers are imported on use, as they load pyarrow."""

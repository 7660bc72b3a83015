from gdb_ext.cli import run

run()

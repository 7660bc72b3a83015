#!/bin/sh
# install.sh SOURCE PREFIX [NEO4J_HOME]: an environment with compiled solvers, and the plugin if a home is given.
set -eu
python3 -m venv "$2"
"$2/bin/pip" install --no-cache-dir "$1[dask]"
"$2/bin/gdb-ext" doctor --compile
if [ $# -gt 2 ]; then
    # The limits are given, as the defaults would suit the machine that builds the image.
    GDB_EXT_CACHE="$2/downloads" "$2/bin/gdb-ext" plugin install --neo4j-home "$3" --workers 2 --memory-mb 4096
    rm -r "$2/downloads"
fi

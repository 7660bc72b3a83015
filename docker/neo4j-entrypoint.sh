#!/bin/sh
# Neo4j's own entry point would start with its well-known password, and print one that it cannot parse.
set -eu
case "${NEO4J_AUTH:-${NEO4J_AUTH_FILE:+neo4j/from-a-file}}" in
    neo4j/*/*) ;;
    neo4j/????????*) exec /startup/docker-entrypoint.sh "$@" ;;
esac
echo "Set NEO4J_AUTH to neo4j/PASSWORD, with at least 8 characters and no slash, or set NEO4J_AUTH_FILE." >&2
exit 1

# Two images, built from the repository's root: --target neo4j, and --target cli.
ARG NEO4J_IMAGE=neo4j:5.26.30-community-trixie
ARG PYTHON_IMAGE=python:3.15-slim-trixie

FROM ${PYTHON_IMAGE} AS python

FROM ${NEO4J_IMAGE} AS neo4j
# Debian's own Python is too old.
COPY --from=python /usr/local /usr/local
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --no-install-recommends --yes ca-certificates libffi8 libsqlite3-0 libssl3t64 \
    && ldconfig \
    && rm -rf /var/lib/apt/lists/*
ENV NUMBA_CACHE_DIR=/opt/gdb-ext/cache
RUN --mount=type=bind,target=/source \
    sh /source/docker/install.sh /source /opt/gdb-ext "${NEO4J_HOME}" \
    && chown -R neo4j:neo4j "${NUMBA_CACHE_DIR}"
COPY --chmod=755 docker/neo4j-entrypoint.sh /startup/gdb-ext-entrypoint.sh
ENV NEO4J_dbms_usage__report_enabled=false \
    NEO4J_client_allow__telemetry=false \
    NEO4J_db_transaction_monitor_check_interval=500ms
USER 7474:7474
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s \
    CMD ["wget", "--quiet", "--spider", "http://127.0.0.1:7474"]
ENTRYPOINT ["tini", "-g", "--", "/startup/gdb-ext-entrypoint.sh"]
CMD ["neo4j"]

FROM python AS cli
ENV NUMBA_CACHE_DIR=/opt/gdb-ext/cache \
    PATH=/opt/gdb-ext/bin:${PATH}
RUN --mount=type=bind,target=/source \
    sh /source/docker/install.sh /source /opt/gdb-ext \
    && useradd --uid 10001 --create-home gdb \
    && mkdir /state \
    && chown -R gdb:gdb "${NUMBA_CACHE_DIR}" /state
USER 10001:10001
WORKDIR /state
ENTRYPOINT ["gdb-ext"]
CMD ["--help"]

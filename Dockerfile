# The ledger's image and, with `--target sandbox`, the sandbox's. docs/containers.md describes both.

ARG BASE_IMAGE=debian:trixie-slim
ARG RUST_IMAGE=rust:1-trixie
# A prebuilt binary in the build context. With one, nothing is compiled and the Rust image is not pulled.
ARG BINARY=""
ARG PREBUILT_IMAGE=${BINARY:+$BASE_IMAGE}

FROM ${PREBUILT_IMAGE:-$RUST_IMAGE} AS build
ARG BINARY
WORKDIR /source
COPY . .
# A prebuilt binary brings the notices that lie beside it, as they do in a release archive.
RUN doc=/out/share/doc/intent-ledger notices=THIRD-PARTY-NOTICES.txt \
    && mkdir -p "$doc" \
    && if [ -z "$BINARY" ]; then \
        cargo build --release --locked --bin intent-ledger && scripts/release --notices >"$doc/$notices"; \
    elif [ -f "$(dirname "$BINARY")/$notices" ]; then \
        install -m 644 "$(dirname "$BINARY")/$notices" "$doc"; \
    fi \
    && install -D -m 755 "${BINARY:-target/release/intent-ledger}" /out/bin/intent-ledger

FROM ${BASE_IMAGE} AS runtime
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends ca-certificates openssl \
    && rm -rf /var/lib/apt/lists/* /var/cache/apt/* \
    && echo 'ledger:x:65532:' >>/etc/group \
    && echo 'ledger:x:65532:65532::/data:/usr/sbin/nologin' >>/etc/passwd \
    && install -d -o ledger -g ledger /data
WORKDIR /data
ENTRYPOINT ["intent-ledger"]

FROM runtime AS sandbox
# Only PostgreSQL's programs are wanted: `dev` and `gate` make their own clusters.
RUN mkdir -p /etc/postgresql-common/createcluster.d \
    && echo 'create_main_cluster = false' >/etc/postgresql-common/createcluster.d/none.conf \
    && apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends postgresql \
    && rm -rf /var/lib/apt/lists/* /var/cache/apt/*
COPY --from=build /out /usr/local/
USER 65532:65532
# Fails the build if a prebuilt binary needs a newer C library, or another processor.
RUN ["intent-ledger", "--version"]
ENV INTENT_LEDGER_DEV_DIR=/data \
    INTENT_LEDGER_DEV_LISTEN=0.0.0.0:8080 \
    INTENT_LEDGER_DEV_CONSOLE_LISTEN=0.0.0.0:8081 \
    INTENT_LEDGER_DEV_VENUE_LISTEN=0.0.0.0:9000
EXPOSE 8080 8081 9000
# The command finds `dev` on whichever port it listens, and only once it is ready.
HEALTHCHECK --interval=2s --timeout=10s --start-period=2m CMD ["intent-ledger", "gate", "status"]
CMD ["dev"]

FROM runtime AS ledger
COPY --from=build /out /usr/local/
# By number, or Kubernetes cannot tell that it is not root.
USER 65532:65532
RUN ["intent-ledger", "--version"]
CMD ["--help"]

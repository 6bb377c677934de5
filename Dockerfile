FROM debian:12-slim AS build
WORKDIR /src
COPY . .
RUN scripts/package

FROM debian:12-slim
RUN --mount=from=build,source=/src/build,target=/build \
    groupadd --gid 10001 dlo && useradd --uid 10001 --gid 10001 --home-dir /var/lib/dlo dlo \
    && apt-get update && apt-get install --yes --no-install-recommends /build/dlo_*.deb \
    && rm -rf /var/lib/apt/lists/*
USER 10001:10001
EXPOSE 7410 7411
ENTRYPOINT ["dlo"]
CMD ["serve", "--grpc", "0.0.0.0:7410", "--http", "0.0.0.0:7411"]

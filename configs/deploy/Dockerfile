# From the project's root:  docker build -f configs/deploy/Dockerfile -t trainrules:0.1.0 .
FROM debian:12-slim AS build
RUN apt-get update && apt-get install -y --no-install-recommends \
      ca-certificates tzdata g++ cmake ninja-build pkg-config \
      libboost-dev libboost-program-options-dev libboost-regex-dev libeigen3-dev libfmt-dev \
      libhwy-dev libcurl4-openssl-dev libisal-dev libprotozero-dev libsimdjson-dev libsqlite3-dev \
      libfast-float-dev libjs-dygraphs libyaml-cpp-dev
WORKDIR /src
COPY . .
# Boost's shared regex library would bring in 35 MB of ICU.
RUN cmake -S . -B build -G Ninja -DTRAINRULES_TESTS=OFF -DBoost_USE_STATIC_LIBS=ON && \
    cmake --build build --target rules
RUN configs/deploy/make-root.sh build/bin/rules /image && chown 65532:65532 /image/state

FROM scratch
COPY --from=build /image /
USER 65532:65532
EXPOSE 9464
ENTRYPOINT ["/usr/bin/rules"]
CMD ["watch", "/logs", "--state", "/state", "--listen", "0.0.0.0:9464"]

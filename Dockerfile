# The build image needs Node 24, npm and a shell. The runtime image needs only Node 24.
ARG BUILD_IMAGE=docker.io/library/node:24-slim
ARG RUNTIME_IMAGE=gcr.io/distroless/nodejs24-debian13:nonroot

FROM ${RUNTIME_IMAGE} AS runtime
LABEL org.opencontainers.image.title=coredns-guard org.opencontainers.image.licenses=MIT
# Distroless keeps Node off the PATH.
ENV PATH=/nodejs/bin:${PATH} NODE_ENV=production
# A number, so that the kubelet can verify runAsNonRoot. Nothing is written to disk.
USER 65532:65532
EXPOSE 8443 8080
# V8 sizes its heap for the machine, not for a small server. In order, these flags keep the young generation
# small, collect the old one before it has grown much, leave out the compiler that costs more than it gains here,
# keep the other off threads that each hold memory, and give back what large reviews leave behind. None caps the
# heap, so none can end the process.
ENTRYPOINT ["node", "--max-semi-space-size=4", "--heap-growing-percent=30", "--no-turbofan", "--no-concurrent-recompilation", "--memory-saver-mode", "/app/coredns-guard.js"]
CMD ["serve"]

# The target of `npm run release`, whose context is the built program. Any other build skips it.
FROM runtime AS prebuilt
COPY . /app

FROM ${BUILD_IMAGE} AS build
WORKDIR /src
COPY package.json package-lock.json ./
# To install from a mirror, pass --secret id=npmrc,src=FILE.
RUN --mount=type=secret,id=npmrc,target=/src/.npmrc npm ci --ignore-scripts --no-audit --no-fund
COPY tsconfig.json ./
COPY scripts/build.ts scripts/
COPY src src
# The files must be readable by any user id, whatever the builder's umask.
RUN npm run build && chmod -R a+rX dist

FROM runtime
COPY --from=build /src/dist /app
COPY LICENSE /app/

# One image runs both the server and the sandboxes. Build it from the repository's root:
#
#   docker build --file docker/Dockerfile --tag controlplane-playground .
ARG BASE_IMAGE=debian:bookworm-slim
ARG GO_IMAGE=golang:1.26-bookworm

# All but the programs. .ci/image adds a binary that is already built to this stage.
FROM ${BASE_IMAGE} AS tools
COPY docker/packages /usr/local/share/playground/packages
RUN packages=$(cat /usr/local/share/playground/packages) && \
    if ! dpkg --status $packages >/dev/null 2>&1; then \
      apt-get update && \
      DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends $packages && \
      rm -rf /var/lib/apt/lists/*; \
    fi
# These paths are those of backend/launcher/inside. Each sandbox has a user ID of its own,
# so its folders are open to any, and it names that user itself through extrausers.
RUN install -d -m 1777 /data /run/playground && \
    install -d -m 700 /var/lib/playground && \
    ln -s /data/sandbox/cluster/cp-1 /etc/kubernetes && \
    ln -s /data/sandbox/cluster/cp-1/etcd /var/lib/etcd && \
    rm -rf /var/tmp /var/lib/extrausers && \
    ln -s /tmp /var/tmp && \
    ln -s /run/playground/users /var/lib/extrausers && \
    sed -i -E 's/^(passwd|group):.*/& extrausers/' /etc/nsswitch.conf && \
    find / -xdev -type f -perm /6000 -exec chmod ug-s {} +
ENV LANG=C.UTF-8 PLAYGROUND_DATA=/var/lib/playground
ENTRYPOINT ["tini", "--", "playground"]
CMD ["serve"]

FROM ${GO_IMAGE} AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o /out/bin/playground ./cmd/playground && \
    /out/bin/playground inside programs /out/lib/playground

FROM tools
COPY --from=build /out/ /usr/local/

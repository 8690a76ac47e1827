# A class:  PLAYGROUND_URL=http://THIS-MACHINE:7480 docker compose up
# The demo: PLAYGROUND_DEMO_URL=http://THIS-MACHINE:7481 docker compose up demo
# docs/hosting.md explains the settings.
name: playground

x-server: &server
  image: ${PLAYGROUND_IMAGE:-controlplane-playground}
  build:
    context: .
    dockerfile: docker/Dockerfile
  pull_policy: never
  restart: unless-stopped
  # Every sandbox goes to sleep first.
  stop_grace_period: 2m
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local
  healthcheck:
    test: [CMD, curl, --fail, --silent, "http://127.0.0.1:7480/healthz"]
    interval: 30s

services:
  class:
    <<: *server
    command: >-
      serve
      --mode=class
      --addr=0.0.0.0:7480
      --url=${PLAYGROUND_URL:-http://localhost:${PLAYGROUND_PORT:-7480}},http://localhost:${PLAYGROUND_PORT:-7480}
      --image=${PLAYGROUND_IMAGE:-controlplane-playground}
      --seats=${PLAYGROUND_SEATS:-0}
      --trusted-proxy=${PLAYGROUND_PROXY:-}
      --oci-runtime=${PLAYGROUND_OCI_RUNTIME:-}
      --pods=${PLAYGROUND_PODS:-docker}
      --allow-image=${PLAYGROUND_ALLOW_IMAGES:-nginx,busybox,alpine}
      ${PLAYGROUND_FLAGS:-}
    ports: ["${PLAYGROUND_BIND:-0.0.0.0}:${PLAYGROUND_PORT:-7480}:7480"]
    volumes:
      - class:/var/lib/playground
      - ${PLAYGROUND_SOCKET:-/var/run/docker.sock}:/var/run/docker.sock

  demo:
    <<: *server
    profiles: [demo]
    command: >-
      serve
      --mode=demo
      --addr=0.0.0.0:7480
      --url=${PLAYGROUND_DEMO_URL:-http://localhost:${PLAYGROUND_DEMO_PORT:-7481}}
      --image=${PLAYGROUND_IMAGE:-controlplane-playground}
      --seats=${PLAYGROUND_SEATS:-0}
      --trusted-proxy=${PLAYGROUND_PROXY:-}
      --oci-runtime=${PLAYGROUND_OCI_RUNTIME:-}
      --idle=5m
      ${PLAYGROUND_FLAGS:-}
    ports: ["${PLAYGROUND_BIND:-0.0.0.0}:${PLAYGROUND_DEMO_PORT:-7481}:7480"]
    volumes:
      - demo:/var/lib/playground
      - ${PLAYGROUND_SOCKET:-/var/run/docker.sock}:/var/run/docker.sock

volumes:
  class:
  demo:

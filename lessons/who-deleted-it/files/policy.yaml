apiVersion: audit.k8s.io/v1
kind: Policy
# One entry when a request ends, and none when it arrives.
omitStages: [RequestReceived]
# The first rule that matches decides. A request that matches none is not logged.
rules:
  # Heartbeats and Events would drown the rest.
  - level: None
    resources:
      - {group: coordination.k8s.io, resources: [leases]}
      - {group: "", resources: [events]}
      - {group: events.k8s.io, resources: [events]}
  # Who changed what, and when, without the contents.
  - level: Metadata
    verbs: [create, update, patch, delete, deletecollection]

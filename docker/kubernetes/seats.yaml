# The namespace of the sandboxes, and all that the server may do in the cluster.
# docs/kubernetes.md explains it. Put nothing else in this namespace.
apiVersion: v1
kind: Namespace
metadata:
  name: playground-seats
  labels:
    # This, and not the Role, is what keeps the server from making a privileged pod.
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: deny-all, namespace: playground-seats}
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
---
# A pod for each awake seat and a claim for each seat, with room to spare.
apiVersion: v1
kind: ResourceQuota
metadata: {name: seats, namespace: playground-seats}
spec:
  hard: {pods: "40", persistentvolumeclaims: "500"}
---
apiVersion: v1
kind: Namespace
metadata:
  name: playground
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: server, namespace: playground}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: launcher, namespace: playground-seats}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [create, delete, list, watch]}
  # A WebSocket begins with a GET.
  - {apiGroups: [""], resources: [pods/exec], verbs: [create, get]}
  - {apiGroups: [""], resources: [persistentvolumeclaims], verbs: [create, delete, list]}
  - {apiGroups: [networking.k8s.io], resources: [networkpolicies], verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: launcher, namespace: playground-seats}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: launcher}
subjects:
  - {kind: ServiceAccount, name: server, namespace: playground}

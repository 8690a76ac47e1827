apiVersion: v1
kind: Namespace
metadata: {name: shop}
---
apiVersion: v1
kind: Namespace
metadata: {name: previews}
---
apiVersion: v1
kind: Namespace
metadata: {name: ops}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: housekeeping, namespace: ops}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: pipeline, namespace: ops}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: release, namespace: ops}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: deployment-remover}
rules:
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, list, delete, deletecollection]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: nightly-jobs}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: deployment-remover}
subjects:
  - {kind: ServiceAccount, name: housekeeping, namespace: ops}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: release, namespace: shop}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit}
subjects:
  - {kind: ServiceAccount, name: release, namespace: ops}

# Refused by Pod Security
# The pod is valid, but its namespace
# forbids privilege.
apiVersion: v1
kind: Namespace
metadata:
  name: guarded
  labels:
    pod-security.kubernetes.io/enforce: baseline
---
apiVersion: v1
kind: Pod
metadata:
  name: privileged
  namespace: guarded
spec:
  containers:
    - name: nginx
      image: nginx:1.27
      securityContext:
        privileged: true

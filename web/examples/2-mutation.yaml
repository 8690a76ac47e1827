# Changed by mutating admission
# This pod asks for no CPU or memory.
# Open "create Pod plain" in the timeline
# to see what each plugin added.
apiVersion: v1
kind: Namespace
metadata:
  name: defaults
---
apiVersion: v1
kind: LimitRange
metadata:
  name: small
  namespace: defaults
spec:
  limits:
    - type: Container
      default:
        cpu: 200m
        memory: 128Mi
---
apiVersion: v1
kind: Pod
metadata:
  name: plain
  namespace: defaults
spec:
  containers:
    - name: nginx
      image: nginx:1.27

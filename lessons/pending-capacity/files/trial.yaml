apiVersion: v1
kind: Pod
metadata:
  name: neither
spec:
  terminationGracePeriodSeconds: 1
  containers:
    - name: neither
      image: playground/demo
---
apiVersion: v1
kind: Pod
metadata:
  name: both
spec:
  terminationGracePeriodSeconds: 1
  containers:
    - name: both
      image: playground/demo
      resources:
        requests:
          cpu: 100m
        limits:
          cpu: "3"
---
apiVersion: v1
kind: Pod
metadata:
  name: limit-only
spec:
  terminationGracePeriodSeconds: 1
  containers:
    - name: limit-only
      image: playground/demo
      resources:
        limits:
          cpu: "3"

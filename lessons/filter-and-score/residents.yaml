apiVersion: v1
kind: Pod
metadata:
  name: database
spec:
  terminationGracePeriodSeconds: 1
  nodeName: node-1
  containers:
    - name: database
      image: playground/demo
      resources:
        requests:
          cpu: 1800m
          memory: 3600Mi
---
apiVersion: v1
kind: Pod
metadata:
  name: mail
spec:
  terminationGracePeriodSeconds: 1
  nodeName: node-2
  containers:
    - name: mail
      image: playground/demo
      resources:
        requests:
          cpu: 200m
          memory: 400Mi
---
apiVersion: v1
kind: Pod
metadata:
  name: chat
spec:
  terminationGracePeriodSeconds: 1
  nodeName: node-2
  containers:
    - name: chat
      image: playground/demo
      resources:
        requests:
          cpu: 200m
          memory: 400Mi
---
apiVersion: v1
kind: Pod
metadata:
  name: wiki
spec:
  terminationGracePeriodSeconds: 1
  nodeName: node-2
  containers:
    - name: wiki
      image: playground/demo
      resources:
        requests:
          cpu: 200m
          memory: 400Mi
---
apiVersion: v1
kind: Pod
metadata:
  name: search
spec:
  terminationGracePeriodSeconds: 1
  nodeName: node-3
  containers:
    - name: search
      image: playground/demo
      resources:
        requests:
          cpu: "1"
          memory: 2000Mi

apiVersion: apps/v1
kind: Deployment
metadata:
  name: scan
spec:
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app: scan
  template:
    metadata:
      labels:
        app: scan
    spec:
      terminationGracePeriodSeconds: 1
      priorityClassName: critical
      nodeSelector:
        kubernetes.io/hostname: node-2
      containers:
        - name: scan
          image: playground/demo
          resources:
            requests:
              cpu: 1800m

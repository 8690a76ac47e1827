apiVersion: apps/v1
kind: Deployment
metadata:
  name: checkout
spec:
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app: checkout
  template:
    metadata:
      labels:
        app: checkout
    spec:
      terminationGracePeriodSeconds: 1
      priorityClassName: critical
      nodeSelector:
        kubernetes.io/hostname: node-1
      containers:
        - name: checkout
          image: playground/demo
          resources:
            requests:
              cpu: 1800m

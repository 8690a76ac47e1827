apiVersion: apps/v1
kind: Deployment
metadata:
  name: reports
spec:
  replicas: 1
  selector:
    matchLabels:
      app: reports
  template:
    metadata:
      labels:
        app: reports
    spec:
      terminationGracePeriodSeconds: 1
      schedulerName: batch-scheduler
      containers:
        - name: reports
          image: playground/demo
          resources:
            requests:
              cpu: 100m

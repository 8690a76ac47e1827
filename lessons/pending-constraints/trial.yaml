apiVersion: v1
kind: Namespace
metadata:
  name: trials
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: demo-page
  namespace: trials
  annotations:
    kubernetes.io/description: A trial that has ended. Safe to remove.
spec:
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app: demo-page
  template:
    metadata:
      labels:
        app: demo-page
    spec:
      terminationGracePeriodSeconds: 1
      nodeSelector:
        network: edge
      tolerations:
        - key: dedicated
          value: edge
          effect: NoSchedule
      containers:
        - name: demo-page
          image: playground/demo
          ports:
            - containerPort: 8080
              hostPort: 80

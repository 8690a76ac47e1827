apiVersion: v1
kind: Namespace
metadata:
  name: mesh
---
apiVersion: v1
kind: Namespace
metadata:
  name: shop
  labels:
    mesh: enabled
    pod-security.kubernetes.io/enforce: baseline
---
apiVersion: v1
kind: Namespace
metadata:
  name: billing
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: invoices
  namespace: billing
spec:
  replicas: 2
  selector:
    matchLabels:
      app: invoices
  template:
    metadata:
      labels:
        app: invoices
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: invoices
          image: playground/demo

# Refused by validation
# A Deployment cannot have fewer
# than zero replicas.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: negative
spec:
  replicas: -1
  selector:
    matchLabels:
      app: negative
  template:
    metadata:
      labels:
        app: negative
    spec:
      containers:
        - name: nginx
          image: nginx:1.27

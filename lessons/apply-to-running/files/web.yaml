apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 2 # How many pods to run
  selector:
    matchLabels:
      app: web
  template: # What each pod is like
    metadata:
      labels:
        app: web
    spec:
      containers:
        - name: web
          image: playground/demo # A web server, on port 8080

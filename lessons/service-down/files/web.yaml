apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 3
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      terminationGracePeriodSeconds: 30
      containers:
        - name: web
          image: playground/demo
          args: [serve, --quiet]
          readinessProbe:
            httpGet: {path: /readyz, port: 8080}
            periodSeconds: 1
            timeoutSeconds: 3

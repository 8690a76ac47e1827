apiVersion: apps/v1
kind: Deployment
metadata:
  name: search
spec:
  selector:
    matchLabels: {app: search}
  template:
    metadata:
      labels: {app: search}
    spec:
      terminationGracePeriodSeconds: 2
      containers:
        - name: search
          image: playground/demo
          args: [serve, --start-after=7s]
          readinessProbe:
            httpGet: {path: /readyz, port: 8080}
            periodSeconds: 1
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: 8080}
            periodSeconds: 1
            timeoutSeconds: 3
            failureThreshold: 3

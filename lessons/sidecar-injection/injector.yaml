apiVersion: apps/v1
kind: Deployment
metadata:
  name: injector
  namespace: mesh
spec:
  replicas: 1
  selector:
    matchLabels:
      app: injector
  template:
    metadata:
      labels:
        app: injector
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: injector
          image: playground/demo
          args: [webhook, --mode=sidecar]
          readinessProbe:
            httpGet: {port: 8443, scheme: HTTPS}
            periodSeconds: 1
            timeoutSeconds: 5
          volumeMounts:
            - {name: tls, mountPath: /tls, readOnly: true}
      volumes:
        - name: tls
          secret: {secretName: webhook-tls}
---
apiVersion: v1
kind: Service
metadata:
  name: injector
  namespace: mesh
spec:
  selector:
    app: injector
  ports:
    - {port: 443, targetPort: 8443}

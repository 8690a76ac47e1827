apiVersion: apps/v1
kind: Deployment
metadata:
  name: scanner
  namespace: platform
spec:
  replicas: 1
  selector:
    matchLabels:
      app: scanner
  template:
    metadata:
      labels:
        app: scanner
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: scanner
          image: playground/demo
          args: [webhook, --mode=hang]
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
  name: scanner
  namespace: platform
spec:
  selector:
    app: scanner
  ports:
    - {port: 443, targetPort: 8443}

apiVersion: apps/v1
kind: Deployment
metadata:
  name: stamper
  namespace: platform
spec:
  replicas: 1
  selector:
    matchLabels:
      app: stamper
  template:
    metadata:
      labels:
        app: stamper
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: stamper
          image: playground/demo
          args: [webhook, --mode=label, --label=cost-centre=retail]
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
  name: stamper
  namespace: platform
spec:
  selector:
    app: stamper
  ports:
    - {port: 443, targetPort: 8443}

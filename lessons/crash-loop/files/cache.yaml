apiVersion: apps/v1
kind: Deployment
metadata:
  name: cache
spec:
  selector:
    matchLabels: {app: cache}
  template:
    metadata:
      labels: {app: cache}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: cache
          image: playground/demo
          args: [hog, --memory=96Mi, --step=24Mi, --every=200ms]
          resources:
            requests: {memory: 32Mi}
            limits: {memory: 64Mi}

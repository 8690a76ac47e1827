apiVersion: apps/v1
kind: Deployment
metadata:
  name: importer
  labels:
    app: importer
spec:
  selector:
    matchLabels:
      app: importer
  template:
    metadata:
      labels:
        app: importer
    spec:
      # The kubelet rejects each pod, so the ReplicaSet makes another.
      nodeName: node-1
      containers:
        - name: importer
          image: playground/demo
          resources:
            requests:
              cpu: "4"
          env:
            # The set-up appends a value of 120 kB.
            - name: CATALOGUE

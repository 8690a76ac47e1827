apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: search-data
spec:
  storageClassName: instant
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 1Gi
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: search
spec:
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app: search
  template:
    metadata:
      labels:
        app: search
    spec:
      terminationGracePeriodSeconds: 1
      nodeSelector:
        topology.kubernetes.io/zone: zone-c
      volumes:
        - name: data
          persistentVolumeClaim:
            claimName: search-data
      containers:
        - name: search
          image: playground/demo
          volumeMounts:
            - name: data
              mountPath: /data
          resources:
            requests:
              cpu: 100m

apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: db-new
spec:
  storageClassName: standard
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 1Gi

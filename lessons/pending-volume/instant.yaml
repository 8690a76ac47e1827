apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: instant
provisioner: disk.playground.example
volumeBindingMode: Immediate

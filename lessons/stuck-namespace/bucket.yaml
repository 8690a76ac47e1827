apiVersion: storage.example.com/v1
kind: Bucket
metadata:
  name: exports
  namespace: analytics
  finalizers: [storage.example.com/delete-data]
spec:
  location: ~/lab/cloud/exports.csv

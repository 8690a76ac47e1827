apiVersion: v1
kind: Binding
metadata:
  name: POD
target:
  kind: Node
  name: NODE

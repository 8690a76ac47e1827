apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: reports
spec:
  minAvailable: 1
  selector:
    matchLabels:
      app: reports

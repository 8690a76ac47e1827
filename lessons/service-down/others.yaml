apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: users-only
spec:
  podSelector:
    matchLabels: {app: web}
  policyTypes: [Ingress]
  ingress:
    - from:
        - ipBlock: {cidr: 10.0.0.0/24}
      ports:
        - port: 80
---
apiVersion: v1
kind: Pod
metadata:
  name: batch
  labels: {app: batch}
spec:
  terminationGracePeriodSeconds: 1
  containers:
    - {name: batch, image: playground/demo}

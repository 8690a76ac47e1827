apiVersion: v1
kind: Pod
metadata:
  name: debug
  namespace: shop
spec:
  containers:
    - name: debug
      image: playground/demo
      ports:
        - containerPort: 80800
      securityContext:
        privileged: true

apiVersion: v1
kind: Pod
metadata:
  name: giant
spec:
  terminationGracePeriodSeconds: 1
  nodeName: node-1
  containers:
    - name: giant
      image: playground/demo
      resources:
        requests:
          cpu: "3"

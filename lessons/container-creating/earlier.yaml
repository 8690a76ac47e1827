# Leaves the image on node-3.
apiVersion: v1
kind: Pod
metadata: {name: earlier, namespace: default}
spec:
  nodeName: node-3
  terminationGracePeriodSeconds: 1
  containers:
    - {name: earlier, image: playground/demo}

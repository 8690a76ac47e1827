# A container that keeps crashing
# The kubelet restarts it, and waits
# longer each time. Read its last words:
#   kubectl logs crasher
apiVersion: v1
kind: Pod
metadata:
  name: crasher
spec:
  containers:
    - name: app
      image: playground/demo
      args:
        - crash
        - --after=3s
        - --message=cannot reach the database

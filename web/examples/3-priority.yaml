# Refused by mutating admission
# The Priority plugin cannot find
# this pod's priority class.
apiVersion: v1
kind: Pod
metadata:
  name: urgent
spec:
  priorityClassName: very-important
  containers:
    - name: nginx
      image: nginx:1.27

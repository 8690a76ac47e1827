# A pod that fits on no node
# It is stored, but stays Pending:
# each worker has 2 CPUs.
apiVersion: v1
kind: Pod
metadata:
  name: hungry
spec:
  containers:
    - name: nginx
      image: nginx:1.27
      resources:
        requests:
          cpu: "16"

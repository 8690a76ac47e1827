# A pod that fits on no node
# It is stored, but stays Pending:
# a worker starts with 2 CPUs.
# Add one with 32, and it runs.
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

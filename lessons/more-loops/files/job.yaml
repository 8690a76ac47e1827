apiVersion: batch/v1
kind: Job
metadata:
  name: import
spec:
  completions: 3 # How many pods must succeed
  parallelism: 2 # How many may run at once
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: import
          image: playground/demo
          args: [crash, --code=0, --after=2s] # Exits with success after 2 seconds

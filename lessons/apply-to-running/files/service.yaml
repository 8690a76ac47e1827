apiVersion: v1
kind: Service
metadata:
  name: web
spec:
  selector:
    app: web # The pods with this label
  ports:
    - port: 80 # Where callers connect
      targetPort: 8080 # Where the pods listen

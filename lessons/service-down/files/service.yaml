apiVersion: v1
kind: Service
metadata:
  name: web
spec:
  type: NodePort
  selector:
    app: wed
  ports:
    - port: 80
      targetPort: 8080
      nodePort: 30080

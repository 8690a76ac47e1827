apiVersion: playground.example/v1
kind: Website
metadata:
  name: blog
spec:
  greeting: Hello

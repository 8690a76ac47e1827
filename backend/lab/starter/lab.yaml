title: Who brings a pod back
summary: Remove a pod for good, although a Deployment wants it.
minutes: 5
level: beginner
setup: |
  kubectl apply -f files/web.yaml
  kubectl rollout status deployment/web
let:
  ready: readyPods("default", "app=web")

title: Drill
summary: One step of each kind.
minutes: 5
level: beginner
setup: |
  kubectl create deployment web --image=nginx
  kubectl rollout status deployment/web
let:
  ready: readyPods("default", "app=web")

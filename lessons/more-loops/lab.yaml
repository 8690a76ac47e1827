title: More loops, and one of your own
summary: Jobs, schedules and autoscaling all work in the same way. So does a controller in ten lines of shell.
track: apply
order: 6
minutes: 20
level: intermediate
setup: |
  kubectl apply -f web.yaml -f report.yaml
  # GNU and BSD date differ.
  last=$(date -u -d '5 hours ago' +%Y-%m-%dT%H:00:00Z 2>/dev/null || date -u -v-5H +%Y-%m-%dT%H:00:00Z)
  kubectl patch cronjob report --subresource=status --type=merge -p "{\"status\":{\"lastScheduleTime\":\"$last\"}}"
  kubectl rollout status deployment/web
let:
  job: get("Job", "default", "import")
  reports: objects("Job", "default").filter(j, j.metadata.name.matches("^report-[0-9]+$"))
  web: get("Deployment", "default", "web")
  hpa: get("HorizontalPodAutoscaler", "default", "web")
  site: get("Website", "default", "blog")
  blog: get("Deployment", "default", "blog")

reconcile() { # Make the Deployment match the Website as it is now.
  wanted=$(kubectl get "$1" -o go-template-file="$HOME/lab/deployment.tmpl") || return
  printf '%s\n' "$wanted" | kubectl apply -f -
}
while true; do # List, then watch. Start again if the watch ends.
  kubectl get websites --watch -o name | while read -r website; do
    reconcile "$website"
  done
  sleep 1
done

#!/bin/bash
# Makes five writes with kubectl, and prints how long the API server took over each.
for n in 1 2 3 4 5; do
  log=$(kubectl patch configmap probe -p "{\"data\":{\"n\":\"$$-$n\"}}" --request-timeout=8s -v=6 2>&1) || {
    echo "write $n failed: $(echo "$log" | tail -n 1)"
    exit 1
  }
  echo "write $n: $(echo "$log" | sed -n 's/.*PATCH.*milliseconds=//p') ms"
done

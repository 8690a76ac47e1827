# Prints a few fields of the Deployment web.
kubectl get deployment web -o jsonpath='metadata
  uid:                {.metadata.uid}
  resourceVersion:    {.metadata.resourceVersion}
  generation:         {.metadata.generation}
spec
  replicas:           {.spec.replicas}
status
  observedGeneration: {.status.observedGeneration}
  readyReplicas:      {.status.readyReplicas}
  Available:          {.status.conditions[?(@.type=="Available")].status}
'

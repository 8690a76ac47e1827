apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata:
  name: quarantine
spec:
  type: Limited
  limited:
    nominalConcurrencyShares: 1
    # Without this, it could borrow the seats of idle levels.
    borrowingLimitPercent: 0
    limitResponse:
      type: Reject
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: quarantine
spec:
  matchingPrecedence: 9500
  priorityLevelConfiguration:
    name: quarantine
  rules:
    - subjects:
        - kind: ServiceAccount
          serviceAccount:
            namespace: their-namespace
            name: their-name
      resourceRules:
        - verbs: ["*"]
          apiGroups: ["*"]
          resources: ["*"]
          namespaces: ["*"]
          clusterScope: true
      nonResourceRules:
        - verbs: ["*"]
          nonResourceURLs: ["*"]

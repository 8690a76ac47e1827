apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: stamper
webhooks:
  - name: stamper.platform.example
    clientConfig:
      service: {namespace: platform, name: stamper}
      caBundle: CA_BUNDLE
    rules:
      - operations: [CREATE]
        apiGroups: [""]
        apiVersions: [v1]
        resources: [pods]
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: [kube-system]
    failurePolicy: Fail
    sideEffects: None
    admissionReviewVersions: [v1]

apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: injector
webhooks:
  - name: injector.mesh.example
    clientConfig:
      service: {namespace: mesh, name: injector}
      caBundle: CA_BUNDLE
    rules:
      - operations: [CREATE]
        apiGroups: [""]
        apiVersions: [v1]
        resources: [pods]
    namespaceSelector:
      matchLabels:
        mesh: enabled
    sideEffects: None
    admissionReviewVersions: [v1]

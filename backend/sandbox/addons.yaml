# What kubeadm, the API server's endpoint reconciler and the add-ons' own manifests
# would create. Each start creates the ones that are missing.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: "{{.AdminGroup}}"}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects: [{kind: Group, name: "{{.AdminGroup}}"}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: kubernetes, namespace: default, labels: {kubernetes.io/service-name: kubernetes}}
addressType: IPv4
endpoints: [{addresses: ["{{.API.Addr}}"], conditions: {ready: true}}]
ports: [{name: https, port: {{.API.Port}}}]
---
apiVersion: v1
kind: Endpoints
metadata: {name: kubernetes, namespace: default, labels: {endpointslice.kubernetes.io/skip-mirror: "true"}}
subsets: [{addresses: [{ip: "{{.API.Addr}}"}], ports: [{name: https, port: {{.API.Port}}}]}]
---
apiVersion: v1
kind: Service
metadata:
  name: kube-dns
  namespace: kube-system
  labels: {k8s-app: kube-dns, kubernetes.io/cluster-service: "true"}
  annotations: {kubernetes.io/description: The playground itself answers. No pod stands behind this Service.}
spec:
  clusterIP: "{{.ClusterDNS}}"
  ports: [{name: dns, port: 53, protocol: UDP}, {name: dns-tcp, port: 53}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: kube-dns, namespace: kube-system, labels: {kubernetes.io/service-name: kube-dns}}
addressType: IPv4
endpoints: [{addresses: ["{{.DNS.Addr}}"], conditions: {ready: true}}]
ports: [{name: dns, port: {{.DNS.Port}}, protocol: UDP}, {name: dns-tcp, port: {{.DNS.Port}}}]
---
apiVersion: v1
kind: Service
metadata:
  name: metrics-server
  namespace: kube-system
  annotations: {kubernetes.io/description: The playground itself answers. No pod stands behind this Service.}
spec:
  ports: [{name: https, port: 443, targetPort: {{.Metrics.Port}}}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: metrics-server, namespace: kube-system, labels: {kubernetes.io/service-name: metrics-server}}
addressType: IPv4
endpoints: [{addresses: ["{{.Metrics.Addr}}"], conditions: {ready: true}}]
ports: [{name: https, port: {{.Metrics.Port}}}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "system:aggregated-metrics-reader", labels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}}
rules: [{apiGroups: [metrics.k8s.io], resources: [pods, nodes], verbs: [get, list]}]
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: standard, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}
provisioner: "{{.StorageDriver}}"
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1beta1.metrics.k8s.io}
spec:
  group: metrics.k8s.io
  version: v1beta1
  groupPriorityMinimum: 100
  versionPriority: 100
  service: {namespace: kube-system, name: metrics-server}
  caBundle: "{{.CA}}"

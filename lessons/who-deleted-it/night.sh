# What the cluster's automation does in one night. Each account uses its own token,
# since impersonation would put the administrator's name in the audit log.
server=$(kubectl config view --minify -o jsonpath='{.clusters[0].cluster.server}')
as() {
  token=$(kubectl create token -n ops "$1") || return
  shift
  kubectl --kubeconfig /dev/null --server "$server" --certificate-authority "$CLUSTER/pki/ca.crt" --token "$token" "$@"
}
# Some of these are refused, and which ones depends on the learner's repairs.
as release annotate -n shop deployment web checked="$(date +%s)" --overwrite
as pipeline delete -n shop deployment web --wait=false
for namespace in previews shop; do
  as housekeeping delete --raw "/apis/apps/v1/namespaces/$namespace/deployments?labelSelector=%21keep"
done
exit 0

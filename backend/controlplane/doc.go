// Package controlplane lays out the files of one control plane, as kubeadm
// would: certificates, kubeconfigs and a folder of static pod manifests for each
// control-plane node. It starts no process.
//
// Paths inside the files are relative to the control plane's directory, which is
// every component's working directory. The manifests belong to the learner once
// written: only the ports in them, and the API servers' list of members, are ever
// changed.
package controlplane

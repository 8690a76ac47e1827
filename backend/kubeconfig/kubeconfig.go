// Package kubeconfig keeps a learner's kubeconfig file current without losing
// the users, contexts and namespace that they added to it.
package kubeconfig

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"
	"k8s.io/client-go/tools/clientcmd"
)

// Refresh writes the cluster and user of the sandbox's kubeconfig into file. For
// a new cluster, which has a new CA, it also restores and selects the context. A
// file that cannot be read is kept beside the new one.
func Refresh(file string, sandbox []byte) error {
	fresh, err := clientcmd.Load(sandbox)
	if err != nil {
		return err
	}
	context := fresh.Contexts[fresh.CurrentContext]
	if context == nil || fresh.Clusters[context.Cluster] == nil {
		return errors.New("the sandbox's kubeconfig names no cluster")
	}
	merged, err := clientcmd.LoadFromFile(file)
	if err != nil {
		if err := setAside(file); err != nil {
			return err
		}
		merged = fresh
	}
	old := merged.Clusters[context.Cluster]
	if old == nil || !bytes.Equal(old.CertificateAuthorityData, fresh.Clusters[context.Cluster].CertificateAuthorityData) || merged.Contexts[merged.CurrentContext] == nil {
		merged.Contexts[fresh.CurrentContext], merged.CurrentContext = context, fresh.CurrentContext
	}
	maps.Copy(merged.Clusters, fresh.Clusters)
	maps.Copy(merged.AuthInfos, fresh.AuthInfos)
	text, err := clientcmd.Write(*merged)
	if err != nil {
		return err
	}
	dir := filepath.Dir(file)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	// A rename replaces a symbolic link, and so never writes through one.
	return renameio.WriteFile(file, text, 0o600, renameio.WithTempDir(dir))
}

func setAside(file string) error {
	if err := os.Rename(file, file+time.Now().Format(".broken-20060102-150405")); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Namespace returns the namespace of a file's current context.
func Namespace(file string) string {
	if config, err := clientcmd.LoadFromFile(file); err == nil {
		if context := config.Contexts[config.CurrentContext]; context != nil && context.Namespace != "" {
			return context.Namespace
		}
	}
	return "default"
}

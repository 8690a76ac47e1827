// Package manifest reads a directory of static pod manifests.
//
// [Read] gives the pods as a kubelet would run them: defaulted, validated,
// named after the node and with a UID that changes whenever the pod does.
// [Watch] repeats that when the directory changes.
package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/yaml"
	podutil "k8s.io/kubernetes/pkg/api/pod"
	"k8s.io/kubernetes/pkg/apis/core"
	corev1 "k8s.io/kubernetes/pkg/apis/core/v1"
	"k8s.io/kubernetes/pkg/apis/core/validation"
	kubetypes "k8s.io/kubernetes/pkg/kubelet/types"
)

const sizeLimit = 10 << 20

// File is one manifest. Exactly one of Pod and Err is set.
type File struct {
	Path string
	Pod  *v1.Pod
	Err  error
}

// Read returns the manifests in dir, sorted by name. Of two files that describe
// pods of one name, the first wins. A missing directory is an empty one.
func Read(dir, node string) ([]File, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var files []File
	definedIn := map[string]string{}
	for _, entry := range entries {
		if ignored(entry.Name()) {
			continue
		}
		file := File{Path: filepath.Join(dir, entry.Name())}
		info, err := os.Stat(file.Path)
		switch {
		case errors.Is(err, fs.ErrNotExist), err == nil && !info.Mode().IsRegular():
			continue
		case err != nil:
			file.Err = err
		case info.Size() > sizeLimit:
			file.Err = errors.New("the file is larger than 10 MiB")
		default:
			file.Pod, file.Err = load(file.Path, node)
		}
		if file.Pod != nil {
			name := file.Pod.Namespace + "/" + file.Pod.Name
			if first, taken := definedIn[name]; taken {
				file.Pod, file.Err = nil, fmt.Errorf("pod %s is already defined in %s", name, first)
			} else {
				definedIn[name] = entry.Name()
			}
		}
		files = append(files, file)
	}
	return files, nil
}

// ignored matches hidden files and what editors leave beside the one they edit.
func ignored(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "#") ||
		strings.HasSuffix(name, "~") || strings.HasSuffix(name, ".swp")
}

func load(path, node string) (*v1.Pod, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	pod, err := decode(text)
	if err != nil {
		return nil, err
	}
	corev1.SetObjectDefaults_Pod(pod)
	canonical, err := json.Marshal(pod)
	if err != nil {
		return nil, err
	}
	hash := fnv.New128a()
	_, _ = fmt.Fprintf(hash, "%s\x00%s\x00%s", canonical, node, filepath.Base(path))

	pod.ObjectMeta = metav1.ObjectMeta{
		Name: pod.Name + "-" + node, Namespace: pod.Namespace,
		UID:    types.UID(fmt.Sprintf("%x", hash.Sum(nil))),
		Labels: pod.Labels, Annotations: pod.Annotations,
	}
	if pod.Namespace == "" {
		pod.Namespace = metav1.NamespaceDefault
	}
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, kubetypes.ConfigHashAnnotationKey, string(pod.UID))
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, kubetypes.ConfigSourceAnnotationKey, kubetypes.FileSource)
	pod.Spec.NodeName = node
	// Evicting the mirror pod would not stop the static one.
	pod.Spec.Tolerations = append(pod.Spec.Tolerations,
		v1.Toleration{Operator: v1.TolerationOpExists, Effect: v1.TaintEffectNoExecute})
	pod.Status = v1.PodStatus{Phase: v1.PodPending}
	if err := validate(pod); err != nil {
		return nil, err
	}
	return pod, nil
}

func decode(text []byte) (*v1.Pod, error) {
	text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, errors.New("the file is empty")
	}
	asJSON, err := yaml.ToJSON(text)
	if err != nil {
		return nil, err
	}
	pod := &v1.Pod{}
	err = kjson.Unmarshal(asJSON, pod)
	switch {
	case err != nil:
		return nil, fmt.Errorf("invalid pod: %w", err)
	case pod.APIVersion != "v1" || pod.Kind != "Pod":
		return nil, fmt.Errorf("a static pod needs apiVersion v1 and kind Pod, not %q and %q", pod.APIVersion, pod.Kind)
	case pod.Name == "":
		return nil, errors.New("invalid pod: metadata.name is missing")
	}
	return pod, nil
}

func validate(pod *v1.Pod) error {
	internal := &core.Pod{}
	if err := corev1.Convert_v1_Pod_To_core_Pod(pod.DeepCopy(), internal, nil); err != nil {
		return fmt.Errorf("invalid pod: %w", err)
	}
	options := podutil.GetValidationOptionsFromPodSpecAndMeta(&internal.Spec, nil, &internal.ObjectMeta, nil)
	if errs := validation.ValidatePodCreate(internal, options); len(errs) > 0 {
		return fmt.Errorf("invalid pod: %w", errs.ToAggregate())
	}
	_, resource, err := podutil.HasAPIObjectReference(internal)
	if err == nil && resource != "" {
		return fmt.Errorf("static pods may not reference %s", resource)
	}
	return err
}

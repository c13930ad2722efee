package ledger

import (
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// Name is the name of the ConfigMap that holds the ledger, in the namespace of the synthesis pods.
	Name = "flotilla-syntheses"
	// Label marks that ConfigMap.
	Label = "flotilla.dev/synthesis-ledger"

	dataKey = "ledger.json"
	version = 1
)

type stored struct {
	Version int `json:"version"`
	*Ledger
}

// Read decodes the ledger in a ConfigMap. One without data holds an empty ledger.
func Read(cm *corev1.ConfigMap) (*Ledger, error) {
	s := stored{Ledger: &Ledger{}}
	text, ok := cm.Data[dataKey]
	if !ok {
		return s.Ledger, nil
	}
	if err := json.Unmarshal([]byte(text), &s); err != nil {
		return nil, fmt.Errorf("ConfigMap %s/%s is damaged; delete it to start a new one: %w", cm.Namespace, cm.Name, err)
	}
	if s.Version != version {
		return nil, fmt.Errorf("ConfigMap %s/%s has format %d, and this release knows only %d", cm.Namespace, cm.Name, s.Version, version)
	}
	return s.Ledger, nil
}

// Write encodes the ledger into a ConfigMap.
func (l *Ledger) Write(cm *corev1.ConfigMap) error {
	text, err := json.Marshal(stored{Version: version, Ledger: l})
	if err != nil {
		return err
	}
	metav1.SetMetaDataLabel(&cm.ObjectMeta, Label, "true")
	cm.Data = map[string]string{dataKey: string(text)}
	return nil
}

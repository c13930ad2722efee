// Package revision relates a Rollout's pod template to the ReplicaSets that were made from it, by this controller or
// by any release of Argo Rollouts.
package revision

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"hash/fnv"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// Hashes are the names that one template goes by.
type Hashes struct {
	// Label names a new ReplicaSet, as Argo Rollouts 1.9 and later would.
	Label string
	// legacy is the label that Argo Rollouts 1.8 gave the template.
	legacy string
	// Fingerprint does not change with the collision count.
	Fingerprint string
	// Template is the JSON that they were computed from.
	Template string
}

// Hash computes the hashes of a template.
func Hash(template *corev1.PodTemplateSpec, collisions *int32) Hashes {
	data, _ := json.Marshal(template) // API types always encode
	var salt []byte
	if collisions != nil {
		salt = binary.LittleEndian.AppendUint64(nil, uint64(uint32(*collisions)))
	}
	return Hashes{Label: digest(data, salt), legacy: digest(withNullTimestamp(data), salt), Fingerprint: digest(data, nil), Template: string(data)}
}

// withNullTimestamp restores the field that Kubernetes' libraries wrote into empty metadata before 1.34.
func withNullTimestamp(data []byte) []byte {
	const opening = `{"metadata":{`
	rest, _ := bytes.CutPrefix(data, []byte(opening))
	field := `"creationTimestamp":null,`
	if rest[0] == '}' {
		field = field[:len(field)-1]
	}
	return append([]byte(opening+field), rest...)
}

// StepHash identifies a canary's list of steps.
func StepHash(steps []v1alpha1.CanaryStep) string {
	data, _ := json.Marshal(steps) // API types always encode
	return digest(data, nil)
}

func digest(data, salt []byte) string {
	h := fnv.New32a()
	h.Write(data)
	h.Write(salt)
	return rand.SafeEncodeString(strconv.FormatUint(uint64(h.Sum32()), 10))
}

package decide

import (
	"fmt"
	"hash/crc32"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// generatedName joins a hook's generateName and a suffix. A Job's name must fit into a label, and a CronJob's leave
// room for its Jobs, so a long prefix is cut as the server would cut it, and a digest keeps it apart from others.
func generatedName(kind, prefix, suffix string) string {
	// A revision may be a chart's version or a digest, and those hold characters that names cannot.
	suffix = strings.NewReplacer(":", "-", "+", "-", ".-", "-").Replace(strings.ToLower(suffix))
	room := validation.DNS1123LabelMaxLength - len(suffix)
	if kind == "CronJob" {
		room -= len("-1234567890")
	}
	if len(prefix) <= room {
		return prefix + suffix
	}
	digest := fmt.Sprintf("%05x-", crc32.ChecksumIEEE([]byte(prefix))%(1<<20))
	return prefix[:max(room-len(digest), 0)] + digest + suffix
}

// hookNames counts the hooks that have been given each generated name.
type hookNames map[resultKey]int

// next names a hook. Those that share a generateName are numbered, in the order of their manifests.
func (n hookNames) next(t *Task, suffix string) string {
	key := t.resultKey()
	key.Name = t.Desired.GetGenerateName()
	if n[key]++; n[key] > 1 {
		suffix += "-" + strconv.Itoa(n[key])
	}
	return generatedName(t.Kind, key.Name, suffix)
}

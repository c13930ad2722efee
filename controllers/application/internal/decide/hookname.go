package decide

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
	"github.com/flotilla-dev/flotilla/internal/plan"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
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

// keepNames gives hooks the names under which this attempt has begun them. A template may name a hook anew
// at each render, and it would run again under the new name.
func keepNames(tasks []*Task, results []v1alpha1.ResourceResult, items []compare.Item) {
	hooks := filter(tasks, (*Task).isHook)
	if len(hooks) == 0 {
		return
	}
	var begun []resultKey
	for _, result := range results {
		if result.HookType != "" {
			begun = append(begun, keyOfResult(result))
		}
	}
	strays := map[apply.Key]*unstructured.Unstructured{}
	for _, item := range items {
		if !item.Hook || item.Desired != nil {
			continue
		}
		strays[item.Key] = item.Live
		// Its owner may have gone between creating it and recording that.
		i := slices.IndexFunc(hooks, func(t *Task) bool { return t.Attempt == apply.Annotation(item.Live, plan.AttemptAnnotation) })
		if i >= 0 && !slices.Contains(begun, resultKey{item.Key, hooks[i].Hook}) {
			begun = append(begun, resultKey{item.Key, hooks[i].Hook})
		}
	}
	for _, old := range begun {
		if slices.ContainsFunc(hooks, func(t *Task) bool { return t.resultKey() == old }) {
			continue
		}
		alike := filter(hooks, func(t *Task) bool {
			return t.Hook == old.hook && t.GroupKind() == old.GroupKind() && t.Namespace == old.Namespace &&
				!slices.Contains(begun, t.resultKey()) && (strays[old.Key] == nil || argocd.Wave(strays[old.Key]) == t.Wave)
		})
		if len(alike) == 0 {
			continue
		}
		// Results are in the order of their waves. Within one, the nearest name decides.
		task := slices.MinFunc(alike, func(a, b *Task) int {
			return cmp.Or(a.compare(b.Stage), cmp.Compare(commonPrefix(b.Name, old.Name), commonPrefix(a.Name, old.Name)))
		})
		task.Name = old.Name
		task.Desired.SetName(old.Name)
	}
}

func commonPrefix(a, b string) (length int) {
	for length < min(len(a), len(b)) && a[length] == b[length] {
		length++
	}
	return length
}

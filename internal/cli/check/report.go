package check

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-dev/flotilla/internal/cli/kube"
)

// A finding is about an object, a kind or a file.
type finding struct {
	File      string `json:"file,omitempty"`
	Kind      string `json:"kind,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
	Message   string `json:"message"`
}

func about(obj *unstructured.Unstructured, file string) finding {
	return finding{File: file, Kind: obj.GetKind(), Namespace: obj.GetNamespace(), Name: cmp.Or(obj.GetName(), obj.GetGenerateName())}
}

func (f finding) subject() string {
	object := strings.TrimSpace(f.Kind + " " + strings.TrimPrefix(f.Namespace+"/"+f.Name, "/"))
	if f.File != "" && object != "" {
		return f.File + ": " + object
	}
	return f.File + object
}

// A report is what -o json prints.
type report struct {
	// Objects counts those of the kinds that a fleet serves.
	Objects       int       `json:"objects"`
	Compared      int       `json:"compared"`
	Unsupported   []finding `json:"unsupported"`
	HealthRules   []finding `json:"healthRules"`
	Disagreements []finding `json:"disagreements"`
	Prunes        []finding `json:"prunes"`
	Unchecked     []finding `json:"unchecked"`
	// NoEffect are settings that the fleet passes over, and Unneeded those of them whose loss does no harm.
	NoEffect []finding `json:"noEffect"`
	Unneeded []finding `json:"unneeded"`

	mu sync.Mutex
}

func (r *report) add(list *[]finding, f finding, messages ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, f.Message = range messages {
		*list = append(*list, f)
	}
}

func (r *report) count(counter *int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	*counter++
}

func (r *report) print(out io.Writer, format kube.Output) (err error) {
	var text strings.Builder
	for _, section := range []struct {
		title    string
		findings *[]finding
	}{
		{"Unsupported or invalid", &r.Unsupported}, {"Kinds that lose their health rule", &r.HealthRules},
		{"Disagreements with Argo CD", &r.Disagreements}, {"Would be pruned", &r.Prunes}, {"Not checked", &r.Unchecked},
		{"Settings that have no effect", &r.NoEffect}, {"Settings that are not needed", &r.Unneeded},
	} {
		findings := append([]finding{}, *section.findings...)
		slices.SortStableFunc(findings, func(a, b finding) int { return strings.Compare(a.subject(), b.subject()) })
		if *section.findings = findings; len(findings) == 0 {
			continue
		}
		fmt.Fprintf(&text, "%s:\n", section.title)
		for i, f := range findings {
			if i == 0 || f.subject() != findings[i-1].subject() {
				fmt.Fprintf(&text, "  %s\n", f.subject())
			}
			fmt.Fprintf(&text, "    %s\n", strings.ReplaceAll(f.Message, "\n", "\n    "))
		}
		text.WriteString("\n")
	}
	found := len(r.Unsupported) + len(r.HealthRules) + len(r.Disagreements) + len(r.Prunes) + len(r.NoEffect)
	fmt.Fprintf(&text, "Objects checked: %d. Applications compared: %d. Findings: %d.\n", r.Objects, r.Compared, found)
	if format == "" {
		_, err = io.WriteString(out, text.String())
	} else {
		err = format.Encode(out, r)
	}
	switch {
	case err == nil && found > 0:
		return &kube.ExitError{Code: kube.ExitDegraded, Err: errors.New("the findings need a look before a fleet takes over")}
	case err == nil && len(r.Unchecked) > 0:
		return errors.New("the check is incomplete")
	}
	return err
}

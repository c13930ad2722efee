package health

import (
	_ "embed"
	"errors"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

//go:embed catalog.yaml
var catalogText string

// catalog finds the rule for a custom resource. It reads its text, and compiles a rule, at the first use.
type catalog struct {
	rules func() []*rule // the last is for all kinds
	found sync.Map       // schema.GroupKind → *rule
}

// A rule is the steps of some kinds, followed by the general ones.
type rule struct {
	// kinds is empty where there are only the general steps.
	kinds []string
	steps func() ([]step, error)
}

func newCatalog(text string) *catalog {
	return &catalog{rules: sync.OnceValue(func() []*rule { return readCatalog(text) })}
}

// readCatalog reads the format that catalog.yaml explains.
func readCatalog(text string) []*rule {
	var file struct {
		General []stepSpec
		Rules   []struct {
			Kinds []string
			Steps []stepSpec
		}
	}
	if err := yaml.UnmarshalStrict([]byte(text), &file); err != nil {
		return []*rule{{steps: func() ([]step, error) { return nil, err }}}
	}
	general := &rule{steps: sync.OnceValues(func() ([]step, error) { return compileSteps(file.General) })}
	var rules []*rule
	for _, entry := range file.Rules {
		rules = append(rules, &rule{kinds: entry.Kinds, steps: sync.OnceValues(func() ([]step, error) {
			own, ownErr := compileSteps(entry.Steps)
			shared, err := general.steps()
			return slices.Concat(own, shared), errors.Join(ownErr, err)
		})})
	}
	return append(rules, general)
}

func (c *catalog) find(kind schema.GroupKind) *rule {
	found, ok := c.found.Load(kind)
	if !ok {
		rules, key := c.rules(), keyOf(kind)
		found = rules[slices.IndexFunc(rules, func(r *rule) bool { return r.isGeneral() || argocd.MatchAnyGlob(r.kinds, key) })]
		c.found.Store(kind, found)
	}
	return found.(*rule)
}

func (r *rule) isGeneral() bool { return len(r.kinds) == 0 }

func (r *rule) judge(o fields) verdict {
	steps, err := r.steps()
	if err != nil {
		return Unknown.because("health catalog: %v", err)
	}
	for _, step := range steps {
		switch found := step(o); {
		case found.Status == "":
		case found.Status == none:
			return verdict{}
		// A paused controller does not observe the edit that paused it.
		case found.stale && found.Status != Suspended:
			return unobserved
		default:
			return verdict{Status: found.Status, Message: plan.Shorten(found.Message, maxMessage)}
		}
	}
	return verdict{}
}

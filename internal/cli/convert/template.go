package convert

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/flotilla-dev/flotilla/internal/manifest"
)

var (
	textReference = regexp.MustCompile(`\$\{(\w+)\}`)
	rawReference  = regexp.MustCompile(`^\$\{\{(\w+)\}\}$`)
)

type template struct {
	Objects    []map[string]any  `json:"objects"`
	Labels     map[string]string `json:"labels"`
	Parameters []parameter       `json:"parameters"`
}

type parameter struct {
	Name     string `json:"name"`
	Value    string `json:"value"`
	Generate string `json:"generate"`
	From     string `json:"from"`
	Required bool   `json:"required"`
}

func (c *converter) addTemplate(obj *unstructured.Unstructured) error {
	var t template
	data, _ := obj.MarshalJSON() // it was read from JSON
	if err := utiljson.Unmarshal(data, &t); err != nil {
		return err
	}
	values, err := c.bind(t.Parameters)
	if err != nil {
		return err
	}
	s := substitution{values: values, budget: &c.budget}
	common := labels.Set{}
	for key, value := range t.Labels {
		common[s.text(key)] = s.text(value)
	}
	for i, raw := range t.Objects {
		// As on OpenShift, an object goes where the Template is applied, unless a parameter says where.
		if namespace, _, _ := unstructured.NestedString(raw, "metadata", "namespace"); !strings.Contains(namespace, "${") {
			unstructured.RemoveNestedField(raw, "metadata", "namespace")
		}
		data, _ := json.Marshal(s.apply(raw))
		if c.budget < 0 {
			return fmt.Errorf("its parameters expand to more than %d MiB", maxBytes>>20)
		}
		objects, err := manifest.Document{JSON: data}.Objects()
		if err != nil {
			return fmt.Errorf("objects[%d]: %s", i, strings.TrimPrefix(err.Error(), "line 0: "))
		}
		for _, obj := range objects {
			if len(common) > 0 {
				obj.SetLabels(labels.Merge(obj.GetLabels(), common))
			}
			c.add(obj)
		}
	}
	return nil
}

// bind gives each parameter the user's value, else its own, else a generated one.
func (c *converter) bind(parameters []parameter) (map[string]string, error) {
	values := map[string]string{}
	var missing, generated []string
	for _, p := range parameters {
		c.declared[p.Name] = true
		value, given := c.values[p.Name]
		if !given {
			value = p.Value
		}
		if !given && value == "" && p.Generate != "" {
			var err error
			if value, err = generate(p); err != nil {
				return nil, fmt.Errorf("parameter %s: %w", p.Name, err)
			}
			generated = append(generated, p.Name)
		}
		if values[p.Name] = value; value == "" && p.Required {
			missing = append(missing, p.Name)
		}
	}
	if len(missing) > 0 {
		return nil, fmt.Errorf("these parameters need a value (-p NAME=VALUE): %s", strings.Join(missing, ", "))
	}
	if len(generated) > 0 {
		c.notes = append(c.notes, "generated "+strings.Join(generated, ", ")+": every run gives other values, so keep this output or pass them with -p")
	}
	return values, nil
}

// substitution replaces references to parameters once: a value stays as it is, and so does a reference to no parameter.
type substitution struct {
	values map[string]string
	budget *int
}

func (s substitution) apply(node any) any {
	switch node := node.(type) {
	case map[string]any:
		out := make(map[string]any, len(node))
		for key, value := range node {
			out[s.text(key)] = s.apply(value)
		}
		return out
	case []any:
		for i, item := range node {
			node[i] = s.apply(item)
		}
	case string:
		if match := rawReference.FindStringSubmatch(node); match != nil {
			if value, ok := s.lookup(match[1]); ok {
				return rawValue(value)
			}
		}
		return s.text(node)
	}
	return node
}

func rawValue(value string) any {
	if json.Valid([]byte(value)) {
		return json.RawMessage(value)
	}
	return value
}

func (s substitution) text(text string) string {
	return textReference.ReplaceAllStringFunc(text, func(reference string) string {
		if value, ok := s.lookup(reference[2 : len(reference)-1]); ok {
			return value
		}
		return reference
	})
}

func (s substitution) lookup(name string) (string, bool) {
	value, ok := s.values[name]
	*s.budget -= len(value)
	return value, ok && *s.budget >= 0
}

// maxRepeat is the longest run that one [...]{n} may ask for.
const maxRepeat = 255

var randomRun = regexp.MustCompile(`\[([^\[\]]+)\]\{(\d+)\}`)

// generate replaces each [characters]{n} of a parameter's expression by n random characters.
func generate(p parameter) (string, error) {
	if p.Generate != "expression" {
		return "", fmt.Errorf("generate must be \"expression\", not %q", p.Generate)
	}
	var failure error
	value := randomRun.ReplaceAllStringFunc(p.From, func(run string) string {
		match := randomRun.FindStringSubmatch(run)
		alphabet := alphabetOf(match[1])
		n, err := strconv.Atoi(match[2])
		if err != nil || n < 1 || n > maxRepeat || alphabet == "" {
			failure = fmt.Errorf("%s must be a set of characters and a length from 1 to %d", run, maxRepeat)
			return ""
		}
		out := make([]byte, n)
		for i := range out {
			pick, _ := rand.Int(rand.Reader, big.NewInt(int64(len(alphabet)))) // the system's source does not fail
			out[i] = alphabet[pick.Int64()]
		}
		return string(out)
	})
	return value, failure
}

// alphabetOf returns the printable ASCII characters of a set, in which \a means letters and digits, and \A punctuation.
func alphabetOf(set string) string {
	class, err := regexp.Compile("[" + strings.NewReplacer(`\a`, "[:alnum:]", `\A`, "[:punct:]").Replace(set) + "]")
	if err != nil {
		return ""
	}
	var alphabet []byte
	for c := byte('!'); c <= '~'; c++ {
		if class.Match([]byte{c}) {
			alphabet = append(alphabet, c)
		}
	}
	return string(alphabet)
}
